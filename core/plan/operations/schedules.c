/*
 * Schedules. The record has each one's next slot, and the Operation of a slot is named after it. So it is
 * made once however often that is tried, and the record moves on only when the Operation has been seen.
 */
#include "base/cron.h"
#include "requests.h"

#include <time.h>

typedef struct schedule {
    const cJSON *declared;
    const char *name, *line; /* the cron line, then the zone */
    neap_cron cron;
    const neap_zone *zone;
} schedule;

static int read_schedule(schedule *out, const planner *p, const cJSON *declared, neap_error *err)
{
    const char *cron = neap_json_str(declared, "/cron"), *zone = neap_json_str(declared, "/timeZone");
    zone = neap_same(zone, "") ? "UTC" : zone;
    *out = (schedule){declared, declared->string, neap_arena_printf(p->arena, "%s %s", cron, zone)};
    if (neap_cron_parse(&out->cron, cron, err) < 0 || neap_zone_find(&out->zone, zone, err) < 0)
        return neap_wrap(err, "the schedule %s (%s) does not run", out->name, out->line);
    return NEAP_OK;
}

/* The digest keeps it apart from a namesake's, and from that of an earlier parent of this name. */
static const char *name_of_slot(const planner *p, const schedule *s, int64_t slot_ms)
{
    struct tm date;
    char stamp[32];
    gmtime_r(&(time_t){slot_ms / 1000}, &date);
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M", &date);
    const char *whose = neap_arena_printf(p->arena, "%s:%s", p->identity, p->uid ? p->uid : "");
    return neap_arena_printf(p->arena, "%s%s-%.5s", neap_operation_prefix(p->parent, s->name, p->arena),
                             stamp, neap_digest_json(neap_json_string(p->arena, whose)).hex);
}

static bool has_unfinished(const neap_requests *all, const schedule *s)
{
    for (const request *r = all->first; r; r = r->next)
        if (neap_json_is(r->object, "/spec/schedule", s->name) && !neap_operation_finished(r->object))
            return true;
    return false;
}

static void create(planner *p, neap_requests *all, const schedule *s, const char *name, int64_t slot_ms)
{
    const char *operation = neap_json_str(s->declared, "/operation");
    request r = {.name = name,
                 .operation = operation,
                 .declared = neap_json_get(neap_policy_operations(p->pass->policy), operation)};
    cJSON *body = neap_operation_make(p->parent, p->plan->parent_id, all->ns, operation,
                                      neap_json_get(s->declared, "args"), p->arena);
    neap_json_set_str(p->arena, neap_json_get(body, "spec"), "schedule", s->name);
    neap_json_set_str(p->arena, neap_json_get(body, "metadata"), "name", name);
    /* Ignored if the object is absent, and a conflict if it is there. */
    neap_json_set_str(p->arena, neap_json_get(body, "metadata"), "resourceVersion", "1");
    const char *reason = neap_arena_printf(p->arena, "the schedule %s was due at %s", s->name,
                                           neap_time_format(slot_ms, 0).text);
    neap_requests_write(p, all, NEAP_CREATE, &r, reason)->body = body;
}

static int64_t slot_after(const schedule *s, int64_t epoch_ms)
{
    return neap_cron_next(&s->cron, s->zone, epoch_ms / 1000) * 1000;
}

/* An Operation stands for every slot up to its creation. The server's clock is believed within reason. */
static int64_t covered_until(const request *r, int64_t slot_ms, int64_t now)
{
    const char *text = neap_json_str(r->object, "/metadata/creationTimestamp");
    int64_t created = 0;
    if (!text || !neap_time_parse(&created, text) || created > now)
        return now;
    return created > slot_ms ? created : slot_ms;
}

/* Gives the slot that is to be recorded as the next. */
static int64_t serve(planner *p, neap_requests *all, const schedule *s, const cJSON *stored)
{
    const char *text = neap_json_str(stored, "/next");
    int64_t next = 0;
    if (!neap_json_is(stored, "/line", s->line) || !text || !neap_time_parse(&next, text) || next < 0)
        return slot_after(s, neap_planner_now(p));
    if (!neap_planner_past(p, next))
        return next;
    int64_t now = neap_planner_now(p);
    const request *made = neap_request_named(all, name_of_slot(p, s, next));
    if (made)
        next = slot_after(s, covered_until(made, next, now));
    if (next <= now && !all->source->error && !has_unfinished(all, s))
        create(p, all, s, name_of_slot(p, s, next), next);
    return next;
}

static void wake_at(planner *p, int64_t slot_ms)
{
    int64_t *soonest = &p->plan->record->next_slot_ms;
    if (!neap_planner_past(p, slot_ms) && (!*soonest || slot_ms < *soonest))
        *soonest = slot_ms;
}

static void report_lack(planner *p, const neap_requests *all, const char *name)
{
    const char *why = neap_json_str(all->record, "/unavailable");
    if (why)
        neap_planner_degrade(p, all->source->error->code == NEAP_ENOTFOUND ? "KindMissing" : "Forbidden",
                             neap_arena_printf(p->arena, "the schedule %s does not run: %s", name, why));
}

void neap_schedules_plan(planner *p, neap_requests *all, const cJSON *schedules)
{
    const cJSON *stored = neap_json_at(p->plan->record->stored, "/operations/schedules");
    if (!schedules)
        neap_json_set(p->arena, all->record, "schedules", neap_json_copy(p->arena, stored));
    NEAP_JSON_EACH (declared, schedules) {
        schedule s;
        neap_error err = NEAP_ERROR_INIT;
        if (read_schedule(&s, p, declared, &err) < 0) {
            neap_planner_degrade(p, "InvalidSchedule", neap_arena_strdup(p->arena, err.message));
            continue;
        }
        int64_t next = serve(p, all, &s, neap_json_get(stored, s.name));
        cJSON *entry = neap_json_set(p->arena, neap_json_ensure(p->arena, all->record, "/schedules"), s.name,
                                     neap_json_object(p->arena));
        neap_json_set_str(p->arena, entry, "line", s.line);
        neap_json_set_str(p->arena, entry, "next", neap_time_format(next, 0).text);
        wake_at(p, next);
        report_lack(p, all, s.name);
    }
}
