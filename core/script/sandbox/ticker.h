/* A signal at intervals of the calling thread's CPU time, so that a loaded machine fails no script. */
#ifndef NEAP_SCRIPT_SANDBOX_TICKER_H
#define NEAP_SCRIPT_SANDBOX_TICKER_H

#include <neap/error.h>

/** Runs in a signal handler, which it may leave by siglongjmp. `ms` have been used since the last call. */
typedef void neap_tick_fn(int ms);

/** Starts and stops nest: ticks come until the last stop. Assumes one thread, and always the same `tick`. */
int neap_ticker_start(neap_tick_fn *tick, neap_error *err);
void neap_ticker_stop(void);

#endif
