#include "queue.h"

#include <stddef.h>
#include <utlist.h>

void neap_queue_remove(neap_queue *queue, neap_queue_item *item)
{
    if (item->priority == NEAP_UNQUEUED)
        return;
    DL_DELETE(queue->lanes[item->priority], item);
    item->priority = NEAP_UNQUEUED;
}

void neap_queue_add(neap_queue *queue, neap_queue_item *item, neap_priority priority)
{
    if (item->priority >= priority)
        return;
    neap_queue_remove(queue, item);
    DL_APPEND(queue->lanes[priority], item);
    item->priority = priority;
}

neap_queue_item *neap_queue_pop_from(neap_queue *queue, neap_priority lane)
{
    neap_queue_item *item = queue->lanes[lane];
    if (item)
        neap_queue_remove(queue, item);
    return item;
}

neap_queue_item *neap_queue_pop(neap_queue *queue)
{
    unsigned turn = ++queue->turn % 8;
    neap_queue_item *item = neap_queue_pop_from(queue, turn == 0   ? NEAP_BULK
                                                       : turn == 7 ? NEAP_CHANGE
                                                                   : NEAP_REPAIR);
    for (neap_priority lane = NEAP_REPAIR; lane >= NEAP_BULK && !item; lane--)
        item = neap_queue_pop_from(queue, lane);
    return item;
}

bool neap_queue_empty(const neap_queue *queue)
{
    return !queue->lanes[NEAP_BULK] && !queue->lanes[NEAP_CHANGE] && !queue->lanes[NEAP_REPAIR];
}
