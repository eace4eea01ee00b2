/* Answering what a pass asks: from the objects at hand, from a snapshot, or from the cluster. */
#ifndef NEAP_PREVIEW_QUESTIONS_H
#define NEAP_PREVIEW_QUESTIONS_H

#include "preview.h"

/* A neap_driver_host's functions, for a preview_job. It has its answers once the preview's batch has run. */

void preview_probe(void *arg, const char *key, const cJSON *probe);
void preview_fetch(void *arg, const char *key, const neap_kind *kind, const char *ns, const char *name);
void preview_note_question(void *arg, const char *key, const cJSON *question);

/** Has the batch look for an object that is not among the inputs. False if there is nothing to wait for. */
bool preview_look_for(neap_preview *preview, const neap_kind *kind, const char *ns, const char *name);

#endif
