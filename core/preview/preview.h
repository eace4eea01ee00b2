/* The next pass of every parent among some objects, with its questions answered. Nothing here writes. */
#ifndef NEAP_PREVIEW_PREVIEW_H
#define NEAP_PREVIEW_PREVIEW_H

#include "batch.h"
#include "cluster.h"
#include "pass/driver.h"

#include <neap/plan.h>

typedef struct neap_preview neap_preview;

/** One parent under one policy. */
typedef struct preview_job {
    const neap_policy *policy;
    preview_document parent;
    const neap_plan *plan; /* with `error`: a fallback, or NULL */
    const char *error;

    neap_preview *preview;
    neap_driver driver; /* holds the answers */
    cJSON *questions;   /* all that its passes asked, by key, in order */
    cJSON *taken;       /* as in neap_pass */
    cJSON *former_kinds;
    bool settled;
    neap_arena arena; /* of the latest pass */
} preview_job;

struct neap_preview {
    preview_workspace *workspace;
    preview_inputs *inputs;   /* grows by what is fetched from the cluster */
    preview_cluster *cluster; /* or NULL */
    const cJSON *params;
    int64_t now_ms;
    const char *seed;
    bool offline; /* as in neap_view */

    /** Without a cluster: the answer to a question, or NULL if there is none. May itself be NULL. */
    const cJSON *(*recall)(void *arg, const preview_job *job, const char *key, const cJSON *question);
    void *recall_arg;

    /* The rest starts zeroed. */
    preview_job *jobs; /* in the order of `inputs` */
    size_t job_count;
    neap_index fetches; /* by object key: what was read by name */
    neap_index listed;  /* by kind id: former kinds whose children were listed */
    struct preview_shelf *shelves;
    size_t shelved;
    preview_batch batch;
};

/** Fills `jobs`. A pass that fails does so in its job. */
void preview_plan(neap_preview *preview);
void preview_free(neap_preview *preview);

/** Names a step within a preview. */
const char *preview_step_key(neap_arena *arena, const preview_job *job, const neap_step *step);

#endif
