#include "cli/input/follow.h"
#include "cli/input/live.h"
#include "cli/input/parents.h"
#include "cli/input/resolve.h"
#include "cli/output/print.h"
#include "cli/output/status_lanes.h"
#include "cli/output/status_report.h"
#include "cli/output/status_table.h"

#include <neap/log.h>
#include <neap/text.h>

#include <stdio.h>

typedef struct session {
    const cli_args *args;
    preview_workspace workspace;
    preview_cluster cluster;
    bool fleet; /* no kind was named */
    cli_fleet_kind *kinds;
    const char *ns, *name; /* NULL for all */
    bool in_rows;
    cli_status_table table;
} session;

static bool is_wanted(const session *s, const cJSON *object)
{
    if (s->name)
        return neap_json_is(object, "/metadata/name", s->name);
    const neap_kind *kind = neap_kinds_of(s->workspace.kinds, object);
    for (const cli_fleet_kind *entry = s->kinds; entry; entry = entry->next)
        if (entry->kind == kind && !entry->all)
            return cli_status_has_record(object);
    return true;
}

/* Of a fleet, a kind that may not be listed is left out from here on. */
static int read_all(cJSON *objects, session *s, neap_error *err)
{
    preview_inputs found = {0};
    for (cli_fleet_kind **link = &s->kinds; *link;) {
        int rc = preview_cluster_list(&found, &s->cluster, (*link)->kind, s->ns,
                                      cli_value(s->args, "selector"), s->args->arena, err);
        if (rc < 0 && (!s->fleet || (rc != NEAP_EFORBIDDEN && rc != NEAP_ENOTFOUND)))
            return rc;
        if (rc == NEAP_EFORBIDDEN)
            cli_warn("%s", err->message);
        if (rc < 0)
            *link = (*link)->next;
        else
            link = &(*link)->next;
    }
    for (size_t i = 0; i < found.count; i++)
        if (is_wanted(s, found.items[i].object))
            neap_json_push(objects, found.items[i].object);
    const neap_kind *only = s->fleet || !s->kinds ? NULL : s->kinds->kind;
    bool within = s->ns && (!only || only->namespaced);
    if (!objects->child)
        cli_warn("there are no %s%s%s", only ? only->plural : "parents", within ? " in namespace " : "",
                 within ? s->ns : "");
    return NEAP_OK;
}

static int read_cluster(cJSON *objects, session *s, neap_error *err)
{
    const cli_args *args = s->args;
    const char *word = NULL;
    if (!s->fleet && args->operands.count == 0)
        return neap_fail(err, NEAP_EINVALID,
                         "give a parent as KIND/NAME, or a file with -f; or see all parents with -A");
    if ((!s->fleet && cli_parents_target(&word, &s->name, args, err) < 0) ||
        cli_cluster_open(&s->cluster, args, err) < 0)
        return err->code;
    s->ns = cli_switch(args, "all-namespaces") && !s->name ? NULL : s->cluster.ns;
    if (s->fleet)
        return cli_fleet_kinds(&s->kinds, &s->workspace, &s->cluster, s->ns, err) < 0
                   ? err->code
                   : read_all(objects, s, err);
    s->kinds = NEAP_NEW(args->arena, cli_fleet_kind, 1);
    s->kinds->all = true;
    if (cli_resolve_kind(&s->kinds->kind, &s->workspace, &s->cluster, word, err) < 0)
        return err->code;
    return s->name ? cli_parents_read(objects, &s->cluster, s->kinds->kind, s->name, args, err)
                   : read_all(objects, s, err);
}

/* NULL for NULL, and for an object that was not asked for. */
static cJSON *report_of(const session *s, const cJSON *object, neap_arena *arena)
{
    return object && is_wanted(s, object)
               ? cli_status_report(object, s->workspace.health, preview_wall_clock(), arena)
               : NULL;
}

static cJSON *reports_of(const session *s, const cJSON *objects)
{
    cJSON *reports = neap_json_array(s->args->arena);
    NEAP_JSON_EACH (object, objects)
        neap_json_push(reports, report_of(s, object, s->args->arena));
    return reports;
}

static void present(session *s, cJSON *reports)
{
    neap_arena *arena = s->args->arena;
    cJSON *list = neap_json_object(arena);
    neap_json_set(arena, list, "items", reports);
    if (cli_wants_json(s->args)) {
        cli_print_json((s->cluster.loop && !s->name) || neap_json_count(reports) != 1 ? list
                                                                                      : reports->child);
    } else if (s->in_rows) {
        cli_status_table_print(&s->table, reports, arena);
    } else {
        NEAP_JSON_EACH (report, reports) {
            cli_status_print(report, arena);
            if (report->next && neap_json_first(neap_json_get(report, "policies")))
                cli_end();
        }
    }
}

static void print_json_line(const cJSON *report, bool gone, neap_arena *arena)
{
    cJSON *line = neap_json_copy(arena, report);
    if (gone)
        neap_json_set(arena, line, "gone", neap_json_bool(arena, true));
    puts(neap_json_text(arena, line, NEAP_JSON_COMPACT));
}

static bool begin_watch(void *arg, const cJSON *objects)
{
    session *s = arg;
    cJSON *reports = reports_of(s, objects);
    if (cli_wants_json(s->args)) {
        NEAP_JSON_EACH (report, reports)
            print_json_line(report, false, s->args->arena);
    } else {
        present(s, reports);
        if (!s->in_rows && reports->child) {
            cli_end();
            cli_lanes_print_change(NULL, reports->child, s->args->arena);
        }
    }
    return !s->name || reports->child;
}

static bool show_change(void *arg, const cJSON *before, const cJSON *after)
{
    session *s = arg;
    neap_arena arena = NEAP_ARENA_INIT;
    const cJSON *was = report_of(s, before, &arena), *is = report_of(s, after, &arena);
    if (!neap_json_equal(was, is)) {
        if (cli_wants_json(s->args))
            print_json_line(is ? is : was, !is, &arena);
        else if (s->in_rows)
            cli_status_table_update(&s->table, was, is, &arena);
        else if (is)
            cli_lanes_print_change(was, is, &arena);
        else
            cli_line(CLI_DIM, "%s %s is gone", cli_clock_text(&arena), s->name);
    }
    bool goes_on = !s->name || is || !was;
    neap_arena_release(&arena);
    return goes_on;
}

static int show(session *s, neap_error *err)
{
    const cli_args *args = s->args;
    cJSON *objects = neap_json_array(args->arena);
    bool files = cli_value(args, "filename"), watch = cli_switch(args, "watch");
    if (files && watch)
        return neap_fail(err, NEAP_EINVALID, "--watch follows a cluster: leave out -f");
    s->fleet = !files && args->operands.count == 0 &&
               (watch || cli_switch(args, "all-namespaces") || cli_switch(args, "brief") ||
                cli_value(args, "namespace") || cli_value(args, "selector"));
    if ((files ? cli_parents_read_files(objects, args, err) : read_cluster(objects, s, err)) < 0)
        return err->code;
    s->in_rows = s->fleet || cli_switch(args, "brief") || (watch && !s->name);
    s->table.live = watch;
    if (watch && !s->kinds)
        return neap_fail(err, NEAP_ENOTFOUND, "there is no kind of parent to watch: name a KIND");
    if (watch)
        return cli_follow(&s->cluster, s->kinds, s->ns, s->name ? NULL : cli_value(args, "selector"),
                          &(cli_follower){begin_watch, show_change, s}, err);
    present(s, reports_of(s, objects));
    return NEAP_OK;
}

static int run(const cli_args *args, neap_error *err)
{
    session s = {args};
    neap_log_configure(NEAP_LOG_OFF, false);
    int rc = cli_workspace_init(&s.workspace, args, err);
    if (rc == NEAP_OK)
        rc = show(&s, err);
    preview_cluster_close(&s.cluster);
    preview_workspace_free(&s.workspace);
    return rc;
}

static const cli_flag brief = {"brief", 0, NULL, "show a row for each, as is done without KIND"};
static const cli_flag watch = {"watch", 'w', NULL, "go on, with a line for each change, until interrupted"};
static const cli_flag all_namespaces = {"all-namespaces", 'A', NULL, "without NAME: look in every namespace"};

const cli_command cli_status_command = {
    .name = "status",
    .summary = "show a parent's components, members and what it waits for",
    .usage = "KIND[/NAME] | -A | -f FILE...",
    .description =
        "Shows what the controller has recorded on a parent: its components, their members with role, "
        "revision "
        "and health, what is being waited for, and the last error. KIND is a name, plural or short name, in "
        "any "
        "case. Without NAME it shows every object of the kind.\n\n"
        "Without KIND, -A or -n gives a row for each parent of any kind: its health, its primary, the "
        "restarts that are to come, and what it waits for. "
        "--watch shows one parent's members as lanes while they change, or repeats a parent's row when it "
        "does.\n\n"
        "For any object it gives the verdict by which neap judges readiness. With -f the objects come from "
        "files, and no cluster is needed.",
    .examples =
        (const cli_example[]){
            {"One parent", "neap status postgrescluster/db -n shop"},
            {"The whole fleet", "neap status -A"},
            {"Follow a rollout", "neap status postgrescluster/db -n shop --watch"},
            {"Try a readiness script on a saved object",
             "neap status -f certificate.yaml --health-dir health/ -o json"},
            {0},
        },
    .flags = (const cli_flag *const[]){&cli_flag_namespace, &all_namespaces, &brief, &watch,
                                       &cli_flag_selector, &cli_flag_filename, &cli_flag_output,
                                       &cli_flag_health_dir, &cli_flag_kubeconfig, &cli_flag_context, NULL},
    .max_operands = 2,
    .run = run,
};
