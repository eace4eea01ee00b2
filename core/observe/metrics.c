#include "metrics.h"

#include "kube/schema/operation.h"
#include "plan/operations/outcome.h"
#include "script/policy/operations.h"

#include <neap/text.h>

#include <stdlib.h>
#include <string.h>
#include <time.h>

const double neap_bucket_bounds[BUCKET_COUNT] = {0.0001, 0.001, 0.005, 0.01, 0.05, 0.1,
                                                 0.5,    1,     5,     10,   30,   60};

static void observe(histogram *h, double seconds)
{
    size_t bucket = 0;
    while (bucket < BUCKET_COUNT && seconds > neap_bucket_bounds[bucket])
        bucket++;
    if (bucket < BUCKET_COUNT)
        h->buckets[bucket]++;
    h->count++;
    h->sum += seconds;
}

static void add_to(tally **link, const char *text, int number, bool one)
{
    while (*link && !((*link)->number == number && neap_same((*link)->text, text)))
        link = &(*link)->next;
    if (!*link) {
        size_t size = strlen(text) + 1;
        *link = neap_alloc(sizeof **link + size);
        (*link)->number = number;
        memcpy((*link)->text, text, size);
    }
    (*link)->count += one;
}

static void free_tallies(tally *first)
{
    for (tally *next; first; first = next) {
        next = first->next;
        free(first);
    }
}

static figures **link_to(neap_metrics *metrics, const char *policy)
{
    figures **link = &metrics->policies;
    while (*link && !neap_same((*link)->policy, policy))
        link = &(*link)->next;
    return link;
}

static figures *figures_of(neap_metrics *metrics, const char *policy)
{
    figures **link = link_to(metrics, policy);
    if (!*link) {
        size_t size = strlen(policy) + 1;
        *link = neap_alloc(sizeof **link + size);
        (*link)->loaded = true;
        memcpy((*link)->policy, policy, size);
    }
    return *link;
}

static void planned(void *arg, const neap_plan *plan, int64_t cpu_us)
{
    figures *f = figures_of(arg, plan->policy->name);
    observe(&f->script_time, (double)cpu_us / 1e6);
    for (size_t i = 0; i < plan->component_count; i++) {
        const neap_component_state *component = &plan->components[i];
        if (component->name)
            add_to(&f->waits, component->name, 0, component->waiting && !component->held);
    }
    /* A counter that starts at 1 shows no increase. */
    NEAP_JSON_EACH (operation, neap_policy_operations(plan->policy)) {
        add_to(&f->operations, operation->string, false, false);
        add_to(&f->operations, operation->string, true, false);
    }
}

static void stepped(void *arg, const neap_plan *plan, const neap_step *step, const neap_error *err)
{
    figures *f = figures_of(arg, plan->policy->name);
    (err ? f->failed_steps : f->steps)[step->verb]++;
    f->disruptions += step->disruptive && !err;
    const char *phase = err ? NULL : neap_step_new_phase(step);
    if (neap_phase_is_final(phase))
        add_to(&f->operations, neap_step_operation(step), neap_same(phase, NEAP_PHASE_FAILED), true);
}

static void ended(void *arg, const neap_policy *policy, neap_pass_end end, int64_t queued_ms, int64_t took_ms)
{
    figures *f = figures_of(arg, policy->name);
    f->ends[end]++;
    observe(&f->queue_time, (double)queued_ms / 1e3);
    observe(&f->pass_time, (double)took_ms / 1e3);
}

neap_metrics *neap_metrics_new(void)
{
    neap_metrics *metrics = neap_alloc(sizeof *metrics);
    metrics->started = time(NULL);
    return metrics;
}

void neap_metrics_free(neap_metrics *metrics)
{
    if (!metrics)
        return;
    while (metrics->policies)
        neap_metrics_forget(metrics, metrics->policies->policy);
    free_tallies(metrics->requests);
    free(metrics->lease);
    free(metrics);
}

neap_observer neap_metrics_observer(neap_metrics *metrics)
{
    return (neap_observer){.planned = planned, .stepped = stepped, .ended = ended, .arg = metrics};
}

void neap_metrics_count_request(void *metrics, const char *method, int status)
{
    add_to(&((neap_metrics *)metrics)->requests, method, status, true);
}

void neap_metrics_set_leading(neap_metrics *metrics, const char *lease, bool leading)
{
    free(metrics->lease);
    metrics->lease = neap_strdup(lease);
    metrics->leading = leading;
}

void neap_metrics_set_loaded(neap_metrics *metrics, const char *policy, bool loaded)
{
    figures_of(metrics, policy)->loaded = loaded;
}

void neap_metrics_forget(neap_metrics *metrics, const char *policy)
{
    figures **link = link_to(metrics, policy), *f = *link;
    if (!f)
        return;
    *link = f->next;
    free_tallies(f->waits);
    free_tallies(f->operations);
    free(f);
}
