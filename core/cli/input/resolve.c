#include "resolve.h"

#include "preview/batch.h"

#include <neap/text.h>

#include <string.h>
#include <strings.h>

/* One version of one group. */
typedef struct catalogue {
    neap_arena *arena;
    const char *api_version;
    cJSON *resources;
    const char *error;
    struct catalogue *next;
} catalogue;

static void on_catalogue(void *arg, const neap_reply *reply)
{
    catalogue *c = arg;
    neap_error err = NEAP_ERROR_INIT;
    cJSON *list = NULL;
    if (neap_reply_check(reply, "discover", c->api_version, &err) < 0 ||
        neap_json_parse(&list, reply->body, reply->length, c->arena, &err) < 0)
        c->error = neap_arena_strdup(c->arena, err.message);
    c->resources = neap_json_get(list, "resources");
}

static catalogue **request_catalogue(catalogue **tail, preview_batch *batch, const char *group,
                                     const char *version)
{
    catalogue *c = *tail = NEAP_NEW(batch->arena, catalogue, 1);
    *c = (catalogue){batch->arena,
                     neap_arena_printf(batch->arena, "%s%s%s", group, *group ? "/" : "", version)};
    neap_buf path = NEAP_BUF_INIT;
    neap_buf_puts(&path, *group ? "/apis/" : "/api");
    neap_buf_url(&path, group);
    neap_buf_putc(&path, '/');
    neap_buf_url(&path, version);
    preview_batch_send(batch, &(neap_request){"GET", neap_buf_finish(&path, batch->arena),
                                              .timeout_ms = 10000, .done = on_catalogue, .arg = c});
    return &c->next;
}

/* The server lists a group's versions with the preferred one first. */
static int read_catalogues(catalogue **out, const preview_cluster *cluster, const char *only_group,
                           neap_arena *arena, neap_error *err)
{
    cJSON *groups = NULL;
    if (neap_transport_fetch(&groups, cluster->transport, &(neap_request){"GET", "/apis"}, "list",
                             "API groups", arena, err) < 0)
        return err->code;
    preview_batch batch = {cluster->transport, arena, cluster->progress};
    catalogue **tail = only_group ? out : request_catalogue(out, &batch, "", "v1");
    NEAP_JSON_EACH (group, neap_json_get(groups, "groups")) {
        const char *name = neap_json_str(group, "/name");
        if (!name || (only_group && strcasecmp(name, only_group) != 0))
            continue;
        NEAP_JSON_EACH (version, neap_json_get(group, "versions"))
            if (neap_json_str(version, "/version"))
                tail = request_catalogue(tail, &batch, name, neap_json_str(version, "/version"));
    }
    preview_batch_run(&batch, "Discovering kinds");
    return NEAP_OK;
}

/* Everything that a resource answers to. None for a subresource. */
static cJSON *names_of(const cJSON *resource, neap_arena *arena)
{
    cJSON *names = neap_json_array(arena);
    const char *plural = neap_json_str(resource, "/name"), *kind = neap_json_str(resource, "/kind");
    if (!plural || !kind || strchr(plural, '/'))
        return names;
    neap_json_push(names, neap_json_string(arena, neap_json_str(resource, "/singularName")));
    neap_json_push(names, neap_json_string(arena, kind));
    neap_json_push(names, neap_json_string(arena, plural));
    NEAP_JSON_EACH (name, neap_json_get(resource, "shortNames"))
        neap_json_push(names, neap_json_string(arena, neap_json_str(name, "")));
    return names;
}

static const neap_kind *register_kind(neap_kinds *kinds, const catalogue *c, const cJSON *resource)
{
    neap_kind description = {
        .api_version = c->api_version,
        .name = neap_json_str(resource, "/kind"),
        .plural = neap_json_str(resource, "/name"),
        .namespaced = neap_json_true(resource, "/namespaced"),
    };
    const neap_kind *known = neap_kinds_by_plural(kinds, c->api_version, description.plural);
    return known ? known : neap_kinds_add(kinds, &description);
}

static int fail_unknown(const char *word, const cJSON *seen, const char *trouble, neap_arena *arena,
                        neap_error *err)
{
    const char **names = NEAP_NEW(arena, const char *, neap_json_count(seen) + 1);
    size_t count = 0;
    NEAP_JSON_EACH (name, seen)
        names[count++] = name->valuestring;
    const char *meant = neap_suggest(word, names, count);
    if (meant)
        return neap_fail(err, NEAP_ENOTFOUND, "the cluster has no kind \"%s\"; did you mean \"%s\"?", word,
                         meant);
    return neap_fail(err, NEAP_ENOTFOUND, "the cluster has no kind \"%s\"%s%s", word, trouble ? "; " : "",
                     trouble ? trouble : "");
}

int cli_resolve_kind(const neap_kind **out, preview_workspace *workspace, const preview_cluster *cluster,
                     const char *word, neap_error *err)
{
    neap_arena *arena = workspace->arena;
    const char *dot = strchr(word, '.'), *trouble = NULL;
    const char *wanted = neap_arena_strndup(arena, word, strcspn(word, "."));
    catalogue *catalogues = NULL;
    if (read_catalogues(&catalogues, cluster, dot ? dot + 1 : NULL, arena, err) < 0)
        return err->code;

    cJSON *seen = neap_json_array(arena);
    for (const catalogue *c = catalogues; c; c = c->next) {
        trouble = trouble ? trouble : c->error;
        NEAP_JSON_EACH (resource, c->resources) {
            NEAP_JSON_EACH (name, names_of(resource, arena)) {
                if (*wanted && strcasecmp(name->valuestring, wanted) == 0) {
                    *out = register_kind(workspace->kinds, c, resource);
                    return NEAP_OK;
                }
                neap_json_push(seen, neap_json_copy(arena, name));
            }
        }
    }
    return fail_unknown(word, seen, trouble, arena, err);
}
