#include "cli/input/live.h"
#include "cli/input/parents.h"
#include "cli/input/resolve.h"
#include "cli/output/forecast_text.h"
#include "cli/output/print.h"
#include "cli/output/status_report.h"

#include <neap/format.h>
#include <neap/text.h>

#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
    CATCH_UP_MS = 5000,
    POLL_MS = 250,
};

typedef struct session {
    const cli_args *args;
    neap_arena *arena;
    preview_cluster cluster;
    const neap_kind *kind;
    const char *name; /* or NULL for a fleet */
} session;

static bool lags(const cJSON *objects)
{
    NEAP_JSON_EACH (object, objects)
        if (neap_json_at(object, "/status/neap") && neap_json_int(object, "/status/observedGeneration", 0) <
                                                        neap_json_int(object, "/metadata/generation", 0))
            return true;
    return false;
}

/* Just after `kubectl apply`, the forecast in the status is still that of the earlier spec. */
static int read_parents(cJSON **objects, session *s, neap_error *err)
{
    neap_loop *loop = s->cluster.loop;
    for (int64_t until = neap_loop_now(loop) + CATCH_UP_MS;; neap_loop_step(loop, POLL_MS)) {
        *objects = neap_json_array(s->arena);
        if (cli_parents_read(*objects, &s->cluster, s->kind, s->name, s->args, err) < 0)
            return err->code;
        if (!lags(*objects))
            return NEAP_OK;
        if (neap_loop_now(loop) >= until)
            break;
    }
    cli_warn(
        "the controller has not seen the latest spec; if that changes a forecast, it needs a new approval");
    return NEAP_OK;
}

static bool is_due(const session *s, const cJSON *forecast)
{
    cli_strings only = cli_values(s->args, "forecast");
    bool chosen = only.count == 0;
    for (size_t i = 0; i < only.count; i++)
        chosen |= neap_json_is(forecast, "/id", only.items[i]);
    return chosen && neap_json_str(forecast, "/id") && neap_json_get(forecast, "approval") &&
           !neap_json_true(forecast, "/approved") && neap_json_int(forecast, "/total", 0) > 0;
}

static const char *why_not(const cJSON *forecast, neap_arena *arena)
{
    const char *id = neap_json_str(forecast, "/id");
    if (!id || neap_json_int(forecast, "/total", 0) == 0)
        return "nothing is to be disturbed";
    return neap_arena_printf(arena, "the forecast %s %s", id,
                             neap_json_true(forecast, "/approved") ? "is approved already"
                             : neap_json_get(forecast, "approval") ? "is not the one that was named"
                                                                   : "needs no approval");
}

/* Shows what is to be approved, and returns the annotation's value; or NULL. Several policies may serve it.
 */
static const char *show(const session *s, const cJSON *object)
{
    const char *label = preview_object_label(s->arena, object);
    const cJSON *records = cli_records_of(object, s->arena);
    neap_buf ids = NEAP_BUF_INIT;
    bool due = false;
    NEAP_JSON_EACH (record, records) {
        const cJSON *forecast = neap_json_get(record, "forecast");
        if (is_due(s, forecast) || (neap_json_true(forecast, "/approved") && neap_json_str(forecast, "/id")))
            neap_buf_printf(&ids, "%s%s", ids.length ? "," : "", neap_json_str(forecast, "/id"));
        if (is_due(s, forecast)) {
            cli_line(CLI_BOLD, "%s", label);
            cJSON *shown = neap_json_copy(s->arena, forecast);
            neap_json_remove(shown, "waiting");
            cli_forecast_print(shown, "  ");
            if (neap_json_str(forecast, "/window"))
                cli_line(CLI_BLUE, "  It begins only in the window %s.", neap_json_str(forecast, "/window"));
            due = true;
        } else if (s->name) {
            cli_line(CLI_PLAIN, "%s: %s.", label, why_not(forecast, s->arena));
        }
    }
    const char *text = neap_buf_finish(&ids, s->arena);
    return due ? text : NULL;
}

static bool confirm(size_t count)
{
    char answer[16] = "";
    if (count == 1)
        cli_print(CLI_BOLD, "Approve? [y/N] ");
    else
        cli_print(CLI_BOLD, "Approve all %zu? [y/N] ", count);
    fflush(stdout);
    bool answered = fgets(answer, sizeof answer, stdin);
    if (!answered || !isatty(STDIN_FILENO))
        cli_end();
    answer[strcspn(answer, " \r\n")] = '\0';
    bool yes = strcasecmp(answer, "y") == 0 || strcasecmp(answer, "yes") == 0;
    if (!yes)
        cli_line(CLI_YELLOW, "Nothing was approved%s.",
                 answered ? "" : ": there was no answer, and no --yes");
    return yes;
}

/* NULL if the server does not say. */
static const char *who_am_i(const session *s)
{
    static const char body[] = "{\"apiVersion\":\"authentication.k8s.io/v1\",\"kind\":\"SelfSubjectReview\"}";
    neap_request request = {.method = "POST",
                            .path = "/apis/authentication.k8s.io/v1/selfsubjectreviews",
                            .content_type = NEAP_TYPE_JSON,
                            .body = body,
                            .length = strlen(body)};
    neap_error err = NEAP_ERROR_INIT;
    cJSON *review = NULL;
    if (neap_transport_fetch(&review, s->cluster.transport, &request, "create", "selfsubjectreviews",
                             s->arena, &err) < 0)
        cli_warn("the history will not name you: %s", err.message);
    return neap_json_str(review, "/status/userInfo/username");
}

static bool still_has(const cJSON *object, const char *ids, neap_arena *arena)
{
    NEAP_JSON_EACH (record, cli_records_of(object, arena))
        if (neap_json_str(record, "/forecast/id") && strstr(ids, neap_json_str(record, "/forecast/id")))
            return true;
    return false;
}

/* An id covers no other forecast, so the write needs no precondition. */
static int approve(const session *s, const cJSON *object, const char *ids, const char *user, neap_error *err)
{
    neap_arena *arena = s->arena;
    const char *label = preview_object_label(arena, object);
    cJSON *patch = neap_json_object(arena),
          *annotations = neap_json_ensure(arena, patch, "/metadata/annotations");
    neap_json_set_str(arena, annotations, NEAP_ANNOTATION_APPROVED, ids);
    neap_json_set(arena, annotations, NEAP_ANNOTATION_APPROVED_BY,
                  user ? neap_json_string(arena, neap_arena_printf(arena, "%s:%s", ids, user))
                       : neap_json_null(arena));
    neap_buf path = NEAP_BUF_INIT;
    neap_kind_path(&path, s->kind, neap_json_str(object, "/metadata/namespace"),
                   neap_json_str(object, "/metadata/name"));
    neap_buf_puts(&path, "?fieldManager=neap-approve");
    const char *body = neap_json_text(arena, patch, NEAP_JSON_COMPACT);
    neap_request request = {.method = "PATCH",
                            .path = neap_buf_finish(&path, arena),
                            .content_type = NEAP_TYPE_MERGE_PATCH,
                            .body = body,
                            .length = strlen(body)};
    cJSON *written = NULL;
    if (neap_transport_fetch(&written, s->cluster.transport, &request, "patch", label, arena, err) < 0)
        return err->code;
    if (!still_has(written, ids, arena))
        return neap_fail(err, NEAP_ECONFLICT,
                         "%s: the forecast %s has ended or changed meanwhile; look again", label, ids);
    cli_line(CLI_GREEN, "%s: approved %s.", label, ids);
    return NEAP_OK;
}

/* One that fails does not keep the others. */
static int approve_all(const session *s, const cJSON *objects, const char **ids)
{
    const char *user = who_am_i(s);
    int status = CLI_EXIT_OK;
    NEAP_JSON_EACH (object, objects) {
        neap_error err = NEAP_ERROR_INIT;
        const char *own = *ids++;
        if (own && approve(s, object, own, user, &err) < 0) {
            cli_error("%s", err.message);
            status = CLI_EXIT_ERROR;
        }
    }
    return status;
}

static int converse(session *s, neap_error *err)
{
    cJSON *objects = NULL;
    if (read_parents(&objects, s, err) < 0)
        return err->code;
    const char **ids = NEAP_NEW(s->arena, const char *, neap_json_count(objects) + 1), **next = ids;
    size_t count = 0;
    NEAP_JSON_EACH (object, objects)
        count += (*next++ = show(s, object)) != NULL;
    if (count == 0) {
        cli_line(CLI_PLAIN, "Nothing to approve.");
        return cli_value(s->args, "forecast") ? CLI_EXIT_UNMET : CLI_EXIT_OK;
    }
    return cli_switch(s->args, "yes") || confirm(count) ? approve_all(s, objects, ids) : CLI_EXIT_UNMET;
}

static int run(const cli_args *args, neap_error *err)
{
    session s = {args, args->arena};
    const char *word = NULL;
    if (cli_parents_target(&word, &s.name, args, err) < 0)
        return err->code;
    if (s.name && (cli_value(args, "selector") || cli_switch(args, "all-namespaces")))
        return neap_fail(err, NEAP_EINVALID,
                         "-l and -A choose among all of a kind: leave out the name \"%s\"", s.name);
    preview_workspace workspace;
    int rc = cli_workspace_init(&workspace, args, err);
    if (rc == NEAP_OK)
        rc = cli_cluster_open(&s.cluster, args, err);
    if (rc == NEAP_OK)
        rc = cli_resolve_kind(&s.kind, &workspace, &s.cluster, word, err);
    if (rc == NEAP_OK)
        rc = converse(&s, err);
    preview_cluster_close(&s.cluster);
    preview_workspace_free(&workspace);
    return rc;
}

static const cli_flag all_namespaces = {"all-namespaces", 'A', NULL, "without NAME: look in every namespace"};
static const cli_flag yes = {"yes", 'y', NULL, "do not ask"};
static const cli_flag forecast = {"forecast", 0, "ID",
                                  "approve only the forecast with this id; may be repeated"};

const cli_command cli_approve_command = {
    .name = "approve",
    .summary = "show a parent's forecast, and approve it",
    .usage = "KIND[/NAME]",
    .description =
        "Shows the disruptions that wait under the annotation neap.dev/approval, and asks. It then writes "
        "the "
        "forecast's id to neap.dev/approved, which covers that forecast and no other. Without NAME it shows "
        "every forecast of the kind that waits, and asks once.\n\n"
        "The exit status is 1 if the answer is no, or --forecast names none that waits.",
    .examples =
        (const cli_example[]){
            {"One parent", "neap approve postgrescluster/db -n shop"},
            {"A fleet", "neap approve postgresclusters -A -l tier=staging"},
            {"From a pipeline, what was reviewed and nothing else",
             "neap approve pgc/db --forecast 3f9a1c0b7e --yes"},
            {0},
        },
    .flags = (const cli_flag *const[]){&cli_flag_namespace, &all_namespaces, &cli_flag_selector, &forecast,
                                       &yes, &cli_flag_kubeconfig, &cli_flag_context, NULL},
    .min_operands = 1,
    .max_operands = 2,
    .run = run,
};
