/*
 * A component that comes after one that waits is held, perhaps for days. If it has changed too, its lost
 * objects do not come back meanwhile, and then the parent must not pass for ready. To tell them from the
 * objects that the change is going to add, the record keeps a short key for each that it has seen.
 */
#include "state.h"

#include <string.h>

static bool is_at_risk(const slot *at, size_t index)
{
    const child *desired = at->desired;
    return desired && desired->component == index && !desired->repair && desired->update != UPDATE_ONCE;
}

const char *neap_forecast_lost(neap_forecaster *f, size_t index)
{
    planner *p = f->p;
    const char *earlier = neap_json_str(neap_forecast_earlier(f, "tracking"), "/seen"), *lost = NULL;
    neap_buf seen = NEAP_BUF_INIT;
    neap_buf_puts(&seen, f->seen ? f->seen : "");
    for (const slot *at = p->progress[index].unchanged ? NULL : p->slots; at; at = at->hh.next) {
        if (!is_at_risk(at, index) || seen.length >= (size_t)MAX_KEYS * KEY_LENGTH)
            continue;
        neap_digest key = neap_short_key(at->key);
        if (!at->live && !neap_has_key(earlier, &key))
            continue;
        neap_buf_puts(&seen, key.hex);
        if (!at->live && !lost)
            lost = neap_planner_describe(p, at);
    }
    f->seen = neap_buf_finish(&seen, p->arena);
    return lost ? neap_arena_printf(p->arena, "%s is gone, and cannot come back while the forecast waits",
                                    lost)
                : NULL;
}
