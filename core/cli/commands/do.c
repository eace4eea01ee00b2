#include "cli/input/live.h"
#include "cli/input/resolve.h"
#include "cli/input/target.h"
#include "cli/output/forecast_text.h"
#include "cli/output/print.h"
#include "cli/output/status_report.h"
#include "kube/schema/operation.h"
#include "plan/forecast/refusal.h"

#include <neap/text.h>

#include <stdio.h>
#include <string.h>

enum {
    POLL_MS = 250,
    LONGEST_POLL_MS = 2000,
    UNTAKEN_MS = 15 * 1000, /* longer than the controller's pause between tries at a watch */
    MAX_TIMEOUT_S = 365 * 24 * 3600,
};

typedef struct session {
    const cli_args *args;
    neap_arena *arena;
    preview_workspace workspace;
    preview_cluster cluster;
    const neap_kind *parent_kind, *kind;
    const char *parent_name, *operation;
    cJSON *parent;
    const cJSON *record; /* of the policy that has the operation, or NULL */
} session;

static int read_arguments(cJSON **out, const cli_args *args, neap_error *err)
{
    *out = neap_json_object(args->arena);
    for (size_t i = 2; i < args->operands.count; i++) {
        const char *word = args->operands.items[i];
        size_t length = strcspn(word, "=");
        const char *key = neap_arena_strndup(args->arena, word, length);
        if (length == 0 || !word[length])
            return neap_fail(err, NEAP_EINVALID, "an argument is KEY=VALUE, not \"%s\"", word);
        if (!neap_utf8_valid(word, strlen(word)))
            return neap_fail(err, NEAP_EINVALID, "the argument %s is not valid UTF-8", key);
        if (neap_json_get(*out, key))
            return neap_fail(err, NEAP_EINVALID, "the argument %s is given twice", key);
        neap_json_set_str(args->arena, *out, key, word + length + 1);
    }
    return NEAP_OK;
}

static void pause_for(const session *s, int64_t ms)
{
    int64_t until = neap_loop_now(s->cluster.loop) + ms;
    while (neap_loop_now(s->cluster.loop) < until)
        neap_loop_step(s->cluster.loop, until - neap_loop_now(s->cluster.loop));
}

static const char *path_of(const session *s, const neap_kind *kind, const char *ns, const char *name)
{
    neap_buf path = NEAP_BUF_INIT;
    neap_kind_path(&path, kind, ns, name);
    return neap_buf_finish(&path, s->arena);
}

static int read_parent(session *s, neap_error *err)
{
    if (cli_target_get(&s->parent, &s->cluster, s->parent_kind, s->parent_name, s->arena, err) < 0)
        return err->code;
    s->record = NULL;
    NEAP_JSON_EACH (record, cli_records_of(s->parent, s->arena))
        if (s->operation && neap_json_contains(neap_json_at(record, "/operations/offered"), s->operation))
            s->record = record;
    return NEAP_OK;
}

static cJSON *offered(const session *s)
{
    cJSON *names = neap_json_array(s->arena);
    NEAP_JSON_EACH (record, cli_records_of(s->parent, s->arena))
        NEAP_JSON_EACH (name, neap_json_at(record, "/operations/offered"))
            if (cJSON_IsString(name) && !neap_json_contains(names, name->valuestring))
                neap_json_push(names, neap_json_copy(s->arena, name));
    return names;
}

static int refuse_name(const session *s, neap_error *err)
{
    neap_buf list = NEAP_BUF_INIT;
    NEAP_JSON_EACH (name, offered(s))
        neap_buf_printf(&list, "%s%s", list.length ? ", " : "", name->valuestring);
    const char *names = neap_buf_finish(&list, s->arena), *kind = s->parent_kind->name;
    if (*names)
        return neap_fail(err, NEAP_EINVALID, "%s %s has no operation \"%s\"; it has %s", kind, s->parent_name,
                         s->operation, names);
    return neap_fail(err, NEAP_EINVALID,
                     "%s %s has no operations: its policy declares none, or no controller that knows of "
                     "operations has served it yet",
                     kind, s->parent_name);
}

static int list_operations(const session *s, neap_error *err)
{
    const cJSON *names = offered(s);
    if (!names->child)
        return refuse_name(s, err);
    if (cli_wants_json(s->args))
        cli_print_json(names);
    NEAP_JSON_EACH (name, cli_wants_json(s->args) ? NULL : names)
        cli_line(CLI_PLAIN, "%s", name->valuestring);
    return CLI_EXIT_OK;
}

/* A request that the controller cannot see would run whenever someone mends that, so none is made. */
static int check_watched(session *s, neap_error *err)
{
    int rc = s->workspace.discover(&s->workspace, NEAP_OPERATION_KIND, err);
    if (rc == NEAP_ENOTFOUND)
        return neap_fail(err, rc, "%s 'neap manifests POLICY --crds' prints it", err->message);
    s->kind = neap_kinds_find(s->workspace.kinds, NEAP_OPERATION_KIND);
    for (int waited = 0; rc == NEAP_OK && neap_json_str(s->record, "/operations/unavailable");
         waited += 1000) {
        if (waited >= UNTAKEN_MS)
            return neap_fail(err, NEAP_ERROR, "the controller cannot watch Operations: %s",
                             neap_json_str(s->record, "/operations/unavailable"));
        cli_progress("Waiting for the controller to watch Operations");
        pause_for(s, 1000);
        rc = read_parent(s, err);
    }
    return rc;
}

static int create(cJSON **out, const session *s, const cJSON *arguments, neap_error *err)
{
    const char *ns = neap_json_str(s->record, "/operations/namespace");
    if (s->parent_kind->namespaced || !ns)
        ns = s->cluster.ns;
    cJSON *object = neap_operation_make(s->parent, neap_json_str(s->record, "/parent"), ns, s->operation,
                                        arguments, s->arena);
    uint8_t chance[16];
    neap_random_bytes(chance, sizeof chance);
    const char *name =
        neap_arena_printf(s->arena, "%s%.6s", neap_operation_prefix(s->parent, s->operation, s->arena),
                          neap_digest_of(chance, sizeof chance).hex);
    neap_json_set_str(s->arena, neap_json_get(object, "metadata"), "name", name);
    const char *body = neap_json_text(s->arena, object, NEAP_JSON_COMPACT);
    neap_request request = {"POST", path_of(s, s->kind, ns, NULL), NEAP_TYPE_JSON, .body = body,
                            .length = strlen(body)};
    return neap_transport_fetch(out, s->cluster.transport, &request, "create",
                                neap_arena_printf(s->arena, "Operation %s", name), s->arena, err);
}

static const char *state_of(const cJSON *object, neap_arena *arena)
{
    const char *phase = neap_json_str(object, "/status/phase"),
               *message = neap_json_str(object, "/status/message");
    return neap_arena_printf(arena, "%s%s%s", phase ? phase : "", message ? ": " : "",
                             message ? message : "");
}

/* The Operation says that it waits, and only the parent says how to end that. */
static void show_forecast(const session *s, const cJSON *object)
{
    neap_arena scratch = NEAP_ARENA_INIT;
    neap_error ignored = NEAP_ERROR_INIT;
    cJSON *parent = NULL;
    if (cli_target_get(&parent, &s->cluster, s->parent_kind, s->parent_name, &scratch, &ignored) == NEAP_OK)
        NEAP_JSON_EACH (record, cli_records_of(parent, &scratch))
            if (neap_forecast_holds_operation(neap_json_get(record, "forecast"), object))
                cli_forecast_print(neap_json_get(record, "forecast"), "  ");
    neap_arena_release(&scratch);
}

static void show(const session *s, const cJSON *object)
{
    if (cli_wants_json(s->args))
        return;
    cli_style style = neap_json_is(object, "/status/phase", NEAP_PHASE_FAILED) ? CLI_RED
                      : neap_operation_finished(object)                        ? CLI_GREEN
                                                                               : CLI_PLAIN;
    cli_block(style, "", state_of(object, s->arena));
    NEAP_JSON_EACH (field, neap_json_at(object, "/status/result"))
        cli_line(CLI_PLAIN, "  %s: %s", field->string,
                 cJSON_IsString(field) ? field->valuestring
                                       : neap_json_text(s->arena, field, NEAP_JSON_COMPACT));
    if (!neap_operation_finished(object))
        show_forecast(s, object);
    fflush(stdout);
}

/* Replaces `*object` if there is news. Only an answer that trying again cannot change is an error. */
static int look_again(cJSON **object, bool *failing, const session *s, const char *path, neap_error *err)
{
    neap_arena scratch = NEAP_ARENA_INIT;
    cJSON *fresh = NULL;
    const char *name = neap_json_str(*object, "/metadata/name");
    int rc = neap_transport_fetch(&fresh, s->cluster.transport, &(neap_request){"GET", path}, "get",
                                  neap_arena_printf(&scratch, "Operation %s", name), &scratch, err);
    if (rc == NEAP_OK && !neap_same(state_of(fresh, &scratch), state_of(*object, &scratch)))
        show(s, *object = neap_json_copy(s->arena, fresh));
    neap_arena_release(&scratch);
    if (rc == NEAP_ENOTFOUND)
        return neap_fail(err, rc, "Operation %s was deleted before it ended", name);
    if (rc == NEAP_EFORBIDDEN)
        return neap_wrap(err, "it goes on, but cannot be followed");
    if (rc < 0 && !*failing)
        cli_warn("%s; trying on", err->message);
    *failing = rc < 0;
    return NEAP_OK;
}

static int follow(cJSON **object, const session *s, int64_t timeout_s, neap_error *err)
{
    const char *name = neap_json_str(*object, "/metadata/name");
    const char *path = path_of(s, s->kind, neap_json_str(*object, "/metadata/namespace"), name);
    int64_t began = neap_loop_now(s->cluster.loop);
    for (bool warned = false, failing = false; !neap_operation_finished(*object);) {
        int64_t waited = neap_loop_now(s->cluster.loop) - began;
        if (timeout_s && waited >= timeout_s * 1000)
            return neap_fail(err, NEAP_ERROR,
                             "Operation %s has not ended after %lld s; it goes on unless you delete it", name,
                             (long long)timeout_s);
        if (!warned && waited >= UNTAKEN_MS && !neap_json_str(*object, "/status/phase")) {
            cli_warn("no controller has taken it yet; is neap running?");
            warned = true;
        }
        pause_for(s, waited < UNTAKEN_MS ? POLL_MS : LONGEST_POLL_MS);
        if (look_again(object, &failing, s, path, err) < 0)
            return err->code;
    }
    return neap_json_is(*object, "/status/phase", NEAP_PHASE_SUCCEEDED) ? CLI_EXIT_OK : CLI_EXIT_UNMET;
}

static int request(session *s, const cJSON *arguments, int64_t timeout_s, neap_error *err)
{
    cJSON *object = NULL;
    if (!s->record)
        return refuse_name(s, err);
    if (check_watched(s, err) < 0 || create(&object, s, arguments, err) < 0)
        return err->code;
    if (!cli_wants_json(s->args))
        cli_line(CLI_BOLD, "Operation %s", neap_json_str(object, "/metadata/name"));
    fflush(stdout);
    int rc = cli_switch(s->args, "no-wait") ? CLI_EXIT_OK : follow(&object, s, timeout_s, err);
    neap_json_remove_at(object, "/metadata/managedFields");
    if (cli_wants_json(s->args))
        cli_print_json(object);
    return rc;
}

static int open_parent(session *s, neap_error *err)
{
    const char *target = s->args->operands.items[0], *slash = strchr(target, '/');
    if (!slash || slash == target || !slash[1] || strchr(slash + 1, '/')) {
        neap_fail(err, NEAP_EINVALID, "expected the parent as KIND/NAME, not \"%s\"", target);
        return NEAP_EINVALID;
    }
    if (s->operation && strchr(s->operation, '=')) {
        neap_fail(err, NEAP_EINVALID, "the operation's name comes before \"%s\"", s->operation);
        return NEAP_EINVALID;
    }
    s->parent_name = slash + 1;
    if (cli_workspace_init(&s->workspace, s->args, err) < 0 ||
        cli_cluster_open(&s->cluster, s->args, err) < 0 ||
        cli_resolve_kind(&s->parent_kind, &s->workspace, &s->cluster,
                         neap_arena_strndup(s->arena, target, (size_t)(slash - target)), err) < 0)
        return err->code;
    preview_cluster_attach(&s->cluster, &s->workspace);
    return read_parent(s, err);
}

static int run(const cli_args *args, neap_error *err)
{
    session s = {args, args->arena, .operation = args->operands.count > 1 ? args->operands.items[1] : NULL};
    cJSON *arguments = NULL;
    int64_t timeout_s = 0;
    if (cli_integer(&timeout_s, args, "timeout", 1, MAX_TIMEOUT_S, err) < 0 ||
        read_arguments(&arguments, args, err) < 0)
        return err->code;
    int rc = open_parent(&s, err);
    if (rc == NEAP_OK)
        rc = s.operation ? request(&s, arguments, timeout_s, err) : list_operations(&s, err);
    preview_cluster_close(&s.cluster);
    preview_workspace_free(&s.workspace);
    return rc;
}

static const cli_flag no_wait = {"no-wait", 0, NULL, "create the Operation, and do not follow it"};
static const cli_flag timeout = {"timeout", 0, "SECONDS",
                                 "stop following after this long; the operation goes on"};

const cli_command cli_do_command = {
    .name = "do",
    .summary = "run one of a parent's operations, and follow it to its end",
    .usage = "KIND/NAME [OPERATION [KEY=VALUE...]]",
    .description =
        "Creates an Operation, which the controller carries out, and prints its progress. The exit status is "
        "0 "
        "if it succeeded, 1 if it failed, and 2 if it could not be made or followed. Without OPERATION it "
        "lists "
        "the parent's operations.\n\n"
        "Interrupting this command leaves the operation running. To cancel it, delete the Operation.",
    .examples =
        (const cli_example[]){
            {"Move PostgreSQL's primary", "neap do pgc/db switchover to=db-2"},
            {"Restart every member, one at a time", "neap do zk/main restart -n shop"},
            {0},
        },
    .flags = (const cli_flag *const[]){&cli_flag_namespace, &no_wait, &timeout, &cli_flag_output,
                                       &cli_flag_kubeconfig, &cli_flag_context, NULL},
    .min_operands = 1,
    .max_operands = CLI_MANY,
    .run = run,
};
