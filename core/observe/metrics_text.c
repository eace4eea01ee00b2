/* The text that /metrics serves. docs/operations.md lists the series. */
#include "metrics.h"

#include <neap/version.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* One metric being printed. */
typedef struct family {
    neap_buf *out;
    const char *name;
    const char *key; /* the label that names the policy */
} family;

static family declare(neap_buf *out, const char *name, const char *type, const char *help)
{
    neap_buf_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
    return (family){out, name, strncmp(name, "neap_", 5) == 0 ? "policy" : "controller"};
}

static void label(neap_buf *out, const char *key, const char *value)
{
    neap_buf_printf(out, "%s%s=\"", out->data[out->length - 1] == '{' ? "" : ",", key);
    for (const char *c = value; *c; c++) {
        if (strchr("\\\"\n", *c))
            neap_buf_putc(out, '\\');
        neap_buf_add(out, *c == '\n' ? "n" : c, 1);
    }
    neap_buf_putc(out, '"');
}

static void begin(const family *m, const char *suffix, const figures *f)
{
    neap_buf_printf(m->out, "%s%s{", m->name, suffix);
    label(m->out, m->key, f->policy);
    if (strncmp(m->name, "workqueue_", 10) == 0)
        label(m->out, "name", f->policy);
}

static void end(const family *m, uint64_t value)
{
    neap_buf_printf(m->out, "} %" PRIu64 "\n", value);
}

static void sample(const family *m, const figures *f, const char *key, const char *text, uint64_t value)
{
    begin(m, "", f);
    if (key)
        label(m->out, key, text);
    end(m, value);
}

static void print_histogram(const family *m, const figures *f, const histogram *h)
{
    uint64_t below = 0;
    for (size_t i = 0; i < BUCKET_COUNT; i++) {
        below += h->buckets[i];
        begin(m, "_bucket", f);
        neap_buf_printf(m->out, ",le=\"%g\"", neap_bucket_bounds[i]);
        end(m, below);
    }
    begin(m, "_bucket", f);
    label(m->out, "le", "+Inf");
    end(m, h->count);
    begin(m, "_sum", f);
    neap_buf_printf(m->out, "} %.6f\n", h->sum);
    begin(m, "_count", f);
    end(m, h->count);
}

static void print_histograms(neap_buf *out, const figures *first)
{
    static const struct {
        const char *name, *help;
        size_t offset;
    } all[] = {
        {"controller_runtime_reconcile_time_seconds", "Length of a pass, with its probes and writes.",
         offsetof(figures, pass_time)},
        {"workqueue_queue_duration_seconds", "How long a parent was queued before its pass.",
         offsetof(figures, queue_time)},
        {"neap_script_time_seconds", "Time that a pass spent running its policy and comparing the result.",
         offsetof(figures, script_time)},
    };
    for (size_t i = 0; i < NEAP_COUNT(all); i++) {
        family m = declare(out, all[i].name, "histogram", all[i].help);
        for (const figures *f = first; f; f = f->next)
            print_histogram(&m, f, (const histogram *)((const char *)f + all[i].offset));
    }
}

static void print_gauges(neap_buf *out, const figures *first)
{
    static const struct {
        const char *name, *help;
        size_t offset;
    } all[] = {
        {"controller_runtime_active_workers", "Passes under way.", offsetof(figures, state.running)},
        {"workqueue_depth", "Parents that wait for a pass.", offsetof(figures, state.queued)},
        {"neap_parents", "Parents served.", offsetof(figures, state.parents)},
        {"neap_parents_ready", "Parents that are ready.", offsetof(figures, state.ready)},
        {"neap_parents_degraded", "Parents that need a person.", offsetof(figures, state.degraded)},
        {"neap_parents_updated", "Parents on the newest revision.", offsetof(figures, state.updated)},
        {"neap_parents_moving", "Parents moved to a new revision and not ready yet.",
         offsetof(figures, state.moving)},
    };
    for (size_t i = 0; i < NEAP_COUNT(all); i++) {
        family m = declare(out, all[i].name, "gauge", all[i].help);
        for (const figures *f = first; f; f = f->next)
            sample(&m, f, NULL, NULL, *(const size_t *)((const char *)f + all[i].offset));
    }
    family m = declare(out, "neap_policy_loaded", "gauge", "Whether the policy's latest source is in use.");
    for (const figures *f = first; f; f = f->next)
        sample(&m, f, NULL, NULL, f->loaded);
    m = declare(out, "neap_policy_synced", "gauge",
                "Whether all of the policy's watches follow the cluster.");
    for (const figures *f = first; f; f = f->next)
        sample(&m, f, NULL, NULL, f->state.synced && !f->state.error);
}

static void print_members(neap_buf *out, const figures *first)
{
    static const struct {
        const char *name, *help;
        size_t offset;
    } all[] = {
        {"neap_primaries", "Members that are a primary or a leader.",
         offsetof(figures, totals.members.primaries)},
        {"neap_members_draining", "Members on a draining node.", offsetof(figures, totals.members.draining)},
        {"neap_budgets_closed", "Member sets whose budget allows no eviction.",
         offsetof(figures, totals.members.closed_budgets)},
    };
    family m = declare(out, "neap_members", "gauge", "Members, by condition.");
    for (const figures *f = first; f; f = f->next)
        for (size_t i = 0; i < NEAP_CONDITION_COUNT; i++)
            sample(&m, f, "condition", neap_member_conditions[i], f->totals.members.by_condition[i]);
    for (size_t i = 0; i < NEAP_COUNT(all); i++) {
        m = declare(out, all[i].name, "gauge", all[i].help);
        for (const figures *f = first; f; f = f->next)
            sample(&m, f, NULL, NULL, *(const uint32_t *)((const char *)f + all[i].offset));
    }
    m = declare(out, "neap_longest_wait_seconds", "gauge",
                "How long the parent that has waited longest has not been ready.");
    for (const figures *f = first; f; f = f->next)
        sample(&m, f, NULL, NULL, f->totals.longest_wait_s);
    m = declare(out, "neap_pending_restarts", "gauge", "Pods that the forecasts have yet to restart.");
    for (const figures *f = first; f; f = f->next)
        sample(&m, f, NULL, NULL, f->totals.pending_restarts);
}

static void sample_reason(const family *m, const figures *f, const singled *t, const char *reason)
{
    if (!reason)
        return;
    begin(m, "", f);
    label(m->out, "parent", t->parent);
    label(m->out, "reason", reason);
    end(m, 1);
}

static void print_reasons(neap_buf *out, const figures *first)
{
    family m = declare(out, "neap_parent_degraded", "gauge", "1 for each parent that needs a person.");
    for (const figures *f = first; f; f = f->next)
        for (const singled *t = f->totals.singled; t; t = t->next)
            sample_reason(&m, f, t, t->summary->degraded);
    m = declare(out, "neap_parent_unavailable", "gauge", "1 for each parent that serves no clients.");
    for (const figures *f = first; f; f = f->next)
        for (const singled *t = f->totals.singled; t; t = t->next)
            sample_reason(&m, f, t, t->summary->unavailable);
    m = declare(out, "neap_parent_waiting", "gauge", "1 for each parent whose forecast waits.");
    for (const figures *f = first; f; f = f->next)
        for (const singled *t = f->totals.singled; t; t = t->next)
            sample_reason(&m, f, t, t->summary->deferred);
}

/* The first name after `last`, or NULL. The series of one metric must stand together. */
static const char *next_gauge_name(const figures *first, const char *last)
{
    const char *next = NULL;
    for (const figures *f = first; f; f = f->next)
        for (const singled *t = f->totals.singled; t; t = t->next)
            for (const neap_gauge *g = t->summary->gauges; g; g = g->next)
                if (strcmp(g->name, last) > 0 && (!next || strcmp(g->name, next) < 0))
                    next = g->name;
    return next;
}

static void sample_gauge(const family *m, const figures *f, const singled *t, const char *name)
{
    for (const neap_gauge *g = t->summary->gauges; g; g = g->next) {
        if (strcmp(g->name, name) != 0)
            continue;
        begin(m, "", f);
        label(m->out, "parent", t->parent);
        neap_buf_printf(m->out, "} %.15g\n", g->value);
    }
}

static void print_app_gauges(neap_buf *out, const figures *first)
{
    for (const char *name = ""; (name = next_gauge_name(first, name));) {
        char full[160];
        snprintf(full, sizeof full, "neap_app_%s", name);
        family m = declare(out, full, "gauge", "Reported by the parent's policy.");
        for (const figures *f = first; f; f = f->next)
            for (const singled *t = f->totals.singled; t; t = t->next)
                sample_gauge(&m, f, t, name);
    }
}

static void print_passes(neap_buf *out, const figures *first)
{
    static const char *const results[END_COUNT] = {[NEAP_PASS_DONE] = "success",
                                                   [NEAP_PASS_AGAIN] = "requeue",
                                                   [NEAP_PASS_LATER] = "requeue_after",
                                                   [NEAP_PASS_FAILED] = "error"};
    family m = declare(out, "controller_runtime_reconcile_total", "counter", "Passes, by how they ended.");
    for (const figures *f = first; f; f = f->next)
        for (size_t i = 0; i < END_COUNT; i++)
            sample(&m, f, "result", results[i], f->ends[i]);
    m = declare(out, "controller_runtime_reconcile_errors_total", "counter", "Passes that failed.");
    for (const figures *f = first; f; f = f->next)
        sample(&m, f, NULL, NULL, f->ends[NEAP_PASS_FAILED]);
    m = declare(out, "neap_waits_total", "counter", "Passes in which a component waited for something.");
    for (const figures *f = first; f; f = f->next)
        for (const tally *t = f->waits; t; t = t->next)
            sample(&m, f, "component", t->text, t->count);
}

static void print_steps(neap_buf *out, const figures *first)
{
    family m = declare(out, "neap_steps_total", "counter", "Steps that succeeded.");
    for (const figures *f = first; f; f = f->next)
        for (int verb = 0; verb < VERB_COUNT; verb++)
            sample(&m, f, "verb", neap_verb_name((neap_verb)verb), f->steps[verb]);
    m = declare(out, "neap_step_errors_total", "counter", "Steps that failed or were refused.");
    for (const figures *f = first; f; f = f->next)
        for (int verb = 0; verb < VERB_COUNT; verb++)
            sample(&m, f, "verb", neap_verb_name((neap_verb)verb), f->failed_steps[verb]);
    m = declare(out, "neap_disruptions_total", "counter", "Disruptive steps that succeeded.");
    for (const figures *f = first; f; f = f->next)
        sample(&m, f, NULL, NULL, f->disruptions);
}

static void print_operations(neap_buf *out, const figures *first)
{
    family m = declare(out, "neap_operations_total", "counter", "Operations that have ended, by outcome.");
    for (const figures *f = first; f; f = f->next) {
        for (const tally *t = f->operations; t; t = t->next) {
            begin(&m, "", f);
            label(out, "operation", t->text);
            label(out, "outcome", t->number ? "failed" : "succeeded");
            end(&m, t->count);
        }
    }
    m = declare(out, "neap_operations_unfinished", "gauge", "Operations that are pending or running.");
    for (const figures *f = first; f; f = f->next)
        sample(&m, f, NULL, NULL, f->totals.members.operations);
}

static void print_client(neap_buf *out, const neap_metrics *metrics)
{
    family m = declare(out, "rest_client_requests_total", "counter", "Requests to the API server.");
    for (const tally *t = metrics->requests; t; t = t->next) {
        char code[12];
        snprintf(code, sizeof code, "%d", t->number);
        neap_buf_printf(out, "%s{", m.name);
        label(out, "code", t->number ? code : "<error>");
        label(out, "method", t->text);
        end(&m, t->count);
    }
    if (!metrics->lease)
        return;
    m = declare(out, "leader_election_master_status", "gauge", "Whether this process holds the Lease.");
    neap_buf_printf(out, "%s{", m.name);
    label(out, "name", metrics->lease);
    end(&m, metrics->leading);
}

static void print_single(neap_buf *out, const char *name, const char *type, const char *help, double value)
{
    declare(out, name, type, help);
    neap_buf_printf(out, "%s %.15g\n", name, value);
}

static void print_process(neap_buf *out, const neap_metrics *metrics)
{
    declare(out, "neap_build_info", "gauge", "Always 1.");
    neap_buf_puts(out, "neap_build_info{version=\"" NEAP_VERSION "\"} 1\n");
    print_single(out, "process_start_time_seconds", "gauge", "When the process started, since 1970.",
                 (double)metrics->started);
    struct timespec cpu;
    if (clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu) == 0)
        print_single(out, "process_cpu_seconds_total", "counter", "User and system time.",
                     (double)cpu.tv_sec + (double)cpu.tv_nsec / 1e9);
    neap_buf pages = NEAP_BUF_INIT;
    neap_error err = NEAP_ERROR_INIT;
    const char *resident = neap_buf_read_file(&pages, "/proc/self/statm", 256, &err) < 0
                               ? NULL
                               : strchr(neap_buf_text(&pages), ' ');
    if (resident)
        print_single(out, "process_resident_memory_bytes", "gauge", "Resident memory.",
                     strtod(resident, NULL) * (double)sysconf(_SC_PAGESIZE));
    neap_buf_free(&pages);
}

void neap_metrics_write(neap_buf *out, const neap_metrics *metrics)
{
    print_passes(out, metrics->policies);
    print_steps(out, metrics->policies);
    print_operations(out, metrics->policies);
    print_gauges(out, metrics->policies);
    print_members(out, metrics->policies);
    print_reasons(out, metrics->policies);
    print_app_gauges(out, metrics->policies);
    print_histograms(out, metrics->policies);
    print_client(out, metrics);
    print_process(out, metrics);
}
