/*
 * A Lua state's memory: one reserved range of addresses that also holds its own bookkeeping.
 *
 * It never calls malloc, so a signal handler may abandon it at any instruction. And since everything that a
 * state owns is inside it, copying its bytes back to the same address restores that state exactly.
 */
#ifndef NEAP_SCRIPT_SANDBOX_HEAP_H
#define NEAP_SCRIPT_SANDBOX_HEAP_H

#include <stddef.h>

typedef struct neap_heap neap_heap;

/** An empty heap, which lasts as long as the process. Only the pages that get used cost memory. */
neap_heap *neap_heap_reserve(void);

/** As lua_Alloc, except that `old_size` must be 0 for a new block. NULL if the heap is full. */
void *neap_heap_resize(neap_heap *heap, void *block, size_t old_size, size_t size);

/** How many bytes, from the heap's own address on, make up its state. */
size_t neap_heap_used(const neap_heap *heap);

/**
 * Empties the heap, and returns how much of it was used. `before` is the last such result: pages that both
 * uses needed stay mapped, as do the first ones, and the rest go back to the system.
 */
size_t neap_heap_clear(neap_heap *heap, size_t before);

#endif
