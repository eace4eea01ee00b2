#include "schedule.h"

enum {
    JOB_PRICE_MS = 125,
    CREDIT_MS = 100 * JOB_PRICE_MS,
    /* Earns several jobs in a row, since a status follows only one without steps. */
    REST_MS = 4 * JOB_PRICE_MS,
};

void neap_scheduler_kick(neap_scheduler *scheduler)
{
    if (!neap_timer_running(&scheduler->tick))
        neap_timer_start(scheduler->loop, &scheduler->tick, 0, scheduler->serve, scheduler->arg);
}

void neap_schedule_enqueue(neap_schedule *schedule, neap_priority priority)
{
    if (schedule->item.priority == NEAP_UNQUEUED)
        schedule->queued_ms = neap_loop_now(schedule->scheduler->loop);
    schedule->repairing |= priority == NEAP_REPAIR;
    neap_queue_add(&schedule->scheduler->queue, &schedule->item,
                   schedule->repairing ? NEAP_REPAIR : priority);
    neap_scheduler_kick(schedule->scheduler);
}

static void set_unsettled(neap_schedule *schedule, bool unsettled)
{
    schedule->scheduler->unsettled += (size_t)unsettled - (size_t)schedule->unsettled;
    schedule->unsettled = unsettled;
}

void neap_schedule_set_timer(neap_schedule *schedule, int64_t delay_ms, bool unsettled, void (*fire)(void *))
{
    set_unsettled(schedule, unsettled);
    neap_timer_start(schedule->scheduler->loop, &schedule->timer, delay_ms, fire, schedule);
}

void neap_schedule_stop_timer(neap_schedule *schedule)
{
    set_unsettled(schedule, false);
    neap_timer_stop(schedule->scheduler->loop, &schedule->timer);
}

/* A parent that never stops changing would otherwise keep the API server busy, and slow down the others. */
void neap_schedule_pace(neap_schedule *schedule)
{
    int64_t now = neap_loop_now(schedule->scheduler->loop);
    if (schedule->repairing)
        return;
    schedule->paid_until = (schedule->paid_until > now ? schedule->paid_until : now) + JOB_PRICE_MS;
    if (schedule->paid_until > now + CREDIT_MS)
        schedule->resting_until = now + REST_MS;
}

int64_t neap_schedule_delay(const neap_schedule *schedule)
{
    int64_t now = neap_loop_now(schedule->scheduler->loop);
    if (schedule->cooling_until > now)
        return schedule->cooling_until - now;
    return !schedule->repairing && schedule->resting_until > now ? schedule->resting_until - now : 0;
}

void neap_schedule_clear(neap_schedule *schedule)
{
    neap_queue_remove(&schedule->scheduler->queue, &schedule->item);
    neap_schedule_stop_timer(schedule);
}
