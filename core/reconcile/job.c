#include "job.h"

#include "apply.h"
#include "operations.h"
#include "pass/pause.h"
#include "planning.h"
#include "record.h"
#include "release.h"
#include "result.h"

#include <stdlib.h>

struct neap_job {
    neap_work work; /* first, so that the work is its job */
    neap_stage stage;
    neap_planning planning;
    neap_preflight preflight;
    neap_apply apply;
};

static neap_stage run_stage(neap_job *job)
{
    neap_work *w = &job->work;
    switch (job->stage) {
    case NEAP_STAGE_PLAN:
        return neap_stage_plan(w, &job->planning);
    case NEAP_STAGE_PREFLIGHT:
        return neap_stage_preflight(w, &job->preflight);
    case NEAP_STAGE_ANCHOR:
        return neap_stage_anchor(w);
    case NEAP_STAGE_RECORD:
        return neap_stage_record(w);
    case NEAP_STAGE_OPERATIONS:
        return neap_stage_operations(w);
    case NEAP_STAGE_APPLY:
        return neap_stage_apply(w, &job->apply);
    case NEAP_STAGE_FENCE:
        return neap_stage_fence(w);
    case NEAP_STAGE_RAISE:
        return neap_stage_raise(w);
    case NEAP_STAGE_VERIFY:
        return neap_stage_verify(w);
    case NEAP_STAGE_EVICT:
        return neap_stage_evict(w);
    case NEAP_STAGE_CONCLUDE:
        return neap_stage_conclude(w);
    case NEAP_STAGE_STATUS:
        return neap_stage_status(w);
    case NEAP_STAGE_UNSERVED:
        return neap_stage_unserved(w);
    case NEAP_STAGE_RELEASE:
        return neap_stage_release(w);
    case NEAP_STAGE_RELEASED:
        return neap_stage_released(w);
    case NEAP_STAGE_DONE:
        break;
    }
    return NEAP_STAGE_DONE;
}

static void enter(neap_job *job, neap_stage stage)
{
    job->stage = stage;
    if (stage == NEAP_STAGE_PLAN)
        neap_planning_begin(&job->planning, &job->work);
    else if (stage == NEAP_STAGE_PREFLIGHT)
        job->preflight = neap_preflight_begin(job->work.plan);
    else if (stage == NEAP_STAGE_APPLY)
        job->apply = neap_apply_begin(&job->work);
}

void neap_job_cancel(neap_job *job)
{
    neap_executor *executor = job->work.of.executor;
    neap_pause_drop(&job->work.plan_arena);
    neap_calls_close(&job->work.calls);
    neap_arena_release(&job->work.plan_arena);
    neap_arena_release(&job->work.arena);
    free(job);
    executor->running--;
    executor->freed(executor->arg);
}

/* Runs stages until one has calls in flight, or the job is done. Nothing else changes the stage. */
static void advance(neap_work *w)
{
    neap_job *job = (neap_job *)w;
    while (!w->calls.pending && job->stage != NEAP_STAGE_DONE) {
        neap_stage next = run_stage(job);
        if (next != job->stage)
            enter(job, next);
    }
    if (w->calls.pending)
        return;
    neap_result_complete(w);
    w->of.host->ended(w->of.arg, &w->result);
    neap_job_cancel(job);
}

neap_job *neap_job_new(const neap_job_options *options)
{
    neap_job *job = neap_alloc(sizeof *job);
    job->work.of = *options;
    job->work.calls = (neap_calls){options->executor, &job->work, advance};
    job->work.result.retry_ms = -1;
    options->executor->running++;
    return job;
}

void neap_job_start(neap_job *job)
{
    const neap_job_options *of = &job->work.of;
    enter(job, of->release ? NEAP_STAGE_RELEASE : of->unserved ? NEAP_STAGE_UNSERVED : NEAP_STAGE_PLAN);
    advance(&job->work);
}

void neap_job_hurry(neap_job *job)
{
    neap_calls_hurry(&job->work.calls);
}
