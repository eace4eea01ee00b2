#include "search.h"

#include "story.h"
#include "workers.h"

#include <neap/text.h>

#define AUTHOR "<neap>/lib/neap/explore/init.lua"

typedef struct searcher {
    sim_teller teller;
    const sim_search *search;
    sim_telling *begun; /* each worker finishes a copy */
    bool *edited;       /* shared with the workers */
    neap_arena *arena;
} searcher;

/* SplitMix64's finisher, so that neighbouring seeds share no story. */
static uint64_t scramble(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

/*
 * The high half is random. The low half, which chooses the outline, moves on by the golden ratio: any run of
 * stories then covers its range evenly, and leaves out no outline by bad luck.
 */
static uint64_t seed_of(const searcher *self, size_t index)
{
    uint64_t first = self->search->seed * 0xd1342543de82ef95U, stride = (index + 1) * 0x9e3779b97f4a7c15U;
    return scramble(first + stride) << 32 | (scramble(first) + stride) >> 32;
}

/* An error counts as a failure: the parent process meets it again, and reports it. */
static bool passes(void *arg, size_t index)
{
    const searcher *self = arg;
    neap_error err = NEAP_ERROR_INIT;
    sim_story story;
    bool passed =
        sim_story_finish(&story, self->begun, seed_of(self, index), NULL, &err) == NEAP_OK && !story.check;
    if (story.edited)
        *self->edited = true;
    return passed;
}

static int find_failure(size_t *first, searcher *self, neap_error *err)
{
    sim_tasks tasks = {self->search->stories, passes, self, self->teller.simulation->progress};
    if (sim_story_begin(&self->begun, &self->teller, self->arena, err) < 0)
        return err->code;
    int rc = sim_workers_run(first, &tasks, err);
    sim_story_abandon(self->begun);
    return rc;
}

static int tell(sim_story *out, const searcher *self, uint64_t seed, const cJSON *moves, neap_arena *arena,
                neap_error *err)
{
    sim_telling *begun = NULL;
    if (sim_story_begin(&begun, &self->teller, arena, err) < 0)
        return err->code;
    return sim_story_finish(out, begun, seed, moves, err);
}

/* Takes the story without one of its moves, if that fails the same check. */
static bool drop_move(const searcher *self, sim_story *story, size_t index)
{
    neap_arena arena = NEAP_ARENA_INIT;
    neap_error err = NEAP_ERROR_INIT;
    cJSON *moves = neap_json_copy(&arena, story->moves);
    neap_json_detach(moves, neap_json_at(moves, neap_arena_printf(&arena, "/%zu", index)));
    sim_story shorter = {0};
    bool alike = tell(&shorter, self, story->seed, moves, &arena, &err) == NEAP_OK &&
                 neap_same(shorter.check, story->check);
    if (alike) {
        story->moves = neap_json_copy(self->arena, shorter.moves);
        story->steps = neap_json_copy(self->arena, shorter.steps);
    }
    neap_arena_release(&arena);
    return alike;
}

static void shrink(const searcher *self, sim_story *story)
{
    for (bool shrunk = true; shrunk;) {
        shrunk = false;
        for (size_t index = 0; index < neap_json_count(story->moves);) {
            bool dropped = drop_move(self, story, index);
            shrunk |= dropped && index > 0;
            index += !dropped;
        }
    }
}

static void add_gaps(const searcher *self, cJSON *exploration)
{
    neap_arena *arena = self->arena;
    const neap_simulation *simulation = self->teller.simulation;
    cJSON *gaps = neap_json_set(arena, exploration, "unchecked", neap_json_array(arena));
    for (size_t i = 0; i < simulation->policy_count; i++) {
        const neap_module *model = simulation->models[i];
        if (model && neap_module_has(model, "outcome"))
            continue;
        const char *gap = neap_arena_printf(arena, "whether data or service is lost: %s %s",
                                            model ? "there is no `outcome` in the model.lua of policy"
                                                  : "there is no model.lua for policy",
                                            simulation->policies[i]->name);
        neap_json_push(gaps, neap_json_string(arena, gap));
    }
    if (!*self->edited)
        neap_json_push(gaps,
                       neap_json_string(arena, "changes to the spec: no story found an edit that the schema "
                                               "and the policy accept"));
}

static int report_failure(cJSON **report, cJSON *exploration, const searcher *self, size_t index,
                          neap_error *err)
{
    sim_story story = {0};
    if (tell(&story, self, seed_of(self, index), NULL, self->arena, err) < 0)
        return neap_wrap(err, "in story %zu", index + 1);
    if (!story.check)
        return neap_fail(err, NEAP_ERROR,
                         "story %zu failed once and then passed: did a script run out of time?", index + 1);
    shrink(self, &story);
    neap_json_set_str(self->arena, exploration, "check", story.check);
    neap_json_set(self->arena, exploration, "steps", story.steps);
    return sim_story_replay(report, &self->teller, &story, self->arena, err);
}

static int explore(cJSON **report, searcher *self, neap_error *err)
{
    const neap_simulation *simulation = self->teller.simulation;
    cJSON *exploration = neap_json_object(self->arena);
    size_t first = 0;
    if (neap_simulate(report, simulation, self->arena, err) < 0)
        return err->code;
    bool begins = neap_json_true(*report, "/ok");
    if (begins && find_failure(&first, self, err) < 0)
        return err->code;
    bool failed = begins && first < self->search->stories;
    neap_json_set_int(self->arena, exploration, "stories", (int64_t)(first + failed));
    if (failed && report_failure(report, exploration, self, first, err) < 0)
        return err->code;
    if (begins && !failed) {
        sim_reach_report(self->teller.reach, exploration, self->arena);
        add_gaps(self, exploration);
    }
    neap_json_set(self->arena, *report, "exploration", exploration);
    return NEAP_OK;
}

int sim_search_run(cJSON **report, const neap_simulation *simulation, const sim_search *search,
                   neap_arena *arena, neap_error *err)
{
    neap_module *author = NULL;
    sim_reach reach = {0};
    searcher self = {
        {simulation, NULL, &reach, search->faults}, search, NULL, sim_shared_new(sizeof(bool), err), arena};
    if (!self.edited)
        return NEAP_ERROR;
    int rc = neap_module_load(&author, simulation->policies[0], AUTHOR, err);
    self.teller.author = author;
    if (rc == NEAP_OK)
        rc = sim_reach_open(&reach, simulation, author, arena, err);
    if (rc == NEAP_OK)
        rc = explore(report, &self, err);
    sim_reach_close(&reach);
    neap_module_free(author);
    sim_shared_free(self.edited, sizeof(bool));
    return rc;
}
