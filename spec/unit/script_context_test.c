#include "script_fixture.h"

static void describes_the_parent(void **state)
{
    fixture *f = *state;
    f->input.parent = json(f, "{'metadata':{'name':'a','namespace':'b','managedFields':[{}]},"
                              "'spec':{'big':9007199254740993,'gone':null,'list':[],'text':'a\\u0000b'}}");
    f->input.params = json(f, "{'tier':'gold'}");
    succeed(f, "ctx.memory = { ctx = { ctx.name, ctx.namespace, ctx.component, ctx.held, ctx:now(), "
               "#ctx.spec.text },"
               "spec = ctx.spec, metadata = ctx.parent.metadata, params = ctx.params }");
    assert_json(f, f->memory,
                "{'ctx':['a','b','main',false,1700000000,3],'metadata':{'name':'a','namespace':'b'},"
                "'params':{'tier':'gold'},'spec':{'big':9007199254740993,'list':[],'text':'a\\u0000b'}}");
}

static void starts_every_pass_afresh(void **state)
{
    fixture *f = *state;
    load(f,
         "count = (count or 0) + 1; string.seen = (string.seen or 0) + 1; ctx.memory = { n = count + "
         "string.seen }",
         NULL);
    for (int i = 0; i < 3; i++) {
        assert_int_equal(pass(f), NEAP_OK);
        assert_json(f, f->memory, "{'n':2}");
    }
}

static void reads_the_cache(void **state)
{
    fixture *f = *state;
    neap_store_put(f->stores[PODS],
                   json(f, "{'metadata':{'name':'b','namespace':'prod','labels':{'app':'x'}}}"));
    neap_store_put(f->stores[PODS], json(f, "{'metadata':{'name':'a','namespace':'prod'}}"));
    neap_store_put(f->stores[PODS],
                   json(f, "{'metadata':{'name':'c','namespace':'test','labels':{'app':'x'}}}"));
    neap_store_put(f->stores[NODES], json(f, "{'metadata':{'name':'n'}}"));
    succeed(f,
            "local function names(list) local s = '' for _, o in ipairs(list) do s = s .. o.metadata.name "
            "end return s end\n"
            "ctx.memory.seen = { names(ctx:list('v1/Pod')), names(ctx:list('v1/Pod', { namespace = '*', "
            "selector = { app = 'x' } })),"
            "names(ctx:list('v1/Pod', { selector = '!app' })), names(ctx:list('v1/Node')), "
            "names(ctx:children('v1/Pod')),"
            "names({ ctx:get('v1/Pod', 'c', 'test'), ctx:get('v1/Node', 'n'), ctx:get('v1/Pod', 'c') }) }");
    assert_json(f, f->memory, "{'seen':['ab','bc','a','n','abc','cn']}");
    assert_non_null(f->reader.reads);
}

static void lists_only_some_fields(void **state)
{
    fixture *f = *state;
    neap_store_put(f->stores[PODS],
                   json(f,
                        "{'metadata':{'name':'a','namespace':'prod','labels':{'a/b':'x','c':'y'}},"
                        "'spec':{'nodeName':'n','hostname':'h','containers':[{'name':'m','image':'i'}]}}"));
    succeed(f, "ctx.memory = ctx:list('v1/Pod', { fields = { '/spec/nodeName', '/spec/containers/0/name',"
               " '/status/phase', '/metadata/labels/a~1b' } })[1]");
    assert_json(
        f, f->memory,
        "{'apiVersion':'v1','kind':'Pod','metadata':{'name':'a','namespace':'prod','labels':{'a/b':'x'}},"
        "'spec':{'nodeName':'n','containers':[{'name':'m','image':'i'}]}}");
    succeed(f, "ctx.memory = ctx:list('v1/Pod', { fields = { '/metadata/labels' } })[1].metadata");
    assert_json(f, f->memory, "{'name':'a','namespace':'prod','labels':{'a/b':'x','c':'y'}}");
    raises(f, "ctx:list('v1/Pod', { fields = { 'spec' } })", "must be a JSON pointer");
}

static void explains_misuse(void **state)
{
    fixture *f = *state;
    raises(
        f, "\nctx:get('v1/Service', 'a')",
        "policy demo: component main: demo/policy.lua:2: ctx:get: the kind \"v1/Service\" is not declared");
    assert_contains(f->err.message, "\nstack traceback:\n  demo/policy.lua:2: in body\n  demo/policy.lua:4");
    raises(f, "ctx.get('v1/Pod', 'a')", "ctx:get: call it with a colon");
    raises(f, "ctx:get('v1/Pod')", "the name must be a string, not nil");
    raises(f, "ctx:list('v1/Pod', { selecter = 'a' })", "did you mean \"selector\"?");
    raises(f, "ctx:children('v1/Node')", "v1/Node is not in the policy's `owns`");
    raises(f, "ctx:condition({ type = 'A', status = true, reason = 'two words' })",
           "condition.reason must be one");
    raises(f, "for i = 1, 2000 do ctx:wait('x') end", "called over 1000 times");
    f->input.parent = json(f, "{'metadata':{'name':'a'}}");
    raises(f, "ctx:get('v1/Pod', 'a')", "a Pod needs a namespace");
}

static void collects_effects(void **state)
{
    fixture *f = *state;
    succeed(f,
            "ctx:wait('one') ctx:wait('two') ctx:requeue(30) ctx:requeue(0.25) ctx:requeue(5)\n"
            "ctx:log('n', 1, nil, { a = true }) print('plain')\n"
            "ctx:event({ reason = 'Moved', message = 'm' }) ctx:event({ reason = 'Moved', message = 'm' })\n"
            "for _, status in ipairs({ true, false }) do\n"
            "  ctx:condition({ type = 'Degraded', status = status, reason = 'R' })\n"
            "  ctx:condition({ type = 'Synced', status = status, reason = 'R', message = 'm' })\n"
            "end\n"
            "ctx:report({ { name = 'a', healthy = true } })");
    assert_json(f, f->output.waits, "['one','two']");
    assert_json(f, f->output.members, "[{'name':'a','healthy':true}]");
    assert_int_equal(f->effects.requeue_ms, 250);
    assert_json(f, f->effects.logs, "['n 1 nil {\\'a\\':true}','plain']");
    assert_json(f, f->effects.events, "[{'type':'Normal','reason':'Moved','message':'m'}]");
    assert_json(f, f->effects.conditions,
                "[{'type':'Degraded','status':'True','reason':'R','message':''},"
                "{'type':'Synced','status':'False','reason':'R','message':'m'}]");
}

static void refuses_past_pcall(void **state)
{
    fixture *f = *state;
    assert_int_equal(attempt(f, "pcall(ctx.refuse, ctx, 'spec.size is odd')"), NEAP_EREFUSED);
    assert_string_equal(f->err.message, "spec.size is odd");
}

static void keeps_memory_within_its_limit(void **state)
{
    fixture *f = *state;
    f->input.memory = json(f, "{'n':1}");
    succeed(f, "ctx.memory.n = ctx.memory.n + 1");
    assert_json(f, f->memory, "{'n':2}");
    succeed(f, "ctx.memory.n = nil");
    assert_null(f->memory);
    succeed(f, "ctx.memory.n = ('x'):rep(16384 - 8)");
    raises(f, "ctx.memory.n = ('x'):rep(16384 - 7)",
           "ctx.memory takes 16385 bytes as JSON, and may take 16384");
    succeed(f, "ctx.memory.members = { n = ('x'):rep(262144 - 8) }");
    raises(f, "ctx.memory.members = { n = ('x'):rep(262144 - 7) }",
           "ctx.memory.members takes 262145 bytes as JSON, and may take 262144");
}

static void draws_random_text_from_the_seed(void **state)
{
    fixture *f = *state;
    succeed(f, "ctx.memory = { a = ctx:random(40), b = ctx:random(40) }");
    const cJSON *first = f->memory;
    assert_int_equal(strlen(neap_json_str(first, "/a")), 40);
    assert_string_not_equal(neap_json_str(first, "/a"), neap_json_str(first, "/b"));
    assert_int_equal(pass(f), NEAP_OK);
    assert_true(neap_json_equal(f->memory, first));
    f->seed[31] = 1;
    assert_int_equal(pass(f), NEAP_OK);
    assert_false(neap_json_equal(f->memory, first));

    /* 2,000 of each are expected, give or take 44. Reducing a byte modulo 62 would give 2,420 of some. */
    succeed(
        f,
        "local counts, kinds = {}, 0\n"
        "for _ = 1, 31 do for c in ctx:random(4000):gmatch('.') do counts[c] = (counts[c] or 0) + 1 end end\n"
        "for c, n in pairs(counts) do kinds = kinds + 1; assert(c:match('%w') and n > 1800 and n < 2200, n) "
        "end\n"
        "assert(kinds == 62)");
}

static void masks_secrets(void **state)
{
    fixture *f = *state;
    neap_store_put(f->stores[SECRETS], json(f, "{'metadata':{'name':'s','namespace':'prod'},"
                                               "'data':{'password':'aHVudGVyMgo=','user':'c2hvcA=='}}"));
    const char *read =
        "local b64 = ctx:get('v1/Secret', 's').data.password local text = 'shop hunter2 ' .. b64 ";
    succeed(
        f,
        neap_arena_printf(
            &f->arena,
            "%s ctx:log(text) ctx:wait(text) ctx:event({ reason = 'R', message = text })"
            "ctx:condition({ type = 'T', status = true, reason = 'R', message = text })"
            "ctx:act({ key = 'k', reason = text, evict = 'a' }) ctx:report({ { name = 'a', note = text } })"
            "ctx:wait(('x'):rep(4092) .. 'hunter2')",
            read));
    const char *said[] = {
        neap_json_str(f->effects.logs, "/0"),           neap_json_str(f->output.waits, "/0"),
        neap_json_str(f->effects.events, "/0/message"), neap_json_str(f->effects.conditions, "/0/message"),
        neap_json_str(f->output.acts, "/0/reason"),     neap_json_str(f->output.members, "/0/note"),
    };
    for (size_t i = 0; i < NEAP_COUNT(said); i++)
        assert_string_equal(said[i], "shop *** ***");
    assert_string_equal(neap_json_str(f->output.waits, "/1") + 4090, "xx***");
    raises(f, neap_arena_printf(&f->arena, "%s error(text)", read), ": shop *** ***\n");
    assert_int_equal(attempt(f, neap_arena_printf(&f->arena, "%s ctx:refuse(text)", read)), NEAP_EREFUSED);
    assert_string_equal(f->err.message, "shop *** ***");
}

static void masks_secrets_that_it_did_not_read(void **state)
{
    fixture *f = *state;
    succeed(f, "ctx:log('hunter2', neap.base64.encode('hunter2'))\n"
               "return { { apiVersion = 'v1', kind = 'Secret', stringData = { a = 'hunter2' } } }");
    assert_json(f, f->effects.logs, "['*** ***']");
    assert_string_equal(neap_json_str(f->output.objects, "/0/stringData/a"), "hunter2");
    succeed(f, "local long = ('0123456789'):rep(300) ctx:log('a', long, 'abcdef abcde abcd abc', long:sub(1, "
               "2000))\n"
               "return { { apiVersion = 'v1', kind = 'Secret', stringData = { a = long, b = 'abcd', c = "
               "'abcdef' } } }");
    assert_json(f, f->effects.logs, "['a *** *** ***e *** abc ***']");
    raises(f, "error('made ' .. ctx:random(20))", "made ***\n");
    f->input.parent =
        json(f, "{'apiVersion':'v1','kind':'Secret','metadata':{'name':'a'},'data':{'a':'aHVudGVyMg=='}}");
    raises(f, "error('got ' .. neap.base64.decode(ctx.parent.data.a))", "got ***\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRIPT_TEST(describes_the_parent),
        SCRIPT_TEST(starts_every_pass_afresh),
        SCRIPT_TEST(reads_the_cache),
        SCRIPT_TEST(lists_only_some_fields),
        SCRIPT_TEST(explains_misuse),
        SCRIPT_TEST(collects_effects),
        SCRIPT_TEST(refuses_past_pcall),
        SCRIPT_TEST(keeps_memory_within_its_limit),
        SCRIPT_TEST(draws_random_text_from_the_seed),
        SCRIPT_TEST(masks_secrets),
        SCRIPT_TEST(masks_secrets_that_it_did_not_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
