/* From libyaml's events to trees. Its own loader cannot tell "1" from 1, and has no limits. */
#include "read.h"

#include <neap/text.h>

#include <stdlib.h>
#include <string.h>
#include <yaml.h>

enum {
    ALIAS_LIMIT_MIB = 32,
};

typedef struct {
    neap_yaml_stream *stream;
    neap_arena *arena;
    const char *text, *end;
    int first_line;
    yaml_parser_t parser;
    yaml_event_t event;
    int depth;
    cJSON *anchors; /* by name; each member's `child` is the anchored node, once that is complete */
    neap_members anchor_index;
} composer;

static cJSON *compose(composer *c);

static int line_of(const composer *c, yaml_mark_t mark)
{
    return c->first_line + (int)mark.line;
}

/* Places the failure that is in the stream's error. */
static void *fail_on(const composer *c, int line)
{
    c->stream->line = line;
    return NULL;
}

static void *fail(const composer *c, const char *cause)
{
    neap_fail(c->stream->err, NEAP_EINVALID, "%s", cause);
    return fail_on(c, line_of(c, c->event.start_mark));
}

static const char *start_of_line(const composer *c, size_t line)
{
    const char *at = c->text;
    for (; at < c->end && line > 0; at++)
        line -= *at == '\n';
    return at;
}

static bool is_indented_by_tab(const composer *c, size_t line)
{
    const char *at = start_of_line(c, line);
    while (at < c->end && (*at == ' ' || *at == '-'))
        at++;
    return at < c->end && *at == '\t';
}

/* What comes along with copied text, in the line or just before it: the parser notices it late. */
static const char *find_debris(const composer *c, yaml_mark_t *mark)
{
    static const struct {
        const char *text;
        bool opens_line;
        const char *advice;
    } kinds[] = {
        {"```", true, "a Markdown fence is not YAML; remove the line"},
        {"//", true, "JSON has no comments, and those of YAML start with #"},
        {"\xC2\xA0", false, "a no-break space (U+00A0) is not a space; type it again"},
    };
    size_t line = mark->line > 2 ? mark->line - 2 : 0;
    bool opens = true;
    for (const char *at = start_of_line(c, line); at < c->end && line <= mark->line; at++) {
        for (size_t i = 0; i < NEAP_COUNT(kinds); i++) {
            size_t length = strlen(kinds[i].text);
            if ((opens || !kinds[i].opens_line) && (size_t)(c->end - at) >= length &&
                memcmp(at, kinds[i].text, length) == 0) {
                mark->line = line;
                return kinds[i].advice;
            }
        }
        opens = *at == '\n' || (opens && *at == ' ');
        line += *at == '\n';
    }
    return NULL;
}

static void fail_to_parse(const composer *c)
{
    const yaml_parser_t *p = &c->parser;
    yaml_mark_t mark = p->problem_mark;
    const char *problem = p->problem ? p->problem : "out of memory";
    if (p->error == YAML_READER_ERROR) {
        mark.line = 0;
        for (const char *at = c->text; at < c->end && (size_t)(at - c->text) < p->problem_offset; at++)
            mark.line += *at == '\n';
    }
    const char *advice = p->error == YAML_READER_ERROR ? NULL : find_debris(c, &mark);
    if (advice)
        neap_fail(c->stream->err, NEAP_EINVALID, "%s", advice);
    else if (p->error == YAML_SCANNER_ERROR && is_indented_by_tab(c, mark.line))
        neap_fail(c->stream->err, NEAP_EINVALID, "a tab cannot indent YAML; use spaces");
    else if (p->context && p->context_mark.line != mark.line)
        neap_fail(c->stream->err, NEAP_EINVALID, "%s %s from line %d", problem, p->context,
                  line_of(c, p->context_mark));
    else
        neap_fail(c->stream->err, NEAP_EINVALID, "%s", problem);
    fail_on(c, line_of(c, mark));
}

static bool advance(composer *c)
{
    yaml_event_delete(&c->event);
    if (yaml_parser_parse(&c->parser, &c->event))
        return true;
    fail_to_parse(c);
    return false;
}

/* Anchors and aliases */

static cJSON *open_anchor(composer *c, const yaml_char_t *name)
{
    if (!name)
        return NULL;
    cJSON *anchor = neap_json_null(c->arena);
    cJSON *earlier = neap_members_find(&c->anchor_index, (const char *)name);
    if (earlier)
        neap_json_replace(c->anchors, earlier, anchor);
    else
        neap_json_add(c->arena, c->anchors, (const char *)name, anchor);
    neap_members_note(&c->anchor_index, anchor);
    return anchor;
}

/* Returns how deep `node` nests, and adds the size of a copy to `*bytes`. */
static int weigh(const cJSON *node, size_t *bytes)
{
    int deepest = 0;
    *bytes += sizeof *node + (node->valuestring ? strlen(node->valuestring) : 0);
    NEAP_JSON_EACH (child, node) {
        int depth = weigh(child, bytes);
        deepest = depth > deepest ? depth : deepest;
        *bytes += child->string ? strlen(child->string) : 0;
    }
    return deepest + (node->type == cJSON_Object || node->type == cJSON_Array);
}

static void *fail_too_deep(const composer *c)
{
    neap_fail(c->stream->err, NEAP_EINVALID, "nested more than %d levels deep", NEAP_JSON_MAX_DEPTH);
    return fail_on(c, line_of(c, c->event.start_mark));
}

static cJSON *copy_within_limits(composer *c, const cJSON *node)
{
    if (c->depth + weigh(node, &c->stream->copied) > NEAP_JSON_MAX_DEPTH)
        return fail_too_deep(c);
    if (c->stream->copied <= (size_t)ALIAS_LIMIT_MIB << 20)
        return neap_json_copy(c->arena, node);
    neap_fail(c->stream->err, NEAP_EINVALID, "aliases expand to more than the limit of %d MiB",
              ALIAS_LIMIT_MIB);
    return fail_on(c, line_of(c, c->event.start_mark));
}

/* The alias is not named, since it may be a password that starts with a star. */
static cJSON *compose_alias(composer *c)
{
    const cJSON *anchor = neap_members_find(&c->anchor_index, (const char *)c->event.data.alias.anchor);
    if (!anchor)
        return fail(c, "an alias names no earlier anchor; a string that starts with * needs quotes");
    return anchor->child ? copy_within_limits(c, anchor->child)
                         : fail(c, "an alias is inside its own anchor");
}

/* Scalars */

static const char *tag_of(const yaml_event_t *event)
{
    if (event->data.scalar.tag)
        return (const char *)event->data.scalar.tag;
    return event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE ? NULL : "!";
}

static cJSON *compose_scalar(composer *c)
{
    cJSON *node = NULL;
    if (neap_yaml_type(&node, (const char *)c->event.data.scalar.value, c->event.data.scalar.length,
                       tag_of(&c->event), c->arena, c->stream->err) < 0)
        return fail_on(c, line_of(c, c->event.start_mark));
    return node;
}

static char *compose_key(composer *c)
{
    char *key = NULL;
    const char *text = NULL, *tag = NULL;
    size_t length = 0;
    if (c->event.type == YAML_ALIAS_EVENT) {
        cJSON *node = compose_alias(c);
        if (!node || cJSON_IsString(node))
            return node ? node->valuestring : NULL;
        if (cJSON_IsObject(node) || cJSON_IsArray(node))
            return fail(c, "a key cannot be a list or a map");
        text = neap_json_text(c->arena, node, NEAP_JSON_COMPACT);
        length = strlen(text);
    } else if (c->event.type == YAML_SCALAR_EVENT) {
        if (c->event.data.scalar.anchor && !compose(c))
            return NULL;
        text = (const char *)c->event.data.scalar.value;
        length = c->event.data.scalar.length;
        tag = tag_of(&c->event);
    } else {
        return fail(c, "a key cannot be a list or a map; a string that starts with {{ needs quotes");
    }
    if (neap_yaml_key(&key, text, length, tag, c->arena, c->stream->err) < 0)
        return fail_on(c, line_of(c, c->event.start_mark));
    return key;
}

/* Maps */

static bool at_merge_key(const composer *c)
{
    if (c->event.type != YAML_SCALAR_EVENT || c->event.data.scalar.length != 2)
        return false;
    const char *tag = tag_of(&c->event);
    return memcmp(c->event.data.scalar.value, "<<", 2) == 0 &&
           (!tag || neap_same(tag, "tag:yaml.org,2002:merge"));
}

static void overwrite(cJSON *object, neap_members *index, cJSON *member)
{
    cJSON *earlier = neap_members_find(index, member->string);
    if (earlier)
        neap_json_replace(object, earlier, member);
    else
        neap_json_link(object, member);
    neap_members_note(index, member);
}

/* The source may have an anchor, so it is left whole. Nothing else will hold its members' children. */
static bool merge_map(composer *c, cJSON *object, neap_members *index, const cJSON *source, int line)
{
    if (!cJSON_IsObject(source)) {
        neap_fail(c->stream->err, NEAP_EINVALID, "the value of << must be a map or a list of maps");
        fail_on(c, line);
        return false;
    }
    NEAP_JSON_EACH (member, source) {
        cJSON *twin = neap_json_null(c->arena);
        *twin = *member;
        overwrite(object, index, twin);
    }
    return true;
}

/* In a list of maps the first has the last word. */
static bool merge(composer *c, cJSON *object, neap_members *index, const cJSON *value)
{
    if (!cJSON_IsArray(value))
        return merge_map(c, object, index, value, value->valueint);
    for (const cJSON *source = value->child ? value->child->prev : NULL; source;
         source = source == value->child ? NULL : source->prev)
        if (!merge_map(c, object, index, source, value->valueint))
            return false;
    return true;
}

/* Members without a key are merges. As in kubectl, each overwrites what is written before it. */
static cJSON *resolve_merges(composer *c, cJSON *written)
{
    cJSON *object = neap_json_object(c->arena), *own = neap_json_object(c->arena);
    neap_members index = {.object = object};
    bool merged = true;
    for (cJSON *member = written->child, *next = NULL; member && merged; member = next) {
        next = member->next;
        if (!member->string) {
            merged = merge(c, object, &index, member);
            continue;
        }
        cJSON *key = neap_json_null(c->arena);
        *key = (cJSON){.string = member->string, .valueint = member->valueint};
        neap_json_link(own, key);
        overwrite(object, &index, member);
    }
    neap_members_free(&index);
    written->child = own->child;
    return merged ? object : NULL;
}

static cJSON *compose_map(composer *c)
{
    cJSON *written = neap_json_object(c->arena);
    bool has_merges = false;
    for (;;) {
        if (!advance(c))
            return NULL;
        if (c->event.type == YAML_MAPPING_END_EVENT)
            break;
        int line = line_of(c, c->event.start_mark);
        bool is_merge = at_merge_key(c);
        char *key = is_merge ? NULL : compose_key(c);
        cJSON *member = (key || is_merge) && advance(c) ? compose(c) : NULL;
        if (!member)
            return NULL;
        member->string = key;
        member->valueint = line;
        neap_json_link(written, member);
        has_merges = has_merges || is_merge;
    }
    cJSON *object = has_merges ? resolve_merges(c, written) : written;
    const cJSON *duplicate = object ? neap_json_find_duplicate(written) : NULL;
    if (!duplicate)
        return object;
    neap_json_fail_duplicate(duplicate->string, c->stream->err);
    return fail_on(c, duplicate->valueint);
}

static cJSON *compose_list(composer *c)
{
    cJSON *list = neap_json_array(c->arena);
    while (advance(c)) {
        if (c->event.type == YAML_SEQUENCE_END_EVENT)
            return list;
        if (!neap_json_push(list, compose(c)))
            break;
    }
    return NULL;
}

static cJSON *compose_container(composer *c)
{
    if (++c->depth > NEAP_JSON_MAX_DEPTH)
        return fail_too_deep(c);
    cJSON *node = c->event.type == YAML_MAPPING_START_EVENT ? compose_map(c) : compose_list(c);
    c->depth--;
    return node;
}

static const yaml_char_t *anchor_of(const yaml_event_t *event)
{
    if (event->type == YAML_SCALAR_EVENT)
        return event->data.scalar.anchor;
    if (event->type == YAML_SEQUENCE_START_EVENT)
        return event->data.sequence_start.anchor;
    return event->type == YAML_MAPPING_START_EVENT ? event->data.mapping_start.anchor : NULL;
}

/* Starts at a node's first event, and ends at its last. */
static cJSON *compose(composer *c)
{
    int line = line_of(c, c->event.start_mark);
    cJSON *anchor = open_anchor(c, anchor_of(&c->event));
    cJSON *node = NULL;
    if (c->event.type == YAML_SCALAR_EVENT)
        node = compose_scalar(c);
    else
        node = c->event.type == YAML_ALIAS_EVENT ? compose_alias(c) : compose_container(c);
    if (!node)
        return NULL;
    if (c->arena->size > c->stream->ceiling) {
        neap_json_fail_too_large(c->stream->err);
        return fail_on(c, line);
    }
    node->valueint = line;
    if (anchor)
        anchor->child = node;
    return node;
}

static bool compose_documents(composer *c)
{
    while (advance(c)) {
        if (c->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (c->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        neap_members_free(&c->anchor_index);
        c->anchors->child = NULL;
        cJSON *document = advance(c) ? compose(c) : NULL;
        if (!document)
            break;
        if (!cJSON_IsNull(document))
            neap_json_push(c->stream->documents, document);
    }
    return false;
}

int neap_yaml_compose(neap_yaml_stream *stream, const char *text, size_t length)
{
    cJSON anchors = {.type = cJSON_Object};
    composer c = {.stream = stream,
                  .arena = stream->arena,
                  .text = text,
                  .end = text + length,
                  .first_line = stream->line,
                  .anchors = &anchors,
                  .anchor_index = {.object = &anchors}};
    if (!yaml_parser_initialize(&c.parser))
        abort();
    yaml_parser_set_encoding(&c.parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&c.parser, (const unsigned char *)text, length);
    bool composed = compose_documents(&c);
    neap_members_free(&c.anchor_index);
    yaml_event_delete(&c.event);
    yaml_parser_delete(&c.parser);
    return composed ? NEAP_OK : NEAP_EINVALID;
}
