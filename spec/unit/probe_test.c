#include "client_fixture.h"

#define POD "'namespace':'n','pod':'p'"

static void take(void *arg, const cJSON *answer)
{
    *(const char **)arg = neap_json_text(&arena, answer, NEAP_JSON_COMPACT);
}

/* "%d" in `fields` is the server's port. */
static const char **probe(const char *type, const char *fields)
{
    const char **answer = NEAP_NEW(&arena, const char *, 1);
    const char *text = quoted(&arena, neap_arena_printf(&arena, "{'%s':{%s}}", type,
                                                        neap_arena_printf(&arena, fields, server.port)));
    cJSON *parsed = NULL;
    assert_int_equal(neap_json_parse(&parsed, text, strlen(text), &arena, NULL), NEAP_OK);
    neap_transport_probe(client, parsed, take, (void *)answer);
    assert_null(*answer);
    return answer;
}

static void expect(const char **answer, const char *part)
{
    await(loop, *answer);
    assert_contains(*answer, quoted(&arena, part));
}

static void goes_through_the_proxy_from_outside(void **unused)
{
    (void)unused;
    const char **answer =
        probe("http", POD ",'ip':'127.0.0.1','port':%d,'method':'POST','path':'/a b#c?d=%%41&e=%%'");
    assert_contains(
        request(0)->text,
        neap_arena_printf(&arena,
                          "POST /base/api/v1/namespaces/n/pods/http:p:%d/proxy/a%%20b%%23c?d=%%41&e=%%25 ",
                          server.port));
    assert_contains(request(0)->text, "Content-Length: 0\r\n");
    assert_null(strstr(request(0)->text, "Content-Type"));
    exchange_reply(request(0), 503, "", "{\"role\":\"replica\"}");
    expect(answer, "{'status':503,'body':");
}

static void the_proxys_own_failure_is_an_error(void **unused)
{
    (void)unused;
    const char **answer = probe("http", POD ",'port':80");
    exchange_reply(
        request(0), 503, "",
        quoted(&arena,
               "{'kind':'Status','apiVersion':'v1','status':'Failure','message':'refused','code':503}"));
    expect(answer,
           "{'error':'Pod n/p: cannot proxy to port 80: refused (503 Service Unavailable)','kind':'failed'}");
}

static void goes_straight_to_the_pod_from_inside_without_the_token(void **unused)
{
    (void)unused;
    ((neap_client *)client)->config.in_cluster = true;
    const char **answer = probe("http", POD ",'ip':'127.0.0.1','port':%d,'method':'put','body':'b','headers':"
                                            "{'Authorization':'Basic x','Empty':''}");
    assert_contains(request(0)->text, "PUT / HTTP/1.1\r\n");
    assert_contains(request(0)->text, "Authorization: Basic x\r\nEmpty:\r\n");
    assert_null(strstr(request(0)->text, "API-TOKEN"));
    exchange_reply(request(0), 200, "", "yes");
    expect(answer, "{'status':200,'body':'yes'}");
}

static void refuses_what_would_leave_its_place(void **unused)
{
    (void)unused;
    static const char *const cases[][2] = {
        {"'namespace':'n','pod':'p/exec','port':80", "needs the name and the namespace"},
        {"'namespace':'..','pod':'p','port':80", "needs the name and the namespace"},
        {POD ",'port':0", "port must be"},
        {POD ",'port':80,'timeout':301", "timeout must be"},
        {POD ",'port':80,'ip':'localhost'", "not an IP address"},
        {POD ",'port':80,'scheme':'file'", "scheme must be"},
        {POD ",'port':80,'method':'GET /x'", "method must be"},
        {POD ",'port':80,'path':'/a/../../b'", "no segment"},
        {POD ",'port':80,'path':'a%%2F.%%2E?b'", "no segment"},
        {POD ",'port':80,'path':'/a\\r\\n'", "no control character"},
        {POD ",'port':80,'headers':{'A':'b\\r\\nC: d'}", "without control characters"},
        {POD ",'port':80,'headers':{'A: b':'c'}", "name may hold only"},
        {POD ",'port':80,'headers':{'content-length':'1'}", "is set by neap"},
        {POD ",'port':80,'headers':{'authorization':'x'}", "run neap inside the cluster"},
        {POD ",'port':80,'headers':{'Impersonate-User':'x'}", "cannot pass through"},
        {POD ",'port':80,'tls':{'ca':'x'}", "cannot pass through"},
        {POD ",'port':80,'tls':{'cert':'x','key':'y'}", "cannot pass through"},
    };
    for (size_t i = 0; i < NEAP_COUNT(cases); i++)
        expect(probe("http", cases[i][0]), cases[i][1]);
    expect(probe("exec", POD ",'command':[]"), "at least one string");
    expect(probe("exec", POD ",'command':['a\\u0000']"), "without NUL");
    assert_int_equal(server.peer_count, 0);
}

static void a_failure_has_a_kind(void **unused)
{
    (void)unused;
    static const struct {
        int status;
        const char *message, *kind;
    } cases[] = {
        {403, "no right", "forbidden"},
        {500, "Forbidden (user=apiserver, verb=get)", "forbidden"},
        {503, "dial tcp: connect: connection refused", "refused"},
        {503, "dial tcp: connect: no route to host", "unreachable"},
        {503, "dial tcp: i/o timeout", "timeout"},
    };
    for (size_t i = 0; i < NEAP_COUNT(cases); i++) {
        const char **answer = probe("http", POD ",'port':80");
        const char *status = neap_arena_printf(
            &arena, "{'kind':'Status','apiVersion':'v1','status':'Failure','message':'%s','code':%d}",
            cases[i].message, cases[i].status);
        exchange_reply(request(i), cases[i].status, "", quoted(&arena, status));
        expect(answer, neap_arena_printf(&arena, "'kind':'%s'", cases[i].kind));
    }
    expect(probe("exec", POD ",'command':[]"), "'kind':'invalid'");
}

static void limits_time_and_size(void **unused)
{
    (void)unused;
    const char **answer = probe("http", POD ",'port':80,'timeout':60");
    exchange_reply(request(0), 200, "", neap_arena_printf(&arena, "%*s", (1 << 20) + 1, ""));
    expect(answer, "{'error':'Pod n/p: the reply is larger than 1 MiB','kind':'failed'}");
    expect(probe("http", POD ",'port':80,'timeout':0.1"), "timed out after 0.1 s");
    expect(probe("exec", POD ",'command':['a'],'timeout':0.1"), "timed out after 0.1 s");
}

static void write_text(const char *text)
{
    exchange_write(request(0), text, strlen(text));
}

static void upgrade(const char *version)
{
    write_text(neap_arena_printf(
        &arena, "HTTP/1.1 101 Switching Protocols\r\nSec-Websocket-Protocol: %s.channel.k8s.io\r\n\r\n",
        version));
}

static void write_frame(char channel, const char *text)
{
    write_text(
        neap_arena_printf(&arena, "\x82%c%c%s", (char)(strlen(text) + 1), channel, quoted(&arena, text)));
}

static void runs_a_command_and_closes_its_input(void **unused)
{
    (void)unused;
    const char **answer =
        probe("exec", POD ",'container':'c','command':['sh','a&b=c d',''],'stdin':'x','timeout':60");
    assert_contains(
        request(0)->text,
        "GET "
        "/base/api/v1/namespaces/n/pods/p/"
        "exec?stdout=true&stderr=true&stdin=true&container=c&command=sh&command=a%26b%3Dc%20d&command= ");
    upgrade("v5");
    const neap_buf *sent = &request(0)->peer->input;
    await(loop, sent->length == 16); /* two frames, each of two bytes, a mask, and two bytes under it */
    for (size_t i = 0; i < 4; i++) {
        const char *frame = sent->data + 8 * (i / 2);
        assert_int_equal((uint8_t)(frame[6 + i % 2] ^ frame[2 + i % 2]), (uint8_t) "\0x\xFF\0"[i]);
    }
    write_frame(1, "a");
    write_frame(2, "oops");
    write_frame(3, "{'status':'Failure','details':{'causes':[{'reason':'ExitCode','message':'7'}]}}");
    write_frame(1, "b");
    exchange_write(request(0), "\x88", 2);
    expect(answer, "{'code':7,'stdout':'ab','stderr':'oops'}");
}

static void speaks_the_older_protocol(void **unused)
{
    (void)unused;
    const char **answer = probe("exec", POD ",'command':['a'],'timeout':60");
    upgrade("v4");
    write_frame(3, "{'status':'Success'}");
    peer_close(request(0)->peer);
    expect(answer, "{'code':0,'stdout':'','stderr':''}");
}

static void a_cut_command_has_no_exit_code(void **unused)
{
    (void)unused;
    const char **answer = probe("exec", POD ",'command':['a'],'timeout':60");
    upgrade("v5");
    write_frame(1, "half");
    peer_close(request(0)->peer);
    expect(answer,
           "{'error':'Pod n/p: cannot run the command: the connection ended before it did','kind':'failed'}");
}

static void a_refused_command_gives_the_servers_words(void **unused)
{
    (void)unused;
    const char **answer = probe("exec", POD ",'command':['a'],'timeout':60");
    exchange_reply(request(0), 403, "", "{\"message\":\"not you\"}");
    expect(answer, "cannot run the command: not you (403 Forbidden)");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(goes_through_the_proxy_from_outside),
        TEST(the_proxys_own_failure_is_an_error),
        TEST(goes_straight_to_the_pod_from_inside_without_the_token),
        TEST(refuses_what_would_leave_its_place),
        TEST(a_failure_has_a_kind),
        TEST(limits_time_and_size),
        TEST(runs_a_command_and_closes_its_input),
        TEST(speaks_the_older_protocol),
        TEST(a_cut_command_has_no_exit_code),
        TEST(a_refused_command_gives_the_servers_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
