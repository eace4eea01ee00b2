#include "trees.h"

#include <neap/yaml.h>

/* The documents as JSON, or the error. */
static const char *read_bytes(const char *text, size_t length)
{
    cJSON *documents = NULL;
    return neap_yaml_parse(&documents, text, length, "f", &arena, &err) < 0 ? err.message
                                                                            : compact(documents);
}

static const char *read_text(const char *text)
{
    return read_bytes(text, strlen(text));
}

static void assert_all(const char *const cases[][2], size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_string_equal(read_text(cases[i][0]), requoted(cases[i][1]));
}

static const char *printed(const cJSON *node)
{
    neap_buf out = NEAP_BUF_INIT;
    neap_yaml_print(&out, node);
    return neap_buf_finish(&out, &arena);
}

TEST(types_scalars)
{
    static const char *const cases[][2] = {
        {"[yes, N, On, oFF, ~, Null, 'yes', y Y]", "[[true,false,true,'oFF',null,null,'yes','y Y']]"},
        {"[0644, 0o644, 0x1F, 0b11, -0x1, 1_000, 08, +1]", "[[420,420,31,3,-1,1000,8,1]]"},
        {"[1e3, .5, 1., 1.10, 1e999, 1.2.3, 1:30, 2001-01-01, 0x, .]",
         "[[1000,0.5,1,1.1,'1e999','1.2.3','1:30','2001-01-01','0x','.']]"},
        {"[9223372036854775807, 18446744073709551615]", "[[9223372036854775807,18446744073709551615]]"},
        {"[!!str 1, !!int '2', !!float 3, ! 4, !x 5, !!binary YQBi]", "[['1',2,3,'4','5','a\\u0000b']]"},
        {"{on: 1, 0x10: 2, 1.10: 3, 'no': 4, 1e6: 5}", "[{'true':1,'16':2,'1.1':3,'no':4,'1e+06':5}]"},
    };
    assert_all(cases, NEAP_COUNT(cases));
}

TEST(resolves_aliases_and_merge_keys)
{
    static const char *const cases[][2] = {
        {"[&a {x: 1}, {<<: *a, x: 2}, {x: 2, <<: *a}, *a]", "[[{'x':1},{'x':2},{'x':1},{'x':1}]]"},
        {"<<: [{x: 1}, {x: 2, z: 3}]", "[{'x':1,'z':3}]"},
        {"[{<<: &a {x: 1}, x: 2}, *a]", "[[{'x':2},{'x':1}]]"},
        {"[&a 1, &a 2, *a, {&k key: 1}, {*k : 2, *a : 3}]", "[[1,2,2,{'key':1},{'key':2,'2':3}]]"},
        {"'<<': {x: <<}", "[{'<<':{'x':'<<'}}]"},
    };
    assert_all(cases, NEAP_COUNT(cases));
}

TEST(parts_documents)
{
    static const char *const cases[][2] = {
        {"", "[]"},
        {"# nothing\n---\n\n--- # more\na: 1\n---\nnull\n...\n---\nb: 2\n---", "[{'a':1},{'b':2}]"},
        {"{\"a\":1}{\"b\":2}\n\t{\"c\":\"\\ud83c\\udf0a\"}", "[{'a':1},{'b':2},{'c':'🌊'}]"},
        {"{\"a\":\"\\/\"}\n---\nb: 2\n---\n{c: 3} # flow", "[{'a':'/'},{'b':2},{'c':3}]"},
        {"%YAML 1.1\n---\na: 1\n", "[{'a':1}]"},
        {"a: |\n  no last newline", "[{'a':'no last newline\\n'}]"},
        {"\xEF\xBB\xBF"
         "a: |\r\n  x\r\n  z\r\n\xEF\xBB\xBF---\r\n\xEF\xBB\xBF{\"b\": 2}\r\n",
         "[{'a':'x\\nz\\n'},{'b':2}]"},
    };
    assert_all(cases, NEAP_COUNT(cases));
}

TEST(reads_utf16)
{
    assert_string_equal(read_bytes("\xFF\xFEk\0:\0 \0\x3C\xD8\x0A\xDF", 12), "[{\"k\":\"🌊\"}]");
    assert_string_equal(read_bytes("\xFE\xFF\0[\0\"\0\xE9\0\"\0]", 12), "[[\"é\"]]");
    assert_string_equal(read_bytes("\xFF\xFE\n\0\x3C\xD8", 6), "f:2: invalid UTF-16; save the file as UTF-8");
    assert_string_equal(read_bytes("k\0:\0", 4), "f:1: a NUL byte is not text; save the file as UTF-8");
}

TEST(gives_nodes_their_lines)
{
    const char *text = "a: 1\n---\n# comment\nb:\n  - x\n  - z\n---\n{\n\"c\":\n[\n1]}\n";
    cJSON *documents = NULL;
    assert_outcome(neap_yaml_parse(&documents, text, strlen(text), "f", &arena, &err), NULL);
    assert_int_equal(neap_json_at(documents, "/1")->valueint, 4);
    assert_int_equal(neap_json_at(documents, "/1/b")->valueint, 4);
    assert_int_equal(neap_json_at(documents, "/1/b/1")->valueint, 6);
    assert_int_equal(neap_json_at(documents, "/2/c")->valueint, 9);
    assert_int_equal(neap_json_at(documents, "/2/c/0")->valueint, 11);
}

TEST(names_the_line_and_the_cause)
{
    static const char *const cases[][2] = {
        {"a: 1\n---\nb:\n\tc: 1\n", "f:4: a tab cannot indent YAML; use spaces"},
        {"a: 1\n\tb: 2\n", "f:2: a tab cannot indent YAML; use spaces"},
        {"```yaml\na: 1\n```\n", "f:1: a Markdown fence is not YAML; remove the line"},
        {"// why\n{\n\"a\": 1}\n", "f:1: JSON has no comments, and those of YAML start with #"},
        {"a:\xC2\xA0x\nb: 2\n", "f:1: a no-break space (U+00A0) is not a space; type it again"},
        {"a: 1\nb: 2\na: 3\n", "f:3: duplicate key 'a'"},
        {"yes: 1\non: 2\n", "f:2: duplicate key 'true'"},
        {"a: 1\n<<: {a: 2}\na: 3\n", "f:3: duplicate key 'a'"},
        {"{\"a\": 1}\n{\"b\": 1,\n\"b\": 2}", "f:3: duplicate key 'b'"},
        {"{\"a\": 1\n\"b\": 2}", "f:2: expected ',' or '}'"},
        {"a: *secret\n", "f:1: an alias names no earlier anchor; a string that starts with * needs quotes"},
        {"a: &x 1\n---\nb: *x\n",
         "f:3: an alias names no earlier anchor; a string that starts with * needs quotes"},
        {"a: &x [*x]\n", "f:1: an alias is inside its own anchor"},
        {"a:\n  <<: 1\n", "f:2: the value of << must be a map or a list of maps"},
        {"a: {{ name }}\n",
         "f:1: a key cannot be a list or a map; a string that starts with {{ needs quotes"},
        {"~: 1\n", "f:1: a key cannot be null or empty; put it in quotes"},
        {"a: .inf\n", "f:1: .inf and .nan have no place in JSON; put a string in quotes"},
        {"a: !!int secret\n", "f:1: the value is not a valid !!int"},
        {"a: 1\nb: caf\xE9\n", "f:2: invalid UTF-8; save the file as UTF-8"},
        {"a: 1\nb: \x1B\n", "f:2: control characters are not allowed"},
        {"a: \"open\nb: 1\n",
         "f:3: found unexpected end of stream while scanning a quoted scalar from line 1"},
    };
    for (size_t i = 0; i < NEAP_COUNT(cases); i++)
        assert_string_equal(requoted(read_text(cases[i][0])), requoted(cases[i][1]));
}

TEST(refuses_alias_bombs)
{
    neap_buf text = NEAP_BUF_INIT;
    neap_buf_puts(&text, "a0: &a0 [x]\n");
    for (int i = 1; i < 60; i++)
        neap_buf_printf(&text, "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
    assert_non_null(
        strstr(read_text(neap_buf_finish(&text, &arena)), "aliases expand to more than the limit of 32 MiB"));
    assert_true(arena.size < (size_t)64 << 20);
    const char *wide = neap_arena_printf(&arena, "[&a %s%s]", repeated("x", 100000), repeated(", *a", 400));
    assert_string_equal(read_text(wide), "f:1: aliases expand to more than the limit of 32 MiB");
}

TEST(refuses_deep_nesting)
{
    const char *open = repeated("[", 150), *close = repeated("]", 150);
    const char *texts[] = {repeated("[", 100000), repeated("- ", 100000), repeated("{a: ", 100000),
                           neap_arena_printf(&arena, "[&a %s%s, %s*a%s]", open, close, open, close)};
    for (size_t i = 0; i < NEAP_COUNT(texts); i++)
        assert_string_equal(read_text(texts[i]), "f:1: nested more than 200 levels deep");
}

TEST(refuses_too_many_values)
{
    assert_string_equal(read_text(neap_arena_printf(&arena, "[%s0]", repeated("[],[],[],[],[],", 900000))),
                        "f:1: too many values: they take more than the limit of 256 MiB");
}

TEST(names_a_file_that_it_cannot_read)
{
    cJSON *documents = NULL;
    assert_outcome(neap_yaml_read_file(&documents, "no/such.yaml", &arena, &err),
                   "no/such.yaml: No such file or directory");
    assert_outcome(neap_yaml_read_file(&documents, "/dev/zero", &arena, &err),
                   "/dev/zero: larger than the limit of 64 MiB");
}

TEST(prints_in_the_layout_of_kubectl)
{
    cJSON *node =
        json("{'z':{'list':[{'a':1,'b':[]},['--flag',{}],'one\\ntwo\\n']},'on':'1e3','ip':'10.0.0.1',"
             "'at':'12:30','kept':'a\\n\\n','cut':'a\\n\\tb','odd':'a \\nb','none':null,'empty':''}");
    assert_string_equal(
        printed(node),
        requoted("z:\n  list:\n  - a: 1\n    b: []\n  - - --flag\n    - {}\n"
                 "  - |\n    one\n    two\n'on': '1e3'\nip: 10.0.0.1\nat: '12:30'\n"
                 "kept: |+\n  a\n\ncut: |-\n  a\n  \tb\nodd: 'a \\nb'\nnone: null\nempty: ''\n"));
}

TEST(prints_long_keys)
{
    cJSON *list = json("[{}]");
    neap_json_set(&arena, list->child, repeated("k", 2000), json("[{'a':1}]"));
    assert_string_equal(read_text(printed(list)), neap_arena_printf(&arena, "[%s]", compact(list)));
}

TEST(reads_back_whatever_it_prints)
{
    for (int round = 0; round < 10000; round++) {
        neap_arena_release(&arena);
        cJSON *tree = random_tree(round % 5);
        const char *text = printed(tree);
        if (!cJSON_IsNull(tree))
            assert_string_equal(read_text(neap_arena_printf(&arena, "%s---\n%s", text, text)),
                                neap_arena_printf(&arena, "[%s,%s]", compact(tree), compact(tree)));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(types_scalars),
        CASE(resolves_aliases_and_merge_keys),
        CASE(parts_documents),
        CASE(reads_utf16),
        CASE(gives_nodes_their_lines),
        CASE(names_the_line_and_the_cause),
        CASE(refuses_alias_bombs),
        CASE(refuses_deep_nesting),
        CASE(refuses_too_many_values),
        CASE(names_a_file_that_it_cannot_read),
        CASE(prints_in_the_layout_of_kubectl),
        CASE(prints_long_keys),
        CASE(reads_back_whatever_it_prints),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
