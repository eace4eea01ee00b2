#include "approve.h"

#include "journal.h"

#include <neap/format.h>
#include <neap/transport.h>

/* Several policies may serve one object. */
static const char *ids_on(sim_trial *trial, const sim_entry *entry)
{
    neap_buf ids = NEAP_BUF_INIT;
    for (const sim_parent *parent = trial->cluster.parents; parent; parent = parent->hh.next) {
        const char *id = parent->entry == entry ? neap_json_str(sim_forecast_of(trial, parent), "/id") : NULL;
        if (id)
            neap_buf_printf(&ids, "%s%s", ids.length ? "," : "", id);
    }
    return neap_buf_finish(&ids, &trial->cluster.server.scratch);
}

static void annotate(sim_trial *trial, sim_entry *entry, const char *ids)
{
    sim_server *server = &trial->cluster.server;
    sim_target target = sim_target_of(entry, "neap-approve");
    cJSON *patch = neap_json_object(&server->scratch);
    neap_json_set_str(&server->scratch, neap_json_ensure(&server->scratch, patch, "/metadata/annotations"),
                      NEAP_ANNOTATION_APPROVED, ids);
    sim_note(trial, "user", "approve", entry, neap_arena_printf(&server->scratch, "the forecast %s", ids));
    sim_patch(server, &target, NEAP_TYPE_MERGE_PATCH, patch);
}

int sim_approve(sim_trial *trial, const sim_entry *entry, neap_error *err)
{
    bool any = false;
    for (const sim_parent *parent = trial->cluster.parents; parent; parent = parent->hh.next) {
        if ((!entry || parent->entry == entry) && sim_forecast_of(trial, parent)) {
            annotate(trial, parent->entry, ids_on(trial, parent->entry));
            any = true;
        }
    }
    return any ? NEAP_OK : neap_fail(err, NEAP_EINVALID, "there is no forecast to approve at this step");
}
