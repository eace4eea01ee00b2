/* The next pass of every parent among some objects, with its questions answered. Nothing here writes. */
#ifndef NEAP_PREVIEW_PREVIEW_H
#define NEAP_PREVIEW_PREVIEW_H

#include "batch.h"
#include "cluster.h"

#include <neap/plan.h>

/** One parent under one policy. */
typedef struct cli_job {
    const neap_policy *policy;
    cli_document parent;
    const neap_plan *plan; /* NULL if `error` is set */
    const char *error;

    cJSON *questions, *answers; /* all that its passes asked, by key, in order */
    cJSON *taken, *unavailable; /* as in neap_pass */
    cJSON *former_kinds;
    bool settled;
    neap_arena arena; /* of the latest pass */
} cli_job;

typedef struct cli_world cli_world;

struct cli_world {
    cli_workspace *workspace;
    cli_inputs *inputs;   /* grows by what is fetched from the cluster */
    cli_cluster *cluster; /* or NULL */
    const cJSON *params;
    int64_t now_ms;
    const char *seed;
    bool offline; /* as in neap_view */

    /** Without a cluster: the answer to a question, or NULL if there is none. May itself be NULL. */
    const cJSON *(*recall)(void *arg, const cli_job *job, const char *key, const cJSON *question);
    void *recall_arg;

    /* The rest starts zeroed. */
    cli_job *jobs; /* in the order of `inputs` */
    size_t job_count;
    cli_index fetches; /* by object key: what was read by name */
    cli_index listed;  /* by kind id: former kinds whose children were listed */
    struct cli_shelf *shelves;
    size_t shelved;
    cli_batch batch;
};

/** Fills `jobs`. A pass that fails does so in its job. */
void cli_world_plan(cli_world *world);
void cli_world_free(cli_world *world);

/** Names a step within a world. */
const char *cli_step_key(neap_arena *arena, const cli_job *job, const neap_step *step);

#endif
