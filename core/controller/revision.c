#include "revision.h"

#include "kube/cache/heartbeat.h"
#include "plan/declare.h"

#include <neap/log.h>
#include <neap/text.h>

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

enum {
    MAX_FORMER = 64,
    MAX_FORMER_OF_NAMESPACE = 16, /* whoever may edit a record there must leave room for the others */
};

typedef struct watched_kind {
    neap_informer informer;     /* first, so that an informer is its kind */
    neap_source *source;        /* in the view; for a former kind, NULL until it is listed */
    const neap_read_rule *rule; /* if it is from `reads` */
    neap_error lack;            /* why the source is withheld; its code is NEAP_OK if it is not */

    /* Of a former kind, which some parent's record names and the policy no longer owns. */
    const char *former_ns; /* of the parent that first named it */
    bool vanished;         /* the cluster has no such kind */
    struct watched_kind *next;
} watched_kind;

void neap_revision_id(char out[17], const neap_revision *of)
{
    neap_buf text = NEAP_BUF_INIT;
    neap_buf_puts(&text, of->policy->revision);
    if (neap_json_first(of->params)) {
        neap_json_print(&text, of->params, NEAP_JSON_CANONICAL);
        memcpy(text.data, neap_digest_of(text.data, text.length).hex, 16);
    }
    memcpy(out, text.data, 16);
    out[16] = '\0';
    neap_buf_free(&text);
}

static bool is_listed(const watched_kind *k)
{
    return neap_informer_synced(&k->informer) || (k->informer.kind && k->rule && !k->rule->watch);
}

static bool is_optional(const watched_kind *k)
{
    return k->rule && k->rule->optional;
}

/* Why the view must do without the kind, or NULL. An optional one is not waited for. */
static const neap_error *lack_of(const watched_kind *k)
{
    return is_optional(k) && !is_listed(k) ? neap_informer_error(&k->informer)
                                           : neap_informer_refusal(&k->informer);
}

static bool awaits_definition(const neap_bound_revision *r, const watched_kind *k)
{
    const neap_error *err = neap_informer_error(&k->informer);
    return err && err->code == NEAP_ENOTFOUND && neap_policy_may_define(r->policy, k->informer.id);
}

static void check_ready(neap_bound_revision *r)
{
    bool complete = true, excused = true;
    if (r->error)
        return;
    for (const watched_kind *k = r->kinds; k && !k->former_ns; k = k->next) {
        if (!is_listed(k) && !k->lack.code)
            return;
        bool lacking = !is_listed(k) && !is_optional(k);
        complete &= !lacking;
        excused &= !lacking || awaits_definition(r, k);
    }
    neap_revision_level level = complete  ? NEAP_REVISION_COMPLETE
                                : excused ? NEAP_REVISION_FIT
                                          : NEAP_REVISION_PARTIAL;
    if (level <= r->level)
        return;
    if (r->level == NEAP_REVISION_LISTING)
        neap_log(NEAP_LOG_INFO, "serving", "policy", r->policy->name, "revision", r->id, NULL);
    r->level = level;
    r->host->ready(r->host->arg, r);
}

static void object_changed(neap_informer *informer, const neap_object *before, const neap_object *after)
{
    neap_bound_revision *r = informer->owner;
    const neap_source *source = ((watched_kind *)informer)->source;
    if (!source)
        return;
    if (neap_same(informer->kind->id, NEAP_CRD_KIND))
        for (watched_kind *k = r->kinds; k; k = k->next)
            neap_informer_retry(&k->informer);
    r->host->changed(r->host->arg, source, &informer->interests, before, after);
}

static void open_source(neap_informer *informer, neap_source *source)
{
    if (source->kind->namespaced && !source->ns)
        source->ns = informer->options->ns;
    neap_informer_open(informer, source->kind, source->ns,
                       source->selector ? neap_selector_text(source->selector) : NULL);
    source->store = neap_feed_store(informer->feed);
}

static void declared_discovered(neap_informer *informer, const neap_kind *kind)
{
    neap_bound_revision *r = informer->owner;
    watched_kind *k = (watched_kind *)informer;
    neap_error err = NEAP_ERROR_INIT;
    if (neap_source_declare(k->source, kind, r->policy, k->rule, &r->arena, &err) < 0) {
        r->error = neap_arena_strdup(&r->arena, err.message);
        neap_log(NEAP_LOG_ERROR, "cannot serve", "policy", r->policy->name, "error", err.message, NULL);
    } else if (!k->rule || k->rule->watch) {
        if (is_optional(k) && neap_kind_is(kind, "", "Node"))
            informer->trim = neap_node_trim;
        open_source(informer, k->source);
    }
}

/* Brings the source in line with its informer. True if a pass would now see it otherwise. */
static bool update_source(neap_bound_revision *r, watched_kind *k)
{
    const neap_error *lack = lack_of(k);
    if (!lack && (!k->lack.code || is_listed(k))) {
        bool returned = k->lack.code != NEAP_OK;
        k->lack.code = NEAP_OK;
        k->informer.withheld = false;
        k->source->error = NULL;
        k->source->store = k->informer.feed ? neap_feed_store(k->informer.feed) : NULL;
        return returned;
    }
    bool news = lack && lack->code != k->lack.code;
    if (lack)
        k->lack = *lack;
    k->informer.withheld = true;
    if (k->source->kind)
        neap_source_withhold(k->source, k->rule, &k->lack);
    else
        *k->source = neap_source_unknown(k->informer.id, k->rule, &k->lack, &r->arena);
    return news;
}

static void declared_state(neap_informer *informer)
{
    neap_bound_revision *r = informer->owner;
    if (update_source(r, (watched_kind *)informer) && r->level != NEAP_REVISION_LISTING)
        r->host->view_changed(r->host->arg);
    check_ready(r);
}

static watched_kind *add_kind(neap_bound_revision *r, const char *id, const neap_informer_handler *handler)
{
    watched_kind *k = NEAP_NEW(&r->arena, watched_kind, 1);
    k->informer = (neap_informer){r->host->options, r->host->cache, r->policy->name, id, handler, r};
    LL_APPEND(r->kinds, k);
    neap_informer_start(&k->informer);
    return k;
}

static void add_declared(neap_bound_revision *r, const char *id, const neap_read_rule *rule)
{
    static const neap_informer_handler handler = {declared_discovered, object_changed, declared_state};
    watched_kind *k = add_kind(r, id, &handler);
    k->rule = rule;
    k->source = &r->view.sources[r->view.count++];
}

static void started(void *arg)
{
    check_ready(arg);
}

neap_bound_revision *neap_revision_bind(const neap_revision *from, const neap_revision_host *host)
{
    static _Thread_local uint64_t bindings;
    neap_bound_revision *r = neap_alloc(sizeof *r);
    const neap_policy *policy = r->policy = neap_policy_retain(from->policy);
    r->host = host;
    r->serial = ++bindings;
    r->params = neap_json_copy(&r->arena, from->params);
    r->view.kinds = host->options->kinds;
    r->view.sources = NEAP_NEW(&r->arena, neap_source, policy->owns_count + policy->reads_count + MAX_FORMER);
    neap_revision_id(r->id, from);
    for (size_t i = 0; i < policy->owns_count; i++)
        add_declared(r, policy->owns[i], NULL);
    for (size_t i = 0; i < policy->reads_count; i++)
        add_declared(r, policy->reads[i].kind, &policy->reads[i]);
    neap_timer_start(host->options->transport->loop, &r->start, 0, started, r);
    return r;
}

void neap_revision_free(neap_bound_revision *r)
{
    neap_timer_stop(r->host->options->transport->loop, &r->start);
    for (watched_kind *k = r->kinds; k; k = k->next) {
        neap_interests_clear(&k->informer.interests);
        neap_informer_stop(&k->informer);
    }
    neap_policy_free(r->policy);
    neap_arena_release(&r->arena);
    free(r);
}

bool neap_revision_in_use(const neap_bound_revision *r)
{
    for (const watched_kind *k = r->kinds; k; k = k->next)
        if (k->informer.users)
            return true;
    return r->jobs > 0;
}

const char *neap_revision_error(const neap_bound_revision *r)
{
    for (const watched_kind *k = r->kinds; k && !k->former_ns; k = k->next) {
        const neap_error *err = neap_informer_error(&k->informer);
        if (err && !is_optional(k) && !awaits_definition(r, k))
            return err->message;
    }
    return r->error;
}

static void former_discovered(neap_informer *informer, const neap_kind *kind)
{
    neap_source source = neap_source_of_children(kind, NEAP_SOURCE_FORMER);
    open_source(informer, &source);
}

static void former_state(neap_informer *informer)
{
    neap_bound_revision *r = informer->owner;
    watched_kind *k = (watched_kind *)informer;
    if (k->source) {
        if (update_source(r, k))
            r->host->view_changed(r->host->arg);
        return;
    }
    if (neap_informer_synced(informer)) {
        k->source = &r->view.sources[r->view.count++];
        *k->source = neap_source_of_children(informer->kind, NEAP_SOURCE_FORMER);
        k->source->ns = informer->kind->namespaced ? informer->options->ns : NULL;
        k->source->store = neap_feed_store(informer->feed);
    } else if (informer->undiscovered && informer->undiscovered->code == NEAP_ENOTFOUND) {
        k->vanished = true;
        neap_informer_stop(informer);
    } else if (informer->failures > 1 || !neap_informer_error(informer)) {
        return;
    }
    r->host->view_changed(r->host->arg);
}

static neap_kind_state state_of_former(const watched_kind *k, const char **why)
{
    const neap_error *err = neap_informer_error(&k->informer);
    *why = err ? err->message : "";
    return k->vanished || err ? NEAP_KIND_UNAVAILABLE : NEAP_KIND_PENDING;
}

neap_kind_state neap_revision_add_former(neap_bound_revision *r, const char *id, const char *ns,
                                         const char **why)
{
    static const neap_informer_handler handler = {former_discovered, object_changed, former_state};
    size_t count = 0, of_namespace = 0;
    for (const watched_kind *k = r->kinds; k; k = k->next) {
        if (k->former_ns && neap_same(k->informer.id, id))
            return state_of_former(k, why);
        count += k->former_ns != NULL;
        of_namespace += k->former_ns && neap_same(k->former_ns, ns);
    }
    if (count == MAX_FORMER || of_namespace == MAX_FORMER_OF_NAMESPACE) {
        *why = "too many kinds that are not in `owns` are watched";
        return NEAP_KIND_UNAVAILABLE;
    }
    add_kind(r, neap_arena_strdup(&r->arena, id), &handler)->former_ns = neap_arena_strdup(&r->arena, ns);
    return NEAP_KIND_PENDING;
}

neap_informer *neap_revision_informer(const neap_bound_revision *r, const neap_source *source)
{
    watched_kind *k = r->kinds;
    while (k && k->source != source)
        k = k->next;
    return k && k->informer.feed ? &k->informer : NULL;
}
