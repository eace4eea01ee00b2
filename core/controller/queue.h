/* Who is next. An item is in the queue at most once, at the most urgent priority that it was given. */
#ifndef NEAP_CONTROLLER_QUEUE_H
#define NEAP_CONTROLLER_QUEUE_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    NEAP_UNQUEUED,
    NEAP_BULK,   /* first lists, new parents, swaps */
    NEAP_CHANGE, /* something that was read has changed */
    NEAP_REPAIR, /* a child is lost, or a disruption is under way */
} neap_priority;

/** Part of its owner. Zeroed, it is in no queue. */
typedef struct neap_queue_item {
    struct neap_queue_item *prev, *next;
    neap_priority priority;
} neap_queue_item;

typedef struct neap_queue {
    neap_queue_item *lanes[NEAP_REPAIR + 1];
    unsigned turn;
} neap_queue;

void neap_queue_add(neap_queue *queue, neap_queue_item *item, neap_priority priority);
void neap_queue_remove(neap_queue *queue, neap_queue_item *item);
/** The oldest of the most urgent, or NULL. Each other lane has one turn in eight, so that none starves. */
neap_queue_item *neap_queue_pop(neap_queue *queue);
/** The oldest in one lane, or NULL. */
neap_queue_item *neap_queue_pop_from(neap_queue *queue, neap_priority lane);
bool neap_queue_empty(const neap_queue *queue);

#endif
