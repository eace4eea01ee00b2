#include "heap.h"

#include "caps.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Sizes are rounded up to a multiple of GRAIN as far as SMALL, and to a power of two beyond it. */
enum {
    GRAIN = 16,
    SMALL = 1024,
    CLASSES = SMALL / GRAIN + 32,
    CAPACITY = NEAP_MAX_SCRIPT_MIB << 20,
    RESIDENT = 2 << 20, /* what an ordinary pass needs stays mapped, to spare it the page faults */
    MOST_RESIDENT = 32 << 20,
};

typedef struct free_block {
    struct free_block *next;
} free_block;

struct neap_heap {
    _Alignas(GRAIN) size_t used;
    free_block *free[CLASSES];
};

static size_t class_of(size_t size)
{
    if (size <= SMALL)
        return (size + GRAIN - 1) / GRAIN;
    size_t size_class = SMALL / GRAIN;
    for (size_t fits = SMALL; fits < size; fits *= 2)
        size_class++;
    return size_class;
}

static size_t size_of(size_t size_class)
{
    return size_class <= SMALL / GRAIN ? size_class * GRAIN : (size_t)SMALL << (size_class - SMALL / GRAIN);
}

neap_heap *neap_heap_reserve(void)
{
    neap_heap *heap =
        mmap(NULL, CAPACITY, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (heap == MAP_FAILED) {
        perror("neap: cannot reserve memory for Lua");
        abort();
    }
    madvise(heap, CAPACITY, MADV_NOHUGEPAGE); /* or the smallest policy would cost a huge page */
    heap->used = sizeof *heap;
    return heap;
}

static void *take(neap_heap *heap, size_t size_class)
{
    free_block *block = heap->free[size_class];
    if (block) {
        heap->free[size_class] = block->next;
        return block;
    }
    size_t start = heap->used, size = size_of(size_class);
    if (size > CAPACITY - start)
        return NULL;
    heap->used += size;
    return (char *)heap + start;
}

static void give(neap_heap *heap, free_block *block, size_t size_class)
{
    block->next = heap->free[size_class];
    heap->free[size_class] = block;
}

void *neap_heap_resize(neap_heap *heap, void *block, size_t old_size, size_t size)
{
    if (size > CAPACITY)
        return NULL;
    size_t from = class_of(old_size), to = class_of(size);
    if (from == to)
        return block;
    void *moved = NULL;
    if (size > 0) {
        moved = take(heap, to);
        if (!moved || !block)
            return moved;
        memcpy(moved, block, old_size < size ? old_size : size);
    }
    give(heap, block, from);
    return moved;
}

size_t neap_heap_used(const neap_heap *heap)
{
    return heap->used;
}

size_t neap_heap_clear(neap_heap *heap, size_t before)
{
    size_t used = heap->used, least = used < before ? used : before, most = used + before - least;
    size_t kept = least < MOST_RESIDENT ? (least / RESIDENT + 1) * RESIDENT : MOST_RESIDENT;
    if (most > kept)
        madvise((char *)heap + kept, most - kept, MADV_DONTNEED);
    *heap = (neap_heap){.used = sizeof *heap};
    return used;
}
