#include "driver.h"

#include "kube/api/refusal.h"

#include <time.h>

neap_driver neap_driver_make(const neap_driver_host *host, void *arg, neap_arena *arena)
{
    return (neap_driver){host,
                         arg,
                         arena,
                         neap_json_object(arena),
                         neap_json_object(arena),
                         .heartbeats = neap_json_object(arena)};
}

static void add_answer(neap_driver *driver, const char *key, cJSON *answer)
{
    neap_json_add(driver->arena, driver->answers, key, answer);
    if (driver->memo && answer)
        neap_answers_add(&driver->sum, answer, neap_json_remove(driver->heartbeats, key));
}

void neap_driver_answer(neap_driver *driver, const char *key, const cJSON *answer)
{
    add_answer(driver, key, neap_json_copy(driver->arena, answer));
}

void neap_driver_fetched(neap_driver *driver, const char *key, const cJSON *object, const char *error)
{
    neap_arena *arena = driver->arena;
    cJSON *answer = neap_json_object(arena);
    neap_json_set(arena, answer, "object", neap_json_copy(arena, object));
    neap_json_set_str(arena, answer, "error", error);
    add_answer(driver, key, answer);
}

int neap_fetch_read(cJSON **out, const neap_reply *reply, const char *what, neap_arena *arena,
                    neap_error *err)
{
    *out = NULL;
    if (neap_reply_says_absent(reply))
        return NEAP_OK;
    if (neap_reply_check(reply, "get", what, err) < 0)
        return err->code;
    *out = neap_reply_parse(reply, arena);
    return *out ? NEAP_OK : neap_fail(err, NEAP_ERROR, "cannot get %s: the reply is not JSON", what);
}

static void ask(neap_driver *driver, const neap_view *view, const cJSON *question)
{
    const char *key = neap_arena_strdup(driver->arena, question->string);
    const cJSON *target = neap_json_get(question, "fetch");
    if (driver->host->asked)
        driver->host->asked(driver->arg, key, question);
    if (!target) {
        neap_json_add(driver->arena, driver->heartbeats, key,
                      neap_json_copy(driver->arena, neap_json_at(question, "/http/heartbeat")));
        driver->host->probe(driver->arg, key, question);
        return;
    }
    const neap_kind *kind = neap_kinds_find(view->kinds, neap_json_str(target, "/kind"));
    if (kind)
        driver->host->fetch(driver->arg, key, kind,
                            kind->namespaced ? neap_json_str(target, "/namespace") : NULL,
                            neap_json_str(target, "/name"));
    else
        neap_driver_fetched(driver, key, NULL, NULL); /* the cluster has no such kind */
}

static neap_round add_kinds(neap_driver *driver, const cJSON *ids)
{
    neap_round next = NEAP_ROUND_REPLAY;
    NEAP_JSON_EACH (id, ids) {
        const char *why = NULL;
        switch (driver->host->add_kind(driver->arg, id->valuestring, &why)) {
        case NEAP_KIND_ADDED:
            break;
        case NEAP_KIND_PENDING:
            next = NEAP_ROUND_PUT_OFF;
            break;
        case NEAP_KIND_UNAVAILABLE:
            neap_json_add(driver->arena, driver->unavailable, id->valuestring,
                          neap_json_string(driver->arena, why));
            break;
        }
    }
    return next;
}

static int64_t clock_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now); /* a round never waits, and this clock costs no system call */
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

bool neap_driver_exhausted(const neap_driver *driver)
{
    return driver->rounds > NEAP_MAX_ROUNDS;
}

neap_round neap_driver_round(const neap_plan **out, neap_driver *driver, neap_pass pass, neap_arena *arena)
{
    pass.answers = driver->answers;
    pass.unavailable = driver->unavailable;
    driver->rounds++;
    if (neap_driver_exhausted(driver))
        pass.fault = neap_arena_printf(
            arena, "it keeps asking new questions, after %d rounds; ask several at once with ctx:probe",
            NEAP_MAX_ROUNDS);

    int64_t start = clock_us();
    const neap_plan *plan = driver->memo
                                ? neap_memo_plan(driver->memo, driver->rounds - 1, &pass, driver->sum, arena)
                                : neap_plan_build(&pass, arena);
    driver->cpu_us += clock_us() - start;

    *out = NULL;
    if (plan->missing_kinds)
        return add_kinds(driver, plan->missing_kinds);
    if (plan->code == NEAP_EASK) {
        NEAP_JSON_EACH (question, plan->effects.questions)
            ask(driver, pass.view, question);
        return NEAP_ROUND_REPLAY;
    }
    *out = plan;
    return NEAP_ROUND_PLANNED;
}
