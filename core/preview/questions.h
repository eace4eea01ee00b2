/* Answering what a pass asks: from the objects at hand, from a snapshot, or from the cluster. */
#ifndef NEAP_PREVIEW_QUESTIONS_H
#define NEAP_PREVIEW_QUESTIONS_H

#include "preview.h"

/** Puts the answer in the job, at once or when the preview's batch has run. */
void preview_ask(neap_preview *preview, preview_job *job, const char *key, const cJSON *question);

/** Has the batch look for an object that is not among the inputs. False if there is nothing to wait for. */
bool preview_look_for(neap_preview *preview, const neap_kind *kind, const char *ns, const char *name);

#endif
