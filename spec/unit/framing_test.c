#include "texts.h"

#include "kube/http/framing.h"

static int print(void *arg, const cJSON *value, neap_error *err)
{
    (void)err;
    neap_json_print(arg, value, NEAP_JSON_COMPACT);
    return NEAP_OK;
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static void reads_a_list_in_pieces_of_any_size(void **unused)
{
    (void)unused;
    neap_arena arena = NEAP_ARENA_INIT;
    const char *text = quoted(&arena, "{'x':'\\'items\\':[', 'not items':[{}], 'y':{'items':[{'no':1}]},\n"
                                      " 'items' : [ {'a':'}]\\'\\\\'} ,\n{'items':[{'b':[]}]} ],"
                                      " 'metadata':{'resourceVersion':'7 7'}}\n");
    for (size_t size = 1; size <= strlen(text); size++) {
        neap_list_reader reader = {0};
        neap_buf seen = NEAP_BUF_INIT;
        const cJSON *metadata = NULL;
        for (size_t at = 0; at < strlen(text); at += size)
            assert_int_equal(
                neap_list_reader_feed(&reader, text + at, least(size, strlen(text) - at), print, &seen, NULL),
                NEAP_OK);
        assert_int_equal(neap_list_reader_finish(&metadata, &reader, &arena, NULL), NEAP_OK);
        assert_string_equal(neap_buf_finish(&seen, &arena),
                            quoted(&arena, "{'a':'}]\\'\\\\'}{'items':[{'b':[]}]}"));
        assert_true(neap_json_is(metadata, "/resourceVersion", "7 7"));
        neap_list_reader_reset(&reader);
    }
    neap_arena_release(&arena);
}

static void no_part_of_a_list_passes_for_a_whole_one(void **unused)
{
    (void)unused;
    neap_arena arena = NEAP_ARENA_INIT;
    const char *text = quoted(&arena, "{'metadata':{'resourceVersion':'7'},'items':[{'a':1},{'b':2}]}");
    for (size_t length = 0; length < strlen(text); length++) {
        neap_list_reader reader = {0};
        neap_buf seen = NEAP_BUF_INIT;
        const cJSON *metadata = NULL;
        assert_int_equal(neap_list_reader_feed(&reader, text, length, print, &seen, NULL), NEAP_OK);
        assert_true(neap_list_reader_finish(&metadata, &reader, &arena, NULL) < 0);
        neap_list_reader_reset(&reader);
        neap_buf_free(&seen);
    }
    neap_arena_release(&arena);
}

static void reads_events_in_pieces_of_any_size(void **unused)
{
    (void)unused;
    const char *text = "[1]\n\n[\"a\\nb\"]\r\n\r\n[3]\n[4]";
    for (size_t size = 1; size <= strlen(text); size++) {
        neap_event_reader reader = {0};
        neap_buf seen = NEAP_BUF_INIT;
        for (size_t at = 0; at < strlen(text); at += size)
            assert_int_equal(neap_event_reader_feed(&reader, text + at, least(size, strlen(text) - at), print,
                                                    &seen, NULL),
                             NEAP_OK);
        assert_string_equal(seen.data, "[1][\"a\\nb\"][3]");
        neap_event_reader_reset(&reader);
        neap_buf_free(&seen);
    }
}

static void refuses_an_endless_event(void **unused)
{
    (void)unused;
    static const char piece[1 << 20];
    neap_event_reader reader = {0};
    neap_error err;
    size_t pieces = 0;
    while (pieces < 64 && neap_event_reader_feed(&reader, piece, sizeof piece, print, NULL, &err) == NEAP_OK)
        pieces++;
    assert_int_equal(pieces, 32);
    assert_contains(err.message, "over 32 MiB");
    neap_event_reader_reset(&reader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_a_list_in_pieces_of_any_size),
        cmocka_unit_test(no_part_of_a_list_passes_for_a_whole_one),
        cmocka_unit_test(reads_events_in_pieces_of_any_size),
        cmocka_unit_test(refuses_an_endless_event),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
