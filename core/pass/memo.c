#include "memo.h"

#include "plan/basis.h"

#include <neap/text.h>

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_MS = 300 * 1000,    /* then the policy runs again in any case */
    MOST_PLAN_BYTES = 16 << 20, /* of all parents; the plan that crosses it is the last one kept */
};

typedef struct neap_memo_round {
    struct neap_memo_round *next;
    neap_arena arena; /* holds the round itself, and all of it but the plan */
    neap_digest inputs;
    int64_t from_ms, until_ms;
    const char *parent_id;
    neap_read *reads;
    const char *questions; /* as JSON; NULL in the last round */

    bool repeated; /* the pass before had the same inputs, so the next may well have them too */
    const neap_plan *plan;
    neap_arena plan_arena, answer_arena;
    size_t *spent;
} round;

/* The inputs */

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

/* Answers arrive in any order, so their digests are summed. */
static void add_answers(neap_buf *inputs, const cJSON *answers)
{
    uint64_t sum[4] = {0}, digest[4];
    neap_buf text = NEAP_BUF_INIT;
    NEAP_JSON_EACH (answer, answers) {
        neap_buf_truncate(&text, 0);
        add_text(&text, answer->string);
        add_json(&text, answer);
        neap_sha256((uint8_t *)digest, text.data, text.length);
        for (size_t i = 0; i < NEAP_COUNT(sum); i++)
            sum[i] += digest[i];
    }
    neap_buf_free(&text);
    neap_buf_add(inputs, sum, sizeof sum);
}

static void add_objects(neap_buf *inputs, neap_objects objects)
{
    neap_buf_add(inputs, &objects.count, sizeof objects.count);
    for (size_t i = 0; i < objects.count; i++) {
        add_text(inputs, neap_object_uid(objects.items[i]));
        add_text(inputs, neap_object_version(objects.items[i]));
    }
}

static void add_source(neap_buf *inputs, const neap_source *source, const char *parent_id, neap_arena *arena)
{
    const void *parts[] = {source->kind, source->kind ? source->kind->schema : NULL, source->store};
    neap_buf_add(inputs, parts, sizeof parts);
    add_text(inputs, source->error ? source->error->message : NULL);
    if (source->store && source->role != NEAP_SOURCE_READ)
        add_objects(inputs, neap_store_children(source->store, parent_id, arena));
}

static void add_read(neap_buf *inputs, const neap_read *read, neap_arena *arena)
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
    add_json(inputs, pass->unavailable);
    add_answers(inputs, pass->answers);
}

/* What `known` would read, were it run for `pass`. */
static neap_digest inputs_of(const round *known, const neap_pass *pass, neap_arena *arena)
{
    neap_buf inputs = NEAP_BUF_INIT;
    add_pass(&inputs, pass);
    for (size_t i = 0; i < pass->view->count; i++)
        add_source(&inputs, &pass->view->sources[i], known->parent_id, arena);
    for (const neap_read *read = known->reads; read; read = read->next)
        add_read(&inputs, read, arena);
    neap_digest digest = neap_digest_of(inputs.data, inputs.length);
    neap_buf_free(&inputs);
    return digest;
}

/* The rounds */

static void drop_from(round **link)
{
    while (*link) {
        round *dropped = *link;
        *link = dropped->next;
        if (dropped->spent)
            *dropped->spent -= dropped->plan_arena.size + dropped->answer_arena.size;
        neap_arena_release(&dropped->plan_arena);
        neap_arena_release(&dropped->answer_arena);
        neap_arena_release(&dropped->arena);
    }
}

static void add_reads(round *made, const neap_read *reads)
{
    for (const neap_read *read = reads; read; read = read->next) {
        neap_read *copy = NEAP_NEW(&made->arena, neap_read, 1);
        *copy = (neap_read){read->source, neap_arena_strdup(&made->arena, read->ns),
                            neap_arena_strdup(&made->arena, read->name), NULL, made->reads};
        if (read->selector)
            neap_selector_parse(&copy->selector, neap_selector_text(read->selector), &made->arena, NULL);
        made->reads = copy;
    }
}

static round *new_round(const neap_plan *plan, const neap_pass *pass, neap_arena *arena)
{
    const neap_basis *basis = neap_plan_basis(plan);
    neap_arena own = NEAP_ARENA_INIT;
    round *made = NEAP_NEW(&own, round, 1);
    *made = (round){.arena = own, .from_ms = pass->now_ms, .until_ms = pass->now_ms + LONGEST_MS};
    if (basis->steady_until_ms < made->until_ms)
        made->until_ms = basis->steady_until_ms;
    made->parent_id = neap_arena_strdup(&made->arena, plan->parent_id);
    add_reads(made, plan->reads);
    add_reads(made, basis->glances);
    if (plan->code == NEAP_EASK)
        made->questions = neap_json_text(&made->arena, plan->effects.questions, NEAP_JSON_COMPACT);
    made->inputs = inputs_of(made, pass, arena);
    return made;
}

/* The pass that follows a raised fence always plans anew. */
static bool holds(const round *known, const neap_pass *pass, neap_arena *arena)
{
    return known && !pass->armed && known->from_ms <= pass->now_ms && pass->now_ms < known->until_ms &&
           neap_same(known->inputs.hex, inputs_of(known, pass, arena).hex);
}

static const neap_plan *recall(const round *known, const neap_pass *pass, neap_arena *arena)
{
    neap_plan *plan = NEAP_NEW(arena, neap_plan, 1);
    if (known->plan) {
        *plan = *known->plan;
    } else {
        plan->code = NEAP_EASK;
        if (neap_json_parse(&plan->effects.questions, known->questions, strlen(known->questions), arena, NULL) < 0)
            abort(); /* we wrote it: memory is corrupt */
    }
    plan->now_ms = pass->now_ms;
    return plan;
}

/* Only a parent that polls has passes for which nothing has changed. */
static bool may_recur(const neap_plan *plan)
{
    return !plan->missing_kinds && (plan->code == NEAP_EASK || plan->effects.requeue_ms >= 0);
}

const neap_plan *neap_memo_plan(neap_memo *memo, unsigned index, const neap_pass *pass, neap_arena *arena)
{
    round **link = &memo->first;
    memo->fresh = NULL;
    for (; *link && index > 0; index--)
        link = &(*link)->next;
    bool repeated = holds(*link, pass, arena);
    if (repeated && ((*link)->questions || (*link)->plan))
        return recall(*link, pass, arena);
    drop_from(link);
    const neap_plan *plan = neap_plan_build(pass, arena);
    if (index == 0 && may_recur(plan) && neap_plan_basis(plan)->steady_until_ms > pass->now_ms) {
        *link = new_round(plan, pass, arena);
        (*link)->repeated = repeated;
        memo->fresh = *link;
    }
    return plan;
}

/* Plans are large, and most real systems never answer twice alike. So only one is kept on the off chance. */
void neap_memo_settle(neap_memo *memo, const neap_plan *plan, neap_arena *plan_arena, neap_arena *answer_arena,
                      size_t *spent)
{
    if (!may_recur(plan))
        neap_memo_clear(memo);
    round *last = memo->fresh;
    if (!last || *spent >= (last->repeated ? MOST_PLAN_BYTES : 1))
        return;
    last->plan = plan;
    last->plan_arena = *plan_arena;
    last->answer_arena = *answer_arena;
    last->spent = spent;
    *spent += plan_arena->size + answer_arena->size;
    *plan_arena = *answer_arena = NEAP_ARENA_INIT;
}

void neap_memo_bind(neap_memo *memo, uint64_t binding)
{
    if (memo->binding != binding)
        neap_memo_clear(memo);
    memo->binding = binding;
}

void neap_memo_clear(neap_memo *memo)
{
    drop_from(&memo->first);
    memo->fresh = NULL;
}
