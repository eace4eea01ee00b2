/*
 * An object is its identity and labels as plain strings, then its JSON text under LZ4.
 *
 * The objects of a store are much alike, managedFields above all, so the text is compressed against samples
 * of earlier objects. That shares more than interning could: our managedFields name the owner's uid, and so
 * differ from parent to parent. The dictionary only grows, and each object knows how much of it there was.
 */
#include "object.h"

#include "heartbeat.h"

#include <neap/format.h>
#include <neap/text.h>

#include <lz4.h>
#include <stdlib.h>
#include <string.h>

enum {
    DICTIONARY_SIZE = 56 * 1024,
    SAMPLE_SIZE = 12 * 1024, /* a whole Pod */
    GOOD_RATIO = 6,
    STACK_TEXT = 8 * 1024,
    STACK_LABELS = 24,
    SUBSTANCE_DIGITS = 24,
};

struct neap_packer {
    const neap_kind *kind;
    char *dictionary;
    size_t dictionary_length;
    LZ4_stream_t *primed; /* has read the dictionary */
    size_t patience;      /* poorly packed objects to let pass before the next sample */
    size_t samples;
};

struct neap_object {
    const neap_packer *packer;
    uint32_t name, uid, version, parent, labels,
        packed; /* offsets in `data`, which starts with the namespace */
    uint32_t packed_length, text_length;
    uint32_t mark;
    uint16_t dictionary_length;
    bool deleting;
    bool beats; /* then the digest of its substance follows its version */
    char data[];
};

neap_packer *neap_packer_new(const neap_kind *kind)
{
    neap_packer *packer = neap_alloc(sizeof *packer);
    packer->kind = kind;
    return packer;
}

void neap_packer_free(neap_packer *packer)
{
    free(packer->dictionary);
    free(packer->primed);
    free(packer);
}

/* Samples get rarer, so that data which nothing can compress leaves room for the shapes that come later. */
static void sample(neap_packer *packer, const neap_buf *text)
{
    size_t length = text->length < SAMPLE_SIZE ? text->length : SAMPLE_SIZE;
    if (packer->patience > 0) {
        packer->patience--;
        return;
    }
    if (packer->dictionary_length + length > DICTIONARY_SIZE)
        return;
    packer->dictionary = neap_realloc(packer->dictionary, packer->dictionary_length + length);
    memcpy(packer->dictionary + packer->dictionary_length, text->data, length);
    packer->dictionary_length += length;
    packer->patience = (size_t)4 << (packer->samples < 12 ? 2 * packer->samples : 24);
    packer->samples++;
    if (!packer->primed)
        packer->primed = neap_alloc(sizeof *packer->primed);
    LZ4_initStream(packer->primed, sizeof *packer->primed);
    LZ4_loadDict(packer->primed, packer->dictionary, (int)packer->dictionary_length);
}

static size_t compress(char *out, int capacity, const neap_packer *packer, const neap_buf *text)
{
    if (!packer->primed)
        return (size_t)LZ4_compress_default(text->data, out, (int)text->length, capacity);
    LZ4_stream_t stream = *packer->primed;
    return (size_t)LZ4_compress_fast_continue(&stream, text->data, out, (int)text->length, capacity, 1);
}

/* A node that shares its contents with `node`, and can be put in another tree. */
static cJSON *alias(neap_arena *arena, const cJSON *node)
{
    if (!node)
        return NULL;
    cJSON *copy = NEAP_NEW(arena, cJSON, 1);
    *copy = *node;
    copy->next = copy->prev = NULL;
    return copy;
}

static cJSON *our_managed_fields(neap_arena *arena, const cJSON *entries)
{
    static const char *const kept[] = {"manager", "operation", "subresource", "fieldsV1"};
    cJSON *ours = neap_json_array(arena);
    NEAP_JSON_EACH (entry, entries) {
        const char *manager = neap_json_str(entry, "/manager");
        if (!manager || !neap_has_prefix(manager, NEAP_MANAGER_PREFIX))
            continue;
        cJSON *copy = neap_json_push(ours, neap_json_object(arena));
        for (size_t i = 0; i < NEAP_COUNT(kept); i++)
            neap_json_add(arena, copy, kept[i], alias(arena, neap_json_get(entry, kept[i])));
    }
    return ours;
}

static cJSON *trim_metadata(neap_arena *arena, const cJSON *metadata)
{
    if (!cJSON_IsObject(metadata))
        return alias(arena, metadata);
    cJSON *trimmed = neap_json_object(arena);
    NEAP_JSON_EACH (member, metadata) {
        bool managed = strcmp(member->string, "managedFields") == 0 && cJSON_IsArray(member);
        neap_json_add(arena, trimmed, member->string,
                      managed ? our_managed_fields(arena, member) : alias(arena, member));
    }
    return trimmed;
}

static cJSON *trim(neap_arena *arena, const neap_kind *kind, const cJSON *tree)
{
    cJSON *trimmed = neap_json_object(arena);
    neap_json_set_str(arena, trimmed, "apiVersion", kind->api_version);
    neap_json_set_str(arena, trimmed, "kind", kind->name);
    NEAP_JSON_EACH (member, cJSON_IsObject(tree) ? tree : NULL) {
        if (strcmp(member->string, "metadata") == 0)
            neap_json_add(arena, trimmed, "metadata", trim_metadata(arena, member));
        else if (strcmp(member->string, "apiVersion") != 0 && strcmp(member->string, "kind") != 0)
            neap_json_add(arena, trimmed, member->string, alias(arena, member));
    }
    return trimmed;
}

/* Appends a string with its NUL, and returns where the next one starts. */
static uint32_t add_field(neap_buf *fields, const char *text)
{
    neap_buf_add(fields, text ? text : "", text ? strlen(text) + 1 : 1);
    return (uint32_t)fields->length;
}

static uint32_t add_substance(neap_buf *fields, const cJSON *substance)
{
    neap_digest digest = neap_digest_json(substance);
    digest.hex[SUBSTANCE_DIGITS] = '\0';
    return add_field(fields, digest.hex);
}

static void describe(neap_object *head, neap_buf *fields, const cJSON *metadata, const cJSON *substance)
{
    const cJSON *labels = neap_json_get(metadata, "labels");
    head->deleting = neap_json_str(metadata, "/deletionTimestamp") != NULL;
    head->name = add_field(fields, neap_json_str(metadata, "/namespace"));
    head->uid = add_field(fields, neap_json_str(metadata, "/name"));
    head->version = add_field(fields, neap_json_str(metadata, "/uid"));
    head->labels = add_field(fields, neap_json_str(metadata, "/resourceVersion"));
    head->beats = substance != NULL;
    if (substance)
        head->labels = add_substance(fields, substance);
    head->parent = head->labels - 1;
    NEAP_JSON_EACH (label, cJSON_IsObject(labels) ? labels : NULL) {
        if (!cJSON_IsString(label))
            continue;
        uint32_t value = add_field(fields, label->string);
        add_field(fields, label->valuestring);
        if (strcmp(label->string, NEAP_LABEL_PARENT) == 0)
            head->parent = value;
    }
    head->packed = (uint32_t)fields->length;
}

neap_object *neap_packer_pack(neap_packer *packer, const cJSON *tree)
{
    neap_arena scratch = NEAP_ARENA_INIT;
    neap_buf text = NEAP_BUF_INIT;
    neap_buf fields = NEAP_BUF_INIT;
    neap_object head = {.packer = packer, .dictionary_length = (uint16_t)packer->dictionary_length};
    const cJSON *kept = trim(&scratch, packer->kind, tree);
    describe(&head, &fields, neap_json_get(tree, "metadata"),
             neap_without_heartbeats(packer->kind, kept, &scratch));
    neap_json_print(&text, kept, NEAP_JSON_COMPACT);

    int capacity = LZ4_compressBound((int)text.length);
    char *packed = neap_arena_alloc(&scratch, (size_t)capacity);
    head.text_length = (uint32_t)text.length;
    head.packed_length = (uint32_t)compress(packed, capacity, packer, &text);
    if ((size_t)head.packed_length * GOOD_RATIO > text.length)
        sample(packer, &text);

    neap_object *object = neap_alloc(sizeof head + fields.length + head.packed_length);
    *object = head;
    memcpy(object->data, fields.data, fields.length);
    memcpy(object->data + object->packed, packed, head.packed_length);
    neap_buf_free(&fields);
    neap_buf_free(&text);
    neap_arena_release(&scratch);
    return object;
}

cJSON *neap_object_parse(const neap_object *object, neap_arena *arena)
{
    char small[STACK_TEXT];
    char *text = object->text_length < sizeof small ? small : neap_alloc(object->text_length + 1);
    int length = LZ4_decompress_safe_usingDict(object->data + object->packed, text,
                                               (int)object->packed_length, (int)object->text_length,
                                               object->packer->dictionary, object->dictionary_length);
    text[object->text_length] = '\0';
    cJSON *tree = NULL;
    if (length < 0 || neap_json_parse(&tree, text, (size_t)length, arena, NULL) < 0)
        abort(); /* we wrote it: memory is corrupt */
    if (text != small)
        free(text);
    return tree;
}

static const char *after(const char *text)
{
    return text + strlen(text) + 1;
}

const cJSON *neap_object_labels(const neap_object *object, neap_arena *arena)
{
    cJSON *labels = neap_json_object(arena);
    const char *end = object->data + object->packed;
    for (const char *key = object->data + object->labels; key < end; key = after(after(key)))
        neap_json_add(arena, labels, key, neap_json_string(arena, after(key)));
    return labels;
}

const char *neap_object_label(const neap_object *object, const char *label)
{
    const char *end = object->data + object->packed;
    for (const char *key = object->data + object->labels; key < end; key = after(after(key)))
        if (strcmp(key, label) == 0)
            return after(key);
    return NULL;
}

bool neap_object_matches(const neap_object *object, const neap_selector *selector)
{
    if (!selector)
        return true;
    const char *end = object->data + object->packed;
    neap_arena overflow = NEAP_ARENA_INIT;
    cJSON small[STACK_LABELS];
    cJSON labels = {.type = cJSON_Object};
    cJSON **link = &labels.child;
    size_t count = 0;
    for (const char *key = object->data + object->labels; key < end; count++) {
        const char *value = after(key);
        *link = count < STACK_LABELS ? &small[count] : NEAP_NEW(&overflow, cJSON, 1);
        **link = (cJSON){.type = cJSON_String, .string = (char *)key, .valuestring = (char *)value};
        link = &(*link)->next;
        key = after(value);
    }
    bool matches = neap_selector_matches(selector, &labels);
    neap_arena_release(&overflow);
    return matches;
}

const char *neap_object_namespace(const neap_object *object)
{
    return object->data;
}

const char *neap_object_name(const neap_object *object)
{
    return object->data + object->name;
}

const char *neap_object_uid(const neap_object *object)
{
    return object->data + object->uid;
}

const char *neap_object_version(const neap_object *object)
{
    return object->data + object->version;
}

const char *neap_object_substance(const neap_object *object)
{
    return object->beats ? after(neap_object_version(object)) : neap_object_version(object);
}

bool neap_only_heartbeat(const neap_object *before, const neap_object *now)
{
    return before && now && now->beats &&
           neap_same(neap_object_substance(before), neap_object_substance(now));
}

const char *neap_object_parent(const neap_object *object)
{
    return object->data + object->parent;
}

bool neap_object_deleting(const neap_object *object)
{
    return object->deleting;
}

uint32_t neap_object_mark(const neap_object *object)
{
    return object->mark;
}

void neap_object_set_mark(const neap_object *object, uint32_t mark)
{
    ((neap_object *)object)->mark = mark;
}

static bool is_decimal(const char *text)
{
    return text[0] != '\0' && text[strspn(text, "0123456789")] == '\0' && (text[0] != '0' || text[1] == '\0');
}

bool neap_version_at_least(const char *version, const char *floor)
{
    if (neap_same(version, floor))
        return true;
    if (!version || !floor || !is_decimal(version) || !is_decimal(floor))
        return false;
    size_t length = strlen(version);
    return length == strlen(floor) ? strcmp(version, floor) > 0 : length > strlen(floor);
}
