/* Numbered tasks on every core. Workers are processes, since a process can run only one script at a time. */
#ifndef NEAP_SIM_STORIES_WORKERS_H
#define NEAP_SIM_STORIES_WORKERS_H

#include <neap/error.h>

#include <stdbool.h>
#include <stddef.h>

/** Zeroed memory that workers share with their parent; or NULL. */
void *sim_shared_new(size_t size, neap_error *err);
/** Accepts NULL. */
void sim_shared_free(void *memory, size_t size);

typedef struct sim_tasks {
    size_t count;
    bool (*passes)(void *arg,
                   size_t index); /* runs in a process of its own, which starts as a copy of the caller */
    void *arg;
    void (*progress)(size_t done, size_t count); /* or NULL */
} sim_tasks;

/** `*first` is the lowest task that does not pass, however many cores there are; or `count`. */
int sim_workers_run(size_t *first, const sim_tasks *tasks, neap_error *err);

#endif
