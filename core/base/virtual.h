#ifndef NEAP_BASE_VIRTUAL_H
#define NEAP_BASE_VIRTUAL_H

#include <neap/loop.h>

/** Moves a virtual loop's clock on, as if its machine had slept. The timers that it passes fire in the next
 * step. */
void neap_loop_skip(neap_loop *loop, int64_t ms);

#endif
