/* The parent's spec: a field for each image, and for the replicas of each workload. */
#include "release.h"

#include <neap/text.h>

#include <ctype.h>
#include <string.h>

/* A value in an object that the spec will give. */
typedef struct use {
    cJSON *node;
    const char *field;
    struct use *next;
} use;

/* `spec.image`, or if there are several, `spec.images.NAME`. */
typedef struct group {
    const char *one, *several;
    cJSON *values;
    use *uses;
    neap_arena *arena;
} group;

static char *escaped(char *text, neap_arena *arena)
{
    if (!text || !strstr(text, "${"))
        return text;
    neap_buf out = NEAP_BUF_INIT;
    for (; *text; text++) {
        if (neap_has_prefix(text, "${"))
            neap_buf_putc(&out, '$');
        neap_buf_putc(&out, *text);
    }
    return neap_buf_finish(&out, arena);
}

static void escape(cJSON *node, neap_arena *arena)
{
    node->string = escaped(node->string, arena);
    node->valuestring = escaped(node->valuestring, arena);
    NEAP_JSON_EACH (child, node)
        escape(child, arena);
}

/* "web-shop" gives "webShop". */
static const char *field_for(const group *g, const char *name, size_t length)
{
    neap_buf text = NEAP_BUF_INIT;
    for (size_t i = 0; i < length; i++) {
        unsigned char c = (unsigned char)name[i];
        if (text.length > 0 ? isalnum(c) : isalpha(c))
            neap_buf_putc(&text,
                          (char)(text.length > 0 && !isalnum((unsigned char)name[i - 1]) ? toupper(c) : c));
    }
    const char *stem = neap_buf_finish(&text, g->arena), *field = stem = *stem ? stem : g->one;
    for (int number = 2; neap_json_get(g->values, field); number++)
        field = neap_arena_printf(g->arena, "%s%d", stem, number);
    return field;
}

static void add_use(group *g, cJSON *node, const char *field)
{
    if (!neap_json_get(g->values, field))
        neap_json_add(g->arena, g->values, field, neap_json_copy(g->arena, node));
    use *added = NEAP_NEW(g->arena, use, 1);
    *added = (use){node, field, g->uses};
    g->uses = added;
}

/* Containers with one image share a field, so that a migration and its server change together. */
static void add_images(group *images, const cJSON *containers)
{
    NEAP_JSON_EACH (container, containers) {
        cJSON *image = neap_json_get(container, "image"), *known = neap_json_first(images->values);
        if (!cJSON_IsString(image))
            continue;
        while (known && !neap_json_equal(known, image))
            known = known->next;
        const char *slash = strrchr(image->valuestring, '/'), *name = slash ? slash + 1 : image->valuestring;
        add_use(images, image, known ? known->string : field_for(images, name, strcspn(name, ":@")));
    }
}

static void move_to_spec(const group *g, cJSON *settings)
{
    bool single = neap_json_count(g->values) == 1;
    for (const use *at = g->uses; at; at = at->next) {
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every use is of a value that was found */
        at->node->type = cJSON_String;
        at->node->valuestring = single ? neap_arena_printf(g->arena, "${spec.%s}", g->one)
                                       : neap_arena_printf(g->arena, "${spec.%s.%s}", g->several, at->field);
    }
    if (g->uses)
        neap_json_set(g->arena, settings, single ? g->one : g->several,
                      neap_json_copy(g->arena, single ? g->values->child : g->values));
}

void cli_release_parametrise(cli_release *release)
{
    neap_arena *arena = release->arena;
    group images = {"image", "images", neap_json_object(arena), NULL, arena};
    group replicas = {"replicas", "replicas", neap_json_object(arena), NULL, arena};
    RELEASE_EACH (item, release) {
        const char *pointer = cli_release_pod_spec(item);
        const cJSON *pod = pointer ? neap_json_at(item->object, pointer) : NULL;
        cJSON *count = pod ? neap_json_at(item->object, "/spec/replicas") : NULL;
        add_images(&images, neap_json_get(pod, "containers"));
        add_images(&images, neap_json_get(pod, "initContainers"));
        if (neap_json_is_integer(count) &&
            !neap_json_contains(neap_json_at(item->object, "/neap/ignore"), "/spec/replicas"))
            add_use(&replicas, count, field_for(&replicas, item->name, strlen(item->name)));
    }
    for (size_t i = 0; i < release->count; i++)
        escape(release->objects[i].object, arena);
    release->settings = neap_json_object(arena);
    move_to_spec(&images, release->settings);
    move_to_spec(&replicas, release->settings);
}
