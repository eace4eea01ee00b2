#include "interests.h"

#include "base/breaker.h"

#include <neap/text.h>

#include <stdlib.h>
#include <string.h>
#include <uthash.h>
#include <utlist.h>

/*
 * All who read the same part of one feed. The key is "namespace/name" for an object, "namespace/" for a list,
 * and "namespace//label=value" for a list whose selector needs that label. The namespace may be empty.
 */
typedef struct interest {
    struct subscription *readers;
    UT_hash_handle hh;
    char key[];
} interest;

typedef struct subscription {
    neap_subscriptions *owner;
    neap_interests *interests;
    interest *interest;
    struct subscription *prev, *next; /* of the interest */
    struct subscription *sibling;     /* of the owner */
    char selector[];
} subscription;

static const char *key_of(neap_buf *key, const char *ns, const char *name)
{
    neap_buf_truncate(key, 0);
    neap_buf_puts(key, ns ? ns : "");
    neap_buf_putc(key, '/');
    neap_buf_puts(key, name ? name : "");
    return key->data;
}

static const char *key_of_label(neap_buf *key, const char *ns, const cJSON *label)
{
    key_of(key, ns, "/");
    neap_buf_puts(key, label->string);
    neap_buf_putc(key, '=');
    neap_buf_puts(key, label->valuestring);
    return key->data;
}

static interest *look_up(const neap_interests *interests, const char *key)
{
    interest *found = NULL;
    HASH_FIND_STR(interests->index, key, found);
    return found;
}

/* Any of the selector's labels would do. One that has no readers yet is likely to be this parent's own. */
static const char *key_of_read(neap_buf *key, const neap_interests *interests, const neap_read *read)
{
    const char *ns = read->source->kind->namespaced ? read->ns : NULL;
    neap_arena arena = NEAP_ARENA_INIT;
    key_of(key, ns, read->name);
    NEAP_JSON_EACH (label, neap_selector_labels(read->selector, &arena))
        if (!look_up(interests, key_of_label(key, ns, label)))
            break;
    neap_arena_release(&arena);
    return key->data;
}

static void subscribe(neap_subscriptions *owner, neap_interests *interests, const char *key,
                      const char *selector)
{
    interest *i = look_up(interests, key);
    if (!i) {
        i = neap_alloc(sizeof *i + strlen(key) + 1);
        memcpy(i->key, key, strlen(key) + 1);
        HASH_ADD_STR(interests->index, key, i);
    }
    const subscription *last = i->readers;
    if (last && last->owner == owner && neap_same(last->selector, selector))
        return;
    subscription *s = neap_alloc(sizeof *s + strlen(selector) + 1);
    *s = (subscription){.owner = owner, .interests = interests, .interest = i, .sibling = owner->first};
    memcpy(s->selector, selector, strlen(selector) + 1);
    owner->first = s;
    DL_PREPEND(i->readers, s);
}

void neap_subscriptions_clear(neap_subscriptions *subscriptions)
{
    while (subscriptions->first) {
        subscription *s = subscriptions->first;
        subscriptions->first = s->sibling;
        DL_DELETE(s->interest->readers, s);
        if (!s->interest->readers) {
            HASH_DEL(s->interests->index, s->interest);
            free(s->interest);
        }
        free(s);
    }
    subscriptions->digest = 0;
}

void neap_interests_clear(neap_interests *interests)
{
    while (interests->index)
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): an interest leaves the index with its last reader */
        neap_subscriptions_clear(interests->index->readers->owner);
}

void neap_subscriptions_set(neap_subscriptions *subscriptions, const neap_read *reads,
                            neap_interests *(*find)(void *arg, const neap_source *source), void *arg)
{
    uint64_t digest = 0;
    for (const neap_read *read = reads; read; read = read->next) {
        digest = neap_mix(digest + (uintptr_t)read->source, read->ns);
        digest = neap_mix(neap_mix(digest, read->name), neap_selector_text(read->selector));
    }
    if (digest == subscriptions->digest)
        return;
    neap_subscriptions_clear(subscriptions);
    subscriptions->digest = digest;
    neap_buf key = NEAP_BUF_INIT;
    for (const neap_read *read = reads; read; read = read->next) {
        neap_interests *interests = find(arg, read->source);
        if (interests)
            subscribe(subscriptions, interests, key_of_read(&key, interests, read),
                      neap_selector_text(read->selector));
    }
    neap_buf_free(&key);
}

static void notify(const interest *i, const neap_object *object, void (*wake)(void *))
{
    neap_arena arena = NEAP_ARENA_INIT;
    for (const subscription *s = i ? i->readers : NULL; s; s = s->next) {
        const neap_selector *selector = NULL;
        neap_selector_parse(&selector, s->selector, &arena, NULL);
        if (neap_object_matches(object, selector))
            wake(s->owner->reader);
    }
    neap_arena_release(&arena);
}

static void notify_lists(const neap_interests *interests, const char *ns, const neap_object *object,
                         void (*wake)(void *))
{
    neap_arena arena = NEAP_ARENA_INIT;
    neap_buf key = NEAP_BUF_INIT;
    notify(look_up(interests, key_of(&key, ns, NULL)), object, wake);
    NEAP_JSON_EACH (label, neap_object_labels(object, &arena))
        notify(look_up(interests, key_of_label(&key, ns, label)), object, wake);
    neap_buf_free(&key);
    neap_arena_release(&arena);
}

static void notify_readers(const neap_interests *interests, const neap_object *object, void (*wake)(void *))
{
    const char *ns = neap_object_namespace(object);
    neap_buf key = NEAP_BUF_INIT;
    notify(look_up(interests, key_of(&key, ns, neap_object_name(object))), object, wake);
    neap_buf_free(&key);
    notify_lists(interests, ns, object, wake);
    if (*ns)
        notify_lists(interests, NULL, object, wake);
}

void neap_interests_notify(const neap_interests *interests, const neap_object *before,
                           const neap_object *after, void (*wake)(void *reader))
{
    if (interests->index && before)
        notify_readers(interests, before, wake);
    if (interests->index && after)
        notify_readers(interests, after, wake);
}
