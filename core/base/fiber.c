#include "fiber.h"

#include "carve.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#if NEAP_ASAN
#include <sanitizer/common_interface_defs.h>
#else
#define __sanitizer_start_switch_fiber(saved, bottom, size) ((void)0)  // NOLINT(bugprone-reserved-identifier)
#define __sanitizer_finish_switch_fiber(saved, bottom, size) ((void)0) // NOLINT(bugprone-reserved-identifier)
#endif

enum {
    STACK_SIZE = 8 << 20, /* as a thread's; only what is touched takes memory */
    GUARD_SIZE = 64 << 10,
};

typedef struct side {
    ucontext_t context;
    const void *bottom; /* these three are for AddressSanitizer */
    size_t size;
    void *saved;
} side;

static struct {
    side inner, outer;
    void (*body)(void *arg);
    void *arg;
} fiber;

/* swapcontext does the same, but makes AddressSanitizer print a warning. */
static void cross(side *from, side *to)
{
    volatile bool back = false;
    getcontext(&from->context);
    if (!back) {
        back = true;
        __sanitizer_start_switch_fiber(&from->saved, to->bottom, to->size);
        setcontext(&to->context);
    }
    __sanitizer_finish_switch_fiber(from->saved, &to->bottom, &to->size);
}

void neap_fiber_yield(void)
{
    cross(&fiber.inner, &fiber.outer);
}

void neap_fiber_resume(void)
{
    cross(&fiber.outer, &fiber.inner);
}

static void serve(void)
{
    __sanitizer_finish_switch_fiber(NULL, &fiber.outer.bottom, &fiber.outer.size);
    for (;; neap_fiber_yield())
        fiber.body(fiber.arg);
}

static void make_stack(side *inner)
{
    char *stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED || mprotect(stack, GUARD_SIZE, PROT_NONE) < 0 ||
        getcontext(&inner->context) < 0) {
        perror("neap: cannot make a stack");
        abort();
    }
    madvise(stack, STACK_SIZE, MADV_NOHUGEPAGE);
    inner->bottom = inner->context.uc_stack.ss_sp = stack + GUARD_SIZE;
    inner->size = inner->context.uc_stack.ss_size = STACK_SIZE - GUARD_SIZE;
    makecontext(&inner->context, serve, 0);
}

void neap_fiber_start(void (*body)(void *arg), void *arg)
{
    if (!fiber.body)
        make_stack(&fiber.inner);
    fiber.body = body;
    fiber.arg = arg;
    neap_fiber_resume();
}
