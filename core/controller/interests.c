/* What each parent's last pass read, indexed so that a change finds its readers without a search. */
#include "runtime.h"

#include <stdlib.h>
#include <string.h>

/*
 * All who read the same part of one tap. The key is "namespace/name" for an object, "namespace/" for a list,
 * and "namespace//label=value" for a list whose selector needs that label. The namespace may be empty.
 */
typedef struct interest {
    struct subscription *readers;
    UT_hash_handle hh;
    char key[];
} interest;

typedef struct subscription {
    parent *parent;
    tap *tap;
    interest *interest;
    struct subscription *prev, *next; /* of the interest */
    struct subscription *sibling;     /* of the parent */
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

static interest *find(const tap *t, const char *key)
{
    interest *found = NULL;
    HASH_FIND_STR(t->interests, key, found);
    return found;
}

/* Any of the selector's labels would do. One that has no readers yet is likely to be this parent's own. */
static const char *key_of_read(neap_buf *key, const tap *t, const neap_read *read)
{
    const char *ns = read->source->kind->namespaced ? read->ns : NULL;
    neap_arena arena = NEAP_ARENA_INIT;
    key_of(key, ns, read->name);
    NEAP_JSON_EACH (label, neap_selector_labels(read->selector, &arena))
        if (!find(t, key_of_label(key, ns, label)))
            break;
    neap_arena_release(&arena);
    return key->data;
}

static void subscribe(parent *p, tap *t, const char *key, const char *selector)
{
    interest *i = find(t, key);
    if (!i) {
        i = neap_alloc(sizeof *i + strlen(key) + 1);
        memcpy(i->key, key, strlen(key) + 1);
        HASH_ADD_STR(t->interests, key, i);
    }
    const subscription *last = i->readers;
    if (last && last->parent == p && neap_same(last->selector, selector))
        return;
    subscription *s = neap_alloc(sizeof *s + strlen(selector) + 1);
    *s = (subscription){.parent = p, .tap = t, .interest = i, .sibling = p->subscriptions};
    memcpy(s->selector, selector, strlen(selector) + 1);
    p->subscriptions = s;
    DL_PREPEND(i->readers, s);
}

void neap_interest_clear(parent *p, const revision *r)
{
    if (r && p->subscriptions && p->subscriptions->tap->revision != r)
        return;
    while (p->subscriptions) {
        subscription *s = p->subscriptions;
        p->subscriptions = s->sibling;
        DL_DELETE(s->interest->readers, s);
        if (!s->interest->readers) {
            HASH_DEL(s->tap->interests, s->interest);
            free(s->interest);
        }
        free(s);
    }
    p->reads = 0;
}

void neap_interest_set(parent *p, revision *r, const neap_read *reads)
{
    uint64_t digest = 0;
    for (const neap_read *read = reads; read; read = read->next) {
        digest = neap_mix(digest + (uintptr_t)read->source, read->ns);
        digest = neap_mix(neap_mix(digest, read->name), neap_selector_text(read->selector));
    }
    if (digest == p->reads)
        return;
    neap_interest_clear(p, NULL);
    p->reads = digest;
    neap_buf key = NEAP_BUF_INIT;
    for (const neap_read *read = reads; read; read = read->next) {
        tap *t = neap_revision_tap(r, read->source);
        if (t)
            subscribe(p, t, key_of_read(&key, t, read), neap_selector_text(read->selector));
    }
    neap_buf_free(&key);
}

static void notify(const interest *i, const neap_object *object)
{
    neap_arena arena = NEAP_ARENA_INIT;
    for (const subscription *s = i ? i->readers : NULL; s; s = s->next) {
        const neap_selector *selector = NULL;
        neap_selector_parse(&selector, s->selector, &arena, NULL);
        if (neap_object_matches(object, selector))
            neap_parent_wake(s->parent, NEAP_CHANGE);
    }
    neap_arena_release(&arena);
}

static void notify_lists(const tap *t, const char *ns, const neap_object *object)
{
    neap_arena arena = NEAP_ARENA_INIT;
    neap_buf key = NEAP_BUF_INIT;
    notify(find(t, key_of(&key, ns, NULL)), object);
    NEAP_JSON_EACH (label, neap_object_labels(object, &arena))
        notify(find(t, key_of_label(&key, ns, label)), object);
    neap_buf_free(&key);
    neap_arena_release(&arena);
}

static void notify_readers(const tap *t, const neap_object *object)
{
    const char *ns = neap_object_namespace(object);
    neap_buf key = NEAP_BUF_INIT;
    notify(find(t, key_of(&key, ns, neap_object_name(object))), object);
    neap_buf_free(&key);
    notify_lists(t, ns, object);
    if (*ns)
        notify_lists(t, NULL, object);
}

void neap_interest_notify(tap *t, const neap_object *before, const neap_object *after)
{
    if (t->interests && before)
        notify_readers(t, before);
    if (t->interests && after)
        notify_readers(t, after);
}
