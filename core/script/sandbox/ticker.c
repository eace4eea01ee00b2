#include "ticker.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid /* glibc has the field, but before 2.41 not its name */
#endif

enum {
    TICK_MS = 10
};

static struct {
    neap_tick_fn *tick;
    timer_t timer;
    bool created;
    int starts;
} ticker;

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)context;
    if (info->si_code == SI_TIMER)
        ticker.tick(TICK_MS * (1 + info->si_overrun));
}

/* SA_NODEFER leaves no signal mask to restore after a jump out of the handler. */
static bool create_timer(void)
{
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART | SA_NODEFER};
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGVTALRM};
    event.sigev_notify_thread_id = gettid();
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGVTALRM);
    ticker.created = sigaction(SIGVTALRM, &action, NULL) == 0 &&
                     sigprocmask(SIG_UNBLOCK, &signals, NULL) == 0 &&
                     timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &ticker.timer) == 0;
    return ticker.created;
}

static bool set_interval(long ms)
{
    struct timespec interval = {.tv_nsec = ms * 1000000};
    return ticker.created &&
           timer_settime(ticker.timer, 0, &(struct itimerspec){interval, interval}, NULL) == 0;
}

int neap_ticker_start(neap_tick_fn *tick, neap_error *err)
{
    ticker.tick = tick;
    /* There is no timer at first, nor after a fork. */
    if (ticker.starts == 0 && !set_interval(TICK_MS) && !(create_timer() && set_interval(TICK_MS)))
        return neap_fail(err, NEAP_ERROR, "cannot start the timer that limits scripts: %s", strerror(errno));
    ticker.starts++;
    return NEAP_OK;
}

void neap_ticker_stop(void)
{
    if (--ticker.starts == 0)
        set_interval(0);
}
