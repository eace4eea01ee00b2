/* When each parent's next job is due: at once, through the queue, or by its timer. */
#ifndef NEAP_CONTROLLER_SCHEDULE_H
#define NEAP_CONTROLLER_SCHEDULE_H

#include "queue.h"

#include <neap/loop.h>

/** One controller's. Zeroed, with the first four set, nothing is due. */
typedef struct neap_scheduler {
    neap_loop *loop;
    void (*serve)(void *arg); /* takes from the queue */
    void *arg;
    bool active; /* a standby starts no job */

    neap_queue queue;
    neap_timer tick;
    size_t unsettled; /* timers that run for something other than a policy's own wish */
} neap_scheduler;

/** Has `serve` called from the loop. */
void neap_scheduler_kick(neap_scheduler *scheduler);

/** One parent's. Zeroed, with `scheduler` set, nothing is due. */
typedef struct neap_schedule {
    neap_queue_item item; /* first, so that an item is its schedule */
    neap_scheduler *scheduler;
    neap_timer timer;
    int64_t queued_ms;
    int64_t cooling_until;             /* after a runaway, or at the server's wish */
    int64_t paid_until, resting_until; /* see neap_schedule_pace */
    bool unsettled;
    bool repairing; /* from a wake with NEAP_REPAIR until a job leaves nothing to follow up at once */
} neap_schedule;

void neap_schedule_enqueue(neap_schedule *schedule, neap_priority priority);
/** `fire` gets the schedule. `unsettled` is false if this is only for a policy's own timer. */
void neap_schedule_set_timer(neap_schedule *schedule, int64_t delay_ms, bool unsettled, void (*fire)(void *));
void neap_schedule_stop_timer(neap_schedule *schedule);
/** Counts a job that is about to start, and makes a parent that has had too many rest after it. */
void neap_schedule_pace(neap_schedule *schedule);
/** How long the parent must still cool or rest. */
int64_t neap_schedule_delay(const neap_schedule *schedule);
void neap_schedule_clear(neap_schedule *schedule);

#endif
