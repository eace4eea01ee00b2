/* A function that runs on a stack of its own, so that it can stop halfway. There is one at a time. */
#ifndef NEAP_BASE_FIBER_H
#define NEAP_BASE_FIBER_H

/** Runs `body` until it yields or returns. No other body may be under way. */
void neap_fiber_start(void (*body)(void *arg), void *arg);
/** From within the body: returns from neap_fiber_start or neap_fiber_resume. */
void neap_fiber_yield(void);
/** Runs the body that has yielded until it yields again or returns. */
void neap_fiber_resume(void);

#endif
