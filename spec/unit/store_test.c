#include "texts.h"

#include <neap/loop.h>
#include <neap/text.h>
#include <neap/view.h>

static neap_arena arena;
static neap_kinds *kinds;
static const neap_kind *config_map;
static neap_store *store, *second;

static int setup(void **unused)
{
    (void)unused;
    kinds = neap_kinds_new();
    config_map = neap_kinds_find(kinds, "v1/ConfigMap");
    store = neap_store_new(config_map);
    second = neap_store_new(config_map);
    return 0;
}

static int teardown(void **unused)
{
    (void)unused;
    neap_store_free(store);
    neap_store_free(second);
    neap_kinds_free(kinds);
    neap_arena_release(&arena);
    return 0;
}

static cJSON *json(const char *text)
{
    cJSON *tree = NULL;
    assert_int_equal(neap_json_parse(&tree, quoted(&arena, text), strlen(text), &arena, NULL), NEAP_OK);
    return tree;
}

static const neap_selector *selector(const char *text)
{
    const neap_selector *parsed = NULL;
    assert_int_equal(neap_selector_parse(&parsed, text, &arena, NULL), NEAP_OK);
    return parsed;
}

static const neap_object *put(neap_store *into, const char *ns, const char *name, int version,
                              const char *labels)
{
    return neap_store_put(
        into, json(neap_arena_printf(
                  &arena, "{'metadata':{'namespace':'%s','name':'%s','resourceVersion':'%d','labels':{%s}}}",
                  ns, name, version, labels)));
}

static const char *names(neap_objects objects)
{
    neap_buf out = NEAP_BUF_INIT;
    for (size_t i = 0; i < objects.count; i++)
        neap_buf_printf(&out, "%s/%s ", neap_object_namespace(objects.items[i]),
                        neap_object_name(objects.items[i]));
    return neap_buf_finish(&out, &arena);
}

static void keeps_only_our_managed_fields(void **unused)
{
    (void)unused;
    const char *text =
        "{'metadata':{'name':'a','uid':'u','deletionTimestamp':'now','managedFields':[{'manager':'kubectl','"
        "fieldsV1':{}},"
        "{'manager':'neap/"
        "web','operation':'Apply','time':'t','fieldsV1':{'f:n':{}}}]},'n':9007199254740993,'s':'\\u0000'}";
    cJSON *given = json(text);
    const neap_object *object = neap_store_put(store, given);
    assert_true(neap_json_equal(given, json(text)));
    assert_true(neap_json_equal(
        neap_object_parse(object, &arena),
        json("{'apiVersion':'v1','kind':'ConfigMap','metadata':{'name':'a','uid':'u','deletionTimestamp':'"
             "now','managedFields':["
             "{'manager':'neap/"
             "web','operation':'Apply','fieldsV1':{'f:n':{}}}]},'n':9007199254740993,'s':'\\u0000'}")));
    assert_ptr_equal(neap_store_get(store, NULL, "a"), object);
    assert_string_equal(neap_object_uid(object), "u");
    assert_string_equal(neap_object_version(object), "");
    assert_string_equal(neap_object_parent(object), "");
    assert_true(neap_object_deleting(object));
}

static void tells_no_managers_from_only_others(void **unused)
{
    (void)unused;
    const neap_object *others =
        neap_store_put(store, json("{'metadata':{'name':'b','managedFields':[{'manager':'neap'}]}}"));
    assert_true(neap_json_equal(neap_json_at(neap_object_parse(others, &arena), "/metadata/managedFields"),
                                json("[]")));
    assert_null(
        neap_json_at(neap_object_parse(put(store, "n", "a", 1, ""), &arena), "/metadata/managedFields"));
}

static void objects_survive_the_growth_of_the_dictionary(void **unused)
{
    (void)unused;
    enum {
        COUNT = 600
    };
    const char *values[COUNT];
    neap_loop *loop = neap_loop_new_virtual(0, 7);
    for (size_t i = 0; i < COUNT; i++) {
        neap_buf value = NEAP_BUF_INIT;
        uint8_t noise[9000];
        size_t length = i == 300 ? sizeof noise : i * 7 % 900;
        neap_loop_random(loop, noise, length);
        neap_base64_encode(&value, noise, length);
        values[i] = neap_buf_finish(&value, &arena);
        neap_store_put(store,
                       json(neap_arena_printf(&arena, "{'metadata':{'name':'%zu'},'v':'%s'}", i, values[i])));
    }
    for (size_t i = 0; i < COUNT; i++) {
        const neap_object *object = neap_store_get(store, "", neap_arena_printf(&arena, "%zu", i));
        assert_string_equal(neap_json_str(neap_object_parse(object, &arena), "/v"), values[i]);
    }
    neap_loop_free(loop);
}

static void selects_in_order(void **unused)
{
    (void)unused;
    put(store, "n-2", "a", 1, "'app':'x'");
    put(store, "n", "z", 1, "'app':'x','canary':''");
    put(store, "n", "b", 1, "");
    assert_string_equal(names(neap_store_select(store, NULL, NULL, &arena)), "n/b n/z n-2/a ");
    assert_string_equal(names(neap_store_select(store, "n", NULL, &arena)), "n/b n/z ");
    assert_string_equal(names(neap_store_select(store, "", selector("app=x,!canary"), &arena)), "n-2/a ");
    assert_string_equal(names(neap_store_select(store, "m", NULL, &arena)), "");
}

static void matches_among_many_labels(void **unused)
{
    (void)unused;
    const char *labels = "'first':'1'";
    for (int i = 0; i < 60; i++)
        labels = neap_arena_printf(&arena, "%s,'k%d':'v%d'", labels, i, i);
    assert_true(neap_object_matches(put(store, "n", "a", 1, labels), selector("first=1,k59=v59")));
    assert_false(neap_object_matches(put(store, "n", "a", 1, labels), selector("k59=v58")));
}

static void assert_selects_as_a_scan_does(const char *ns, const char *text)
{
    neap_objects all = neap_store_select(store, ns, NULL, &arena);
    size_t kept = 0;
    for (size_t i = 0; i < all.count; i++)
        if (neap_object_matches(all.items[i], selector(text)))
            all.items[kept++] = all.items[i];
    all.count = kept;
    assert_string_equal(names(neap_store_select(store, ns, selector(text), &arena)), names(all));
}

/* With more labels than there may be indexes. */
static void label_indexes_follow_changes(void **unused)
{
    (void)unused;
    for (int i = 0; i < 1500; i++) {
        const char *ns = i % 3 ? "a" : "b", *name = neap_arena_printf(&arena, "n%d", i * 37 % 211);
        const char *labels =
            neap_arena_printf(&arena, "'app':'v%d','k%d':'%s'", i % 7, i % 23, i % 2 ? "x" : "");
        if (i % 11)
            put(store, ns, name, i, i % 13 ? labels : "");
        else
            neap_store_remove(store, ns, name);
        if (i % 5)
            continue;
        assert_selects_as_a_scan_does("a", neap_arena_printf(&arena, "app=v%d,k1!=x", i % 7));
        assert_selects_as_a_scan_does(NULL, neap_arena_printf(&arena, "k%d=", i % 23));
        assert_selects_as_a_scan_does("", neap_arena_printf(&arena, "k%d=x,app=v1", i % 23));
    }
    assert_true(neap_store_select(store, "a", selector("app=v1"), &arena).count > 10);
}

static void the_parent_index_follows_changes(void **unused)
{
    (void)unused;
    put(store, "n", "b", 1, "'neap.dev/parent':'p'");
    put(store, "n", "a", 1, "'neap.dev/parent':'p'");
    put(store, "m", "c", 1, "'neap.dev/parent':'p'");
    put(store, "n", "d", 1, "'neap.dev/parent':'pp'");
    assert_string_equal(names(neap_store_children(store, "p", &arena)), "m/c n/a n/b ");
    put(store, "n", "a", 2, "'neap.dev/parent':'pp'");
    put(store, "n", "b", 2, "");
    put(store, "n", "d", 2, "'neap.dev/parent':'pp'");
    neap_store_remove(store, "m", "c");
    neap_store_remove(store, "m", "c");
    assert_string_equal(names(neap_store_children(store, "p", &arena)), "");
    assert_string_equal(names(neap_store_children(store, "", &arena)), "");
    assert_string_equal(names(neap_store_children(store, "pp", &arena)), "n/a n/d ");
    assert_int_equal(neap_store_count(store), 3);
}

static void orders_versions_as_numbers(void **unused)
{
    (void)unused;
    assert_true(neap_version_at_least("100000000000000000000000", "99"));
    assert_true(neap_version_at_least("x", "x"));
    assert_false(neap_version_at_least("99", "100"));
    assert_false(neap_version_at_least("007", "6"));
    assert_false(neap_version_at_least("xy", "1"));
    assert_false(neap_version_at_least("", "1"));
}

/* The view */

static neap_reader reader_of(neap_source *sources, size_t count)
{
    neap_view *view = NEAP_NEW(&arena, neap_view, 1);
    *view = (neap_view){kinds, sources, count};
    return (neap_reader){view, &arena};
}

static const char *list(neap_reader *reader, const char *ns)
{
    cJSON *objects = NULL;
    neap_error err;
    if (neap_reader_list(&objects, reader, config_map, ns, NULL, &err) < 0)
        return neap_arena_strdup(&arena, err.message);
    neap_buf out = NEAP_BUF_INIT;
    NEAP_JSON_EACH (object, objects)
        neap_buf_printf(&out, "%s@%s ", neap_json_str(object, "/metadata/name"),
                        neap_json_str(object, "/metadata/resourceVersion"));
    return neap_buf_finish(&out, &arena);
}

static void a_covering_source_is_read_alone(void **unused)
{
    (void)unused;
    neap_source sources[] = {{NEAP_SOURCE_OWNED, config_map, .store = store},
                             {NEAP_SOURCE_READ, config_map, "n", .store = second}};
    neap_reader reader = reader_of(sources, 2);
    put(store, "m", "child", 1, "");
    put(second, "n", "a", 1, "");
    assert_string_equal(list(&reader, "n"), "a@1 ");
    assert_string_equal(list(&reader, "n"), "a@1 ");
    assert_ptr_equal(reader.reads->source, &sources[1]);
    assert_null(reader.reads->next);
    assert_string_equal(list(&reader, "m"), "child@1 ");
    assert_string_equal(list(&reader, NULL), "child@1 a@1 ");
}

static void a_narrowed_source_is_joined_with_our_children(void **unused)
{
    (void)unused;
    neap_source sources[] = {{NEAP_SOURCE_OWNED, config_map, .store = store},
                             {NEAP_SOURCE_READ, config_map, "n", selector("x"), second}};
    neap_reader reader = reader_of(sources, 2);
    put(store, "n", "both", 10, "'x':''");
    put(store, "n", "child", 1, "");
    put(second, "n", "a", 1, "'x':''");
    put(second, "n", "both", 9, "'x':''");
    put(second, "n", "unselected", 1, "");
    put(second, "m", "elsewhere", 1, "'x':''");
    assert_string_equal(list(&reader, NULL), "a@1 both@10 child@1 ");
    put(second, "n", "both", 11, "'x':''");
    assert_string_equal(list(&reader, NULL), "a@1 both@11 child@1 ");

    cJSON *object = NULL;
    reader.reads = NULL;
    assert_int_equal(neap_reader_get(&object, &reader, config_map, "n", "unselected", NULL), NEAP_OK);
    assert_null(object);
    assert_string_equal(reader.reads->name, "unselected");
    assert_ptr_not_equal(reader.reads->source, reader.reads->next->source);
}

static void refuses_what_no_source_could_hold(void **unused)
{
    (void)unused;
    neap_reader reader = reader_of(&(neap_source){NEAP_SOURCE_READ, config_map, "n", .store = store}, 1);
    assert_contains(list(&reader, "m"), "watched in the namespace \"n\", not in \"m\"");
    reader = reader_of(&(neap_source){NEAP_SOURCE_READ, config_map}, 1);
    assert_contains(list(&reader, "m"), "ctx:fetch");
    reader = reader_of(&(neap_source){NEAP_SOURCE_FORMER, config_map, .store = store}, 1);
    assert_contains(list(&reader, "m"), "not declared");
    const neap_kind *kind = NULL;
    assert_true(neap_view_kind(&kind, reader.view, "v1/ConfigMap", NULL) < 0);
}

static void suggests_the_declared_kind(void **unused)
{
    (void)unused;
    neap_reader reader = reader_of(&(neap_source){NEAP_SOURCE_OWNED, config_map, .store = store}, 1);
    const neap_kind *kind = NULL;
    neap_error err;
    neap_view_kind(&kind, reader.view, "ConfigMap", &err);
    assert_contains(err.message, "did you mean \"v1/ConfigMap\"?");
    neap_view_kind(&kind, reader.view, "v1/Configmap", &err);
    assert_contains(err.message, "did you mean \"v1/ConfigMap\"?");
    neap_view_kind(&kind, reader.view, "v1/Secret", &err);
    assert_contains(err.message, "add it to `owns` or `reads`");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(keeps_only_our_managed_fields),
        TEST(tells_no_managers_from_only_others),
        TEST(objects_survive_the_growth_of_the_dictionary),
        TEST(selects_in_order),
        TEST(matches_among_many_labels),
        TEST(label_indexes_follow_changes),
        TEST(the_parent_index_follows_changes),
        TEST(orders_versions_as_numbers),
        TEST(a_covering_source_is_read_alone),
        TEST(a_narrowed_source_is_joined_with_our_children),
        TEST(refuses_what_no_source_could_hold),
        TEST(suggests_the_declared_kind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
