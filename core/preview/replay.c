#include "replay.h"

#include <neap/format.h>
#include <neap/text.h>

#include <string.h>

enum {
    MIN_HASH_DIGITS = 8,
    MIN_DERIVED = 6, /* a shorter text would be replaced in too many other places */
};

/* Moves `*text` to the next run of hex digits that may be a hash, and gives its length, or 0 at the end. */
static size_t next_hash(const char **text)
{
    static const char digits[] = "0123456789abcdef";
    for (;;) {
        *text += strcspn(*text, digits);
        size_t length = strspn(*text, digits);
        if (length == 0 || length >= MIN_HASH_DIGITS)
            return length;
        *text += length;
    }
}

/* A hash that is part of a name here may stand alone elsewhere. */
static bool learn_hashes(neap_masker *masker, const char *real, const char *replayed, neap_arena *arena)
{
    bool learnt = false;
    for (;;) {
        size_t length = next_hash(&real);
        if (length == 0 || next_hash(&replayed) != length)
            return learnt;
        if (memcmp(real, replayed, length) != 0)
            learnt |= neap_mask_map(masker, neap_arena_strndup(arena, real, length),
                                    neap_arena_strndup(arena, replayed, length));
        real += length;
        replayed += length;
    }
}

static bool learn_text(neap_masker *masker, const char *real, const char *replayed, neap_arena *arena)
{
    if (neap_same(neap_mask_text(masker, real), replayed))
        return false;
    bool learnt = learn_hashes(masker, real, replayed, arena);
    if (strlen(real) >= MIN_DERIVED && !neap_same(neap_mask_text(masker, real), replayed))
        learnt |= neap_mask_map(masker, real, replayed);
    return learnt;
}

static bool learn_value(neap_masker *masker, const cJSON *real, const cJSON *replayed, neap_arena *arena)
{
    if (cJSON_IsString(real) && cJSON_IsString(replayed))
        return learn_text(masker, real->valuestring, replayed->valuestring, arena);
    bool learnt = false;
    if (cJSON_IsObject(real)) {
        const cJSON *hint = NULL;
        NEAP_JSON_EACH (field, real)
            if (!neap_is_secret(real) || !neap_same(field->string, "data"))
                learnt |=
                    learn_value(masker, field, neap_json_get_near(replayed, field->string, &hint), arena);
    } else if (cJSON_IsArray(real) && neap_json_count(real) == neap_json_count(replayed)) {
        const cJSON *other = neap_json_first(replayed);
        for (const cJSON *item = real->child; item && other; item = item->next, other = other->next)
            learnt |= learn_value(masker, item, other, arena);
    }
    return learnt;
}

static bool has_step_on(const neap_plan *plan, const neap_step *like)
{
    for (const neap_step *step = plan->steps; step; step = step->next)
        if (step->kind == like->kind && neap_same(step->name, like->name) && neap_same(step->ns, like->ns))
            return true;
    return false;
}

static const char *applied_hash(const cJSON *object)
{
    return neap_json_str(
        neap_json_get(neap_json_at(object, "/metadata/annotations"), NEAP_ANNOTATION_APPLIED), "");
}

/* A child that is in sync carries the hash of what is wanted, which a replay's needless update gives. */
static bool learn_applied(neap_masker *masker, const neap_plan *real, const neap_plan *replayed)
{
    bool learnt = false;
    for (const neap_step *step = replayed->steps; step; step = step->next) {
        const char *stored = applied_hash(step->live), *wanted = applied_hash(step->body);
        if (stored && wanted && !neap_same(stored, wanted) && !has_step_on(real, step))
            learnt |= neap_mask_map(masker, stored, wanted);
    }
    return learnt;
}

static bool learn_child(neap_masker *masker, const cJSON *real, const cJSON *replayed, neap_arena *arena)
{
    if (neap_json_equal(real, replayed))
        return false;
    bool learnt = neap_mask_map(masker, neap_digest_json(real).hex, neap_digest_json(replayed).hex);
    return learn_value(masker, real, replayed, arena) || learnt;
}

bool preview_replay_learn(neap_masker *masker, const preview_job *real, const preview_job *replayed,
                          neap_arena *arena)
{
    if (!real->plan || !replayed || !replayed->plan)
        return false;
    neap_index by_name = {0};
    NEAP_JSON_EACH (object, replayed->plan->desired)
        neap_index_put(&by_name, preview_object_label(arena, object), object, arena);

    bool learnt = false,
         aligned = neap_json_count(real->plan->desired) == neap_json_count(replayed->plan->desired);
    const cJSON *beside = aligned ? neap_json_first(replayed->plan->desired) : NULL;
    NEAP_JSON_EACH (object, real->plan->desired) {
        const cJSON *other = neap_index_get(&by_name, preview_object_label(arena, object));
        if (!other && neap_json_is(beside, "/kind", neap_json_str(object, "/kind")))
            other = beside; /* its name is derived too */
        learnt |= other && learn_child(masker, object, other, arena);
        beside = beside ? beside->next : NULL;
    }
    /* That is for hashes that leave fields out, and is right only once all that goes into them is. */
    return learnt || learn_applied(masker, real->plan, replayed->plan);
}

/* What a plan decides, each as a phrase, in order. */
static cJSON *decisions_of(const preview_job *job, neap_arena *arena)
{
    cJSON *decisions = neap_json_array(arena);
    if (!job || !job->plan) {
        neap_json_push(decisions, neap_json_string(arena, job ? "a failed pass" : "no pass"));
        return decisions;
    }
    for (const neap_step *step = job->plan->steps; step; step = step->next) {
        const char *text = neap_arena_printf(arena, "the %sstep \"%s %s %s%s%s\"", step->held ? "held " : "",
                                             neap_verb_name(step->verb), step->kind->name, step->ns,
                                             *step->ns ? "/" : "", step->name);
        neap_json_push(decisions, neap_json_string(arena, text));
    }
    for (size_t i = 0; i < job->plan->component_count; i++) {
        const neap_component_state *component = &job->plan->components[i];
        if (!component->ready && !job->plan->steps)
            neap_json_push(decisions, neap_json_string(
                                          arena, neap_arena_printf(arena, "a wait in %s", component->name)));
        NEAP_JSON_EACH (member, component->members)
            if (cJSON_IsFalse(neap_json_get(member, "current")))
                neap_json_push(decisions,
                               neap_json_string(arena, neap_arena_printf(arena, "%s as outdated",
                                                                         neap_json_str(member, "/name"))));
    }
    return decisions;
}

static void add_missing(cJSON *doubts, const char *start, const cJSON *these, const cJSON *those,
                        neap_arena *arena)
{
    NEAP_JSON_EACH (decision, these)
        if (!neap_json_contains(those, decision->valuestring))
            neap_json_push(doubts, neap_json_string(arena, neap_arena_printf(arena, "%s %s", start,
                                                                             decision->valuestring)));
}

void preview_replay_judge(cJSON *doubts, const preview_job *real, const preview_job *replayed,
                          neap_arena *arena)
{
    const cJSON *right = decisions_of(real, arena), *given = decisions_of(replayed, arena);
    if (neap_json_equal(right, given))
        return;
    const char *parent = preview_object_label(arena, real->parent.object);
    size_t before = neap_json_count(doubts);
    add_missing(doubts, neap_arena_printf(arena, "%s: only the live plan has", parent), right, given, arena);
    add_missing(doubts, neap_arena_printf(arena, "%s: only a replay has", parent), given, right, arena);
    if (neap_json_count(doubts) == before)
        neap_json_push(doubts, neap_json_string(
                                   arena, neap_arena_printf(
                                              arena, "%s: a replay has the steps in another order", parent)));
}
