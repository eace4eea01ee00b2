#include "virtual.h"

#include <neap/text.h>

#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <time.h>

#define LONGEST_DELAY_MS (INT64_C(1) << 50) /* for ever, with no risk of overflow */

typedef struct {
    void (*ready)(void *arg, int fd, short events);
    void *arg;
} watcher;

struct neap_loop {
    bool is_virtual;
    int64_t virtual_now;
    uint64_t random_state;

    neap_timer **heap; /* from index 1, so that slot 0 means stopped */
    size_t timer_count, heap_capacity;
    uint64_t timers_started;

    struct pollfd *fds; /* an unwatched entry has fd -1 until the next step */
    watcher *watchers;  /* parallel to `fds` */
    size_t fd_count, fd_capacity;
    int64_t slack_ms;
};

neap_loop *neap_loop_new(void)
{
    return neap_alloc(sizeof(neap_loop));
}

neap_loop *neap_loop_new_virtual(int64_t epoch_ms, uint64_t seed)
{
    neap_loop *loop = neap_loop_new();
    loop->is_virtual = true;
    loop->virtual_now = epoch_ms;
    loop->random_state = seed;
    return loop;
}

void neap_loop_free(neap_loop *loop)
{
    if (!loop)
        return;
    free((void *)loop->heap);
    free(loop->fds);
    free(loop->watchers);
    free(loop);
}

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t neap_loop_now(const neap_loop *loop)
{
    return loop->is_virtual ? loop->virtual_now : read_clock(CLOCK_BOOTTIME);
}

int64_t neap_loop_wall(const neap_loop *loop)
{
    return loop->is_virtual ? loop->virtual_now : read_clock(CLOCK_REALTIME);
}

void neap_loop_skip(neap_loop *loop, int64_t ms)
{
    loop->virtual_now += ms;
}

static uint64_t splitmix64(uint64_t *state)
{
    uint64_t z = *state += UINT64_C(0x9E3779B97F4A7C15);
    z = (z ^ z >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    z = (z ^ z >> 27) * UINT64_C(0x94D049BB133111EB);
    return z ^ z >> 31;
}

void neap_loop_random(neap_loop *loop, void *out, size_t length)
{
    if (!loop->is_virtual) {
        neap_random_bytes(out, length);
        return;
    }
    for (size_t i = 0; i < length; i++)
        ((uint8_t *)out)[i] = (uint8_t)splitmix64(&loop->random_state);
}

static bool is_before(const neap_timer *a, const neap_timer *b)
{
    return a->due != b->due ? a->due < b->due : a->order < b->order;
}

static void place(neap_loop *loop, neap_timer *timer, size_t slot)
{
    loop->heap[slot] = timer;
    timer->slot = slot;
}

/* Fills the hole at `slot` with `timer`, moving it up or down to where it belongs. */
static void settle(neap_loop *loop, neap_timer *timer, size_t slot)
{
    for (; slot > 1 && is_before(timer, loop->heap[slot / 2]); slot /= 2)
        place(loop, loop->heap[slot / 2], slot);
    for (size_t child = slot * 2; child <= loop->timer_count; slot = child, child *= 2) {
        if (child < loop->timer_count && is_before(loop->heap[child + 1], loop->heap[child]))
            child++;
        if (!is_before(loop->heap[child], timer))
            break;
        place(loop, loop->heap[child], slot);
    }
    place(loop, timer, slot);
}

static int64_t clamp(int64_t value, int64_t most)
{
    if (value < 0)
        return 0;
    return value < most ? value : most;
}

void neap_timer_start(neap_loop *loop, neap_timer *timer, int64_t delay_ms, void (*fire)(void *), void *arg)
{
    timer->fire = fire;
    timer->arg = arg;
    timer->due = neap_loop_now(loop) + clamp(delay_ms, LONGEST_DELAY_MS);
    timer->order = loop->timers_started++;
    if (timer->slot == 0 && loop->timer_count + 1 >= loop->heap_capacity) {
        loop->heap_capacity = loop->heap_capacity ? loop->heap_capacity * 2 : 16;
        loop->heap =
            (neap_timer **)neap_realloc((void *)loop->heap, loop->heap_capacity * sizeof(neap_timer *));
    }
    settle(loop, timer, timer->slot ? timer->slot : ++loop->timer_count);
}

void neap_timer_stop(neap_loop *loop, neap_timer *timer)
{
    if (timer->slot == 0)
        return;
    neap_timer *last = loop->heap[loop->timer_count--];
    if (last != timer)
        settle(loop, last, timer->slot);
    timer->slot = 0;
}

bool neap_timer_running(const neap_timer *timer)
{
    return timer->slot != 0;
}

static size_t index_of(const neap_loop *loop, int fd)
{
    size_t i = 0;
    while (i < loop->fd_count && loop->fds[i].fd != fd)
        i++;
    return i;
}

void neap_loop_watch(neap_loop *loop, int fd, short events, void (*ready)(void *arg, int fd, short events),
                     void *arg)
{
    size_t i = index_of(loop, fd);
    if (i == loop->fd_capacity) {
        loop->fd_capacity = i ? i * 2 : 16;
        loop->fds = neap_realloc(loop->fds, loop->fd_capacity * sizeof *loop->fds);
        loop->watchers = neap_realloc(loop->watchers, loop->fd_capacity * sizeof *loop->watchers);
    }
    if (i == loop->fd_count)
        loop->fds[loop->fd_count++] = (struct pollfd){.fd = fd};
    loop->fds[i].events = events;
    loop->watchers[i] = (watcher){ready, arg};
}

void neap_loop_unwatch(neap_loop *loop, int fd)
{
    size_t i = index_of(loop, fd);
    if (i < loop->fd_count)
        loop->fds[i] = (struct pollfd){.fd = -1};
}

static void wait_for_descriptors(neap_loop *loop, int64_t wait_ms)
{
    size_t kept = 0;
    for (size_t i = 0; i < loop->fd_count; i++) {
        if (loop->fds[i].fd < 0)
            continue;
        loop->fds[kept] = (struct pollfd){.fd = loop->fds[i].fd, .events = loop->fds[i].events};
        loop->watchers[kept++] = loop->watchers[i];
    }
    loop->fd_count = kept;
    int64_t slack_ms = clamp(loop->slack_ms, wait_ms);
    if (slack_ms > 0 && (poll(loop->fds, kept, 0) != 0 || poll(NULL, 0, (int)slack_ms) < 0))
        return;
    poll(loop->fds, kept, (int)clamp(wait_ms - slack_ms, INT_MAX)); /* a failure leaves nothing ready */
}

void neap_loop_set_slack(neap_loop *loop, int64_t slack_ms)
{
    loop->slack_ms = clamp(slack_ms, INT_MAX);
}

static void serve_descriptors(neap_loop *loop)
{
    for (size_t i = 0; i < loop->fd_count; i++) {
        struct pollfd *entry = &loop->fds[i];
        short events = (short)(entry->revents & (entry->events | POLLERR | POLLHUP | POLLNVAL));
        entry->revents = 0;
        if (events)
            loop->watchers[i].ready(loop->watchers[i].arg, entry->fd, events);
    }
}

void neap_loop_step(neap_loop *loop, int64_t max_wait_ms)
{
    int64_t wait_ms = clamp(max_wait_ms, LONGEST_DELAY_MS);
    if (loop->timer_count > 0)
        wait_ms = clamp(loop->heap[1]->due - neap_loop_now(loop), wait_ms);
    if (loop->is_virtual)
        loop->virtual_now += wait_ms;
    else
        wait_for_descriptors(loop, wait_ms);

    int64_t now = neap_loop_now(loop);
    uint64_t started = loop->timers_started;
    serve_descriptors(loop);
    while (loop->timer_count > 0 && loop->heap[1]->due <= now && loop->heap[1]->order < started) {
        neap_timer *timer = loop->heap[1];
        neap_timer_stop(loop, timer);
        timer->fire(timer->arg);
    }
}
