/* A temporary hash index over an object's members, which keeps work on large maps linear. */
#include "node.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_SCAN = 24,
    FIRST_CAPACITY = 128,
};

/* FNV-1a with a final mix. It starts from an address, so keys that collide differ from run to run. */
static size_t hash_of(const char *key)
{
    static const char seed;
    uint64_t hash = UINT64_C(0xCBF29CE484222325) ^ (uintptr_t)&seed;
    for (; *key; key++)
        hash = (hash ^ (uint8_t)*key) * UINT64_C(0x100000001B3);
    return (size_t)(((hash ^ hash >> 32) * UINT64_C(0x9E3779B97F4A7C15)) >> 32);
}

static cJSON **slot_of(const neap_members *members, const char *key)
{
    size_t mask = members->capacity - 1;
    size_t i = hash_of(key) & mask;
    while (members->slots[i] && strcmp(members->slots[i]->string, key) != 0)
        i = (i + 1) & mask;
    return &members->slots[i];
}

static void grow(neap_members *members)
{
    neap_members old = *members;
    members->capacity = old.slots ? old.capacity * 4 : FIRST_CAPACITY;
    members->slots = (cJSON **)neap_alloc(members->capacity * sizeof(cJSON *));
    for (size_t i = 0; old.slots && i < old.capacity; i++)
        if (old.slots[i])
            *slot_of(members, old.slots[i]->string) = old.slots[i];
    neap_members_free(&old);
}

/* Returns whether the key is new. */
static bool put(neap_members *members, cJSON *member)
{
    if (!members->slots || members->count * 2 >= members->capacity)
        grow(members);
    cJSON **slot = slot_of(members, member->string);
    bool is_new = *slot == NULL;
    *slot = member;
    members->count += is_new;
    return is_new;
}

cJSON *neap_members_find(neap_members *members, const char *key)
{
    if (!members->slots) {
        cJSON *member = cJSON_IsObject(members->object) ? members->object->child : NULL;
        for (int i = 0; i < LONGEST_SCAN; i++, member = member->next)
            if (!member || strcmp(member->string, key) == 0)
                return member;
        grow(members);
        for (member = members->object->child; member; member = member->next)
            put(members, member);
    }
    return *slot_of(members, key);
}

void neap_members_note(neap_members *members, cJSON *member)
{
    if (members->slots)
        put(members, member);
}

void neap_members_free(neap_members *members)
{
    free((void *)members->slots);
    *members = (neap_members){.object = members->object};
}

const cJSON *neap_json_find_duplicate(const cJSON *object)
{
    cJSON *member = object->child;
    while (member && member->next && strcmp(member->string, member->next->string) < 0)
        member = member->next;
    if (!member || !member->next)
        return NULL; /* in order, as the API server sends maps */
    neap_members seen = {.object = object};
    member = object->child;
    while (member && put(&seen, member))
        member = member->next;
    neap_members_free(&seen);
    return member;
}

int neap_json_fail_duplicate(const char *key, neap_error *err)
{
    neap_buf shown = NEAP_BUF_INIT;
    neap_buf_printable(&shown, key);
    neap_fail(err, NEAP_EINVALID, "duplicate key \"%s\"", shown.data);
    neap_buf_free(&shown);
    return NEAP_EINVALID;
}
