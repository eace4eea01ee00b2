#include "inputs.h"

#include "base/breaker.h"
#include "kube/cache/object.h"
#include "plan/basis.h"

#include <string.h>

typedef struct gathered {
    neap_buf text;
    uint64_t versions;
} gathered;

neap_footprint neap_footprint_of(const neap_plan *plan)
{
    return (neap_footprint){plan->parent_id, plan->reads, neap_plan_basis(plan)->glances};
}

static const neap_read *copy_reads(const neap_read *reads, neap_arena *arena)
{
    neap_read *first = NULL, **link = &first;
    for (const neap_read *read = reads; read; read = read->next) {
        neap_read *copy = *link = NEAP_NEW(arena, neap_read, 1);
        *copy = (neap_read){read->source, neap_arena_strdup(arena, read->ns),
                            neap_arena_strdup(arena, read->name)};
        if (read->selector)
            neap_selector_parse(&copy->selector, neap_selector_text(read->selector), arena, NULL);
        link = &copy->next;
    }
    return first;
}

neap_footprint neap_footprint_copy(neap_footprint footprint, neap_arena *arena)
{
    return (neap_footprint){neap_arena_strdup(arena, footprint.parent_id), copy_reads(footprint.reads, arena),
                            copy_reads(footprint.glances, arena)};
}

static void add_text(neap_buf *inputs, const char *text)
{
    neap_buf_puts(inputs, text ? text : "");
    neap_buf_putc(inputs, '\0');
}

static void add_json(neap_buf *inputs, const cJSON *value)
{
    if (value)
        neap_json_print(inputs, value, NEAP_JSON_COMPACT);
    neap_buf_putc(inputs, '\0');
}

static void add_objects(gathered *inputs, neap_objects objects)
{
    neap_buf_add(&inputs->text, &objects.count, sizeof objects.count);
    for (size_t i = 0; i < objects.count; i++) {
        add_text(&inputs->text, neap_object_uid(objects.items[i]));
        add_text(&inputs->text, neap_object_substance(objects.items[i]));
        inputs->versions = neap_mix(inputs->versions, neap_object_version(objects.items[i]));
    }
}

static void add_source(gathered *inputs, const neap_source *source, const char *parent_id, neap_arena *arena)
{
    const void *parts[] = {source->kind, source->kind ? source->kind->schema : NULL, source->store};
    neap_buf_add(&inputs->text, parts, sizeof parts);
    add_text(&inputs->text, source->error ? source->error->message : NULL);
    if (source->store && source->role != NEAP_SOURCE_READ)
        add_objects(inputs, neap_store_children(source->store, parent_id, arena));
}

static void add_read(gathered *inputs, const neap_read *read, neap_arena *arena)
{
    const neap_store *store = read->source->store;
    const neap_object *named = store && read->name ? neap_store_get(store, read->ns, read->name) : NULL;
    add_objects(inputs, store && !read->name ? neap_store_select(store, read->ns, read->selector, arena)
                                             : (neap_objects){&named, named != NULL});
}

static void add_pass(neap_buf *inputs, const neap_pass *pass)
{
    const neap_kind *kind = neap_kinds_find(pass->view->kinds, pass->policy->parent_kind);
    int64_t numbers[] = {pass->finished_step, pass->taken_step, pass->moving,
                         kind ? (intptr_t)kind->schema : 0};
    neap_buf_add(inputs, numbers, sizeof numbers);
    add_text(inputs, neap_json_str(pass->parent, "/metadata/uid"));
    add_text(inputs, neap_json_str(pass->parent, "/metadata/resourceVersion"));
    add_text(inputs, pass->fault);
    add_json(inputs, pass->results);
    add_json(inputs, pass->taken);
    add_json(inputs, pass->defaults);
    add_json(inputs, pass->upcoming);
    add_json(inputs, pass->unavailable);
}

neap_inputs neap_inputs_of(neap_footprint footprint, const neap_pass *pass, neap_arena *arena)
{
    gathered inputs = {NEAP_BUF_INIT};
    add_pass(&inputs.text, pass);
    for (size_t i = 0; i < pass->view->count; i++)
        add_source(&inputs, &pass->view->sources[i], footprint.parent_id, arena);
    for (const neap_read *read = footprint.reads; read; read = read->next)
        add_read(&inputs, read, arena);
    for (const neap_read *read = footprint.glances; read; read = read->next)
        add_read(&inputs, read, arena);
    neap_digest substance = neap_digest_of(inputs.text.data, inputs.text.length);
    neap_buf_free(&inputs.text);
    return (neap_inputs){substance, inputs.versions};
}

bool neap_inputs_same(neap_inputs a, neap_inputs b, bool exactly)
{
    return neap_same(a.substance.hex, b.substance.hex) && (!exactly || a.versions == b.versions);
}

static const cJSON *without_heartbeats(const cJSON *answer, const cJSON *heartbeats, neap_arena *arena)
{
    const char *text = heartbeats ? neap_json_str(answer, "/body") : NULL;
    cJSON *body = NULL;
    if (!text || neap_json_parse(&body, text, strlen(text), arena, NULL) < 0)
        return answer;
    NEAP_JSON_EACH (pointer, heartbeats)
        neap_json_remove_at(body, pointer->valuestring);
    cJSON *rest = neap_json_array(arena);
    neap_json_push(rest, neap_json_copy(arena, neap_json_get(answer, "status")));
    neap_json_push(rest, body);
    return rest;
}

void neap_answers_add(neap_answers_sum *sum, const cJSON *answer, const cJSON *heartbeats)
{
    neap_arena arena = NEAP_ARENA_INIT;
    neap_buf text = NEAP_BUF_INIT;
    neap_answers_sum one;
    add_text(&text, answer->string);
    add_json(&text, without_heartbeats(answer, heartbeats, &arena));
    neap_sha256((uint8_t *)one.words, text.data, text.length);
    for (size_t i = 0; i < NEAP_COUNT(one.words); i++)
        sum->words[i] += one.words[i];
    neap_buf_free(&text);
    neap_arena_release(&arena);
}
