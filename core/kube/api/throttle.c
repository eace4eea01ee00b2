#include "throttle.h"

#include <neap/arena.h>

#include <stdlib.h>
#include <uthash.h>
#include <utlist.h>

enum {
    REMEMBER_SILENCE_MS = 10 * 60 * 1000
};

typedef struct neap_throttle_line {
    neap_ticket *waiting;
    size_t admitted, limit;
    size_t fresh;
} throttle_line;

/* Kept while it has tickets, and for a while longer if it is silent. */
typedef struct neap_throttle_pod {
    neap_throttle *throttle;
    bool silent;
    size_t ahead; /* its tickets that are in line or admitted */
    neap_ticket *behind;
    neap_timer forget;
    UT_hash_handle hh;
    char name[];
} throttle_pod;

struct neap_throttle {
    neap_loop *loop;
    throttle_pod *pods;
    throttle_line open, silent;
};

neap_throttle *neap_throttle_new(neap_loop *loop)
{
    neap_throttle *throttle = neap_alloc(sizeof *throttle);
    *throttle =
        (neap_throttle){.loop = loop, .open.limit = NEAP_THROTTLE_OPEN, .silent.limit = NEAP_THROTTLE_SILENT};
    return throttle;
}

static void forget_pod(void *arg)
{
    throttle_pod *pod = arg;
    neap_timer_stop(pod->throttle->loop, &pod->forget);
    HASH_DEL(pod->throttle->pods, pod);
    free(pod);
}

void neap_throttle_free(neap_throttle *throttle)
{
    if (!throttle)
        return;
    throttle_pod *pod;
    throttle_pod *next;
    HASH_ITER (hh, throttle->pods, pod, next)
        forget_pod(pod);
    free(throttle);
}

static void go_stale(void *arg);

static void serve(neap_throttle *throttle, throttle_line *line)
{
    while (line->waiting && line->admitted < line->limit && line->fresh < NEAP_THROTTLE_FRESH) {
        neap_ticket *ticket = line->waiting;
        DL_DELETE(line->waiting, ticket);
        ticket->state = NEAP_TICKET_ADMITTED;
        line->admitted++;
        line->fresh++;
        neap_timer_start(throttle->loop, &ticket->fresh, NEAP_THROTTLE_FRESH_MS, go_stale, ticket);
        ticket->admit(ticket->arg);
    }
}

static void go_stale(void *arg)
{
    neap_ticket *ticket = arg;
    ticket->line->fresh--;
    serve(ticket->pod->throttle, ticket->line);
}

static void advance(throttle_pod *pod)
{
    neap_throttle *throttle = pod->throttle;
    while (pod->behind && pod->ahead < NEAP_THROTTLE_PER_POD) {
        neap_ticket *ticket = pod->behind;
        DL_DELETE(pod->behind, ticket);
        pod->ahead++;
        ticket->state = NEAP_TICKET_IN_LINE;
        ticket->line = pod->silent ? &throttle->silent : &throttle->open;
        DL_APPEND(ticket->line->waiting, ticket);
    }
    serve(throttle, &throttle->open);
    serve(throttle, &throttle->silent);
}

static throttle_pod *find_pod(neap_throttle *throttle, const char *name)
{
    throttle_pod *pod = NULL;
    HASH_FIND_STR(throttle->pods, name, pod);
    if (pod)
        return pod;
    pod = neap_alloc(sizeof *pod + strlen(name) + 1);
    pod->throttle = throttle;
    memcpy(pod->name, name, strlen(name) + 1);
    HASH_ADD_STR(throttle->pods, name, pod);
    return pod;
}

void neap_throttle_enter(neap_throttle *throttle, neap_ticket *ticket, const char *pod,
                         void (*admit)(void *arg), void *arg)
{
    *ticket = (neap_ticket){
        .state = NEAP_TICKET_BEHIND, .admit = admit, .arg = arg, .pod = find_pod(throttle, pod)};
    neap_timer_stop(throttle->loop, &ticket->pod->forget);
    DL_APPEND(ticket->pod->behind, ticket);
    advance(ticket->pod);
}

void neap_throttle_hurry(neap_ticket *ticket)
{
    if (ticket->state != NEAP_TICKET_IN_LINE)
        return;
    DL_DELETE(ticket->line->waiting, ticket);
    DL_PREPEND(ticket->line->waiting, ticket);
}

void neap_throttle_leave(neap_ticket *ticket, neap_ticket_outcome outcome)
{
    throttle_pod *pod = ticket->pod;
    switch (ticket->state) {
    case NEAP_TICKET_UNUSED:
        return;
    case NEAP_TICKET_BEHIND:
        DL_DELETE(pod->behind, ticket);
        break;
    case NEAP_TICKET_IN_LINE:
        DL_DELETE(ticket->line->waiting, ticket);
        pod->ahead--;
        break;
    case NEAP_TICKET_ADMITTED:
        ticket->line->admitted--;
        ticket->line->fresh -= neap_timer_running(&ticket->fresh);
        neap_timer_stop(pod->throttle->loop, &ticket->fresh);
        pod->ahead--;
        break;
    }
    *ticket = (neap_ticket){0};
    if (outcome != NEAP_TICKET_CANCELLED)
        pod->silent = outcome == NEAP_TICKET_TIMED_OUT;
    advance(pod);
    if (pod->ahead == 0 && pod->silent)
        neap_timer_start(pod->throttle->loop, &pod->forget, REMEMBER_SILENCE_MS, forget_pod, pod);
    else if (pod->ahead == 0)
        forget_pod(pod);
}
