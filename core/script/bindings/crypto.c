/* neap.crypto, and the calls on which neap.pki is built. */
#include "crypto.h"

#include "base/keyed.h"
#include "base/x509.h"
#include "pass.h"
#include "script/sandbox/library.h"

#include <neap/text.h>

enum {
    MAX_ITERATIONS = 100000, /* they cannot be interrupted */
    MAX_PEM = 256 << 10,
    LEAST_SEED = 32
};

static const char *algorithm_argument(lua_State *L)
{
    const char *name = neap_string_argument(L, 1, "the algorithm", NULL);
    if (!neap_same(name, "sha1") && !neap_same(name, "sha256") && !neap_same(name, "sha512"))
        neap_raise(L, "the algorithm must be \"sha1\", \"sha256\" or \"sha512\"");
    return name;
}

static neap_bytes bytes_argument(lua_State *L, int index, const char *what)
{
    neap_bytes bytes = {0};
    bytes.data = neap_string_argument(L, index, what, &bytes.length);
    return bytes;
}

static int push_sum(lua_State *L, bool made, const neap_sum *sum)
{
    if (!made)
        neap_raise(L, "OpenSSL does not provide it");
    lua_pushlstring(L, (const char *)sum->data, sum->length);
    return 1;
}

static int digest(lua_State *L)
{
    neap_sum sum;
    const char *algorithm = algorithm_argument(L);
    return push_sum(L, neap_sum_digest(&sum, algorithm, bytes_argument(L, 2, "the data")), &sum);
}

static int hmac(lua_State *L)
{
    neap_sum sum;
    const char *algorithm = algorithm_argument(L);
    neap_bytes key = bytes_argument(L, 2, "the key"), data = bytes_argument(L, 3, "the data");
    return push_sum(L, neap_sum_hmac(&sum, algorithm, key, data), &sum);
}

static int pbkdf2(lua_State *L)
{
    neap_sum sum;
    const char *algorithm = algorithm_argument(L);
    neap_bytes password = bytes_argument(L, 2, "the password"), salt = bytes_argument(L, 3, "the salt");
    lua_Integer iterations = lua_type(L, 4) == LUA_TNUMBER ? lua_tointeger(L, 4) : 0;
    if (iterations < 1 || iterations > MAX_ITERATIONS)
        neap_raise(L, "the iterations must be an integer from 1 to %d", MAX_ITERATIONS);
    return push_sum(L, neap_sum_pbkdf2(&sum, algorithm, password, salt, (int)iterations), &sum);
}

static int key(lua_State *L)
{
    const char *seed = neap_string_argument(L, 1, "the seed", NULL);
    if (lua_rawlen(L, 1) < LEAST_SEED)
        neap_raise(L, "the seed must have at least %d bytes", LEAST_SEED);
    const char *text = neap_x509_key(seed, &neap_sandbox_of(L)->scratch);
    if (!text)
        neap_raise(L, "OpenSSL cannot make a key");
    lua_pushstring(L, text);
    return 1;
}

static int issue(lua_State *L)
{
    static const neap_shape fields[] = {
        {"key", NEAP_IS_STRING, .required = true},
        {"common_name", NEAP_IS_STRING, .required = true},
        {"names", NEAP_IS_LIST, .each = &neap_any_string},
        {"not_before", NEAP_IS_INTEGER, .required = true},
        {"not_after", NEAP_IS_INTEGER, .required = true},
        {"issuer", NEAP_IS_STRING},
        {"issuer_key", NEAP_IS_STRING},
        {0},
    };
    neap_arena *scratch = &neap_sandbox_of(L)->scratch;
    const cJSON *given = neap_shaped_argument(
        L, 1, "request", &(neap_shape){.types = NEAP_IS_TABLE, .fields = fields}, scratch);
    neap_x509_request request = {
        .key = neap_json_str(given, "/key"),
        .common_name = neap_json_str(given, "/common_name"),
        .names = neap_json_get(given, "names"),
        .not_before = neap_json_int(given, "/not_before", 0),
        .not_after = neap_json_int(given, "/not_after", 0),
        .issuer = neap_json_str(given, "/issuer"),
        .issuer_key = neap_json_str(given, "/issuer_key"),
    };
    neap_error err;
    const char *text = NULL;
    neap_raise_if(L, neap_x509_issue(&text, &request, scratch, &err), &err);
    lua_pushstring(L, text);
    return 1;
}

/* What is in a Secret may be anything, and must not raise. */
static const char *pem_argument(lua_State *L, int index, const char *what)
{
    if (index > 1 && lua_isnoneornil(L, index))
        return NULL;
    neap_bytes text = bytes_argument(L, index, what);
    return text.length <= MAX_PEM ? text.data : "";
}

static int read_certificate(lua_State *L)
{
    const char *chain = pem_argument(L, 1, "the certificate"), *own_key = pem_argument(L, 2, "the key"),
               *roots = pem_argument(L, 3, "the roots");
    neap_error err;
    neap_x509_facts facts;
    if (neap_x509_read(&facts, chain, own_key, roots, &neap_sandbox_of(L)->scratch, &err) < 0) {
        luaL_pushfail(L);
        lua_pushstring(L, err.message);
        return 2;
    }
    lua_createtable(L, 0, 5);
    lua_pushstring(L, facts.common_name);
    lua_setfield(L, -2, "common_name");
    lua_pushinteger(L, facts.not_before);
    lua_setfield(L, -2, "not_before");
    lua_pushinteger(L, facts.not_after);
    lua_setfield(L, -2, "not_after");
    lua_pushboolean(L, facts.is_ca);
    lua_setfield(L, -2, "is_ca");
    lua_pushstring(L, facts.key);
    lua_setfield(L, -2, "key");
    return 1;
}

void neap_open_crypto(lua_State *L)
{
    static const neap_binding sums[] = {
        {"neap.crypto.digest", digest}, {"neap.crypto.hmac", hmac}, {"neap.crypto.pbkdf2", pbkdf2}, {0}};
    static const neap_binding x509[] = {
        {"x509.key", key}, {"x509.issue", issue}, {"x509.read", read_certificate}, {0}};
    lua_newtable(L);
    neap_bind(L, sums);
    lua_setfield(L, -2, "crypto");
    lua_newtable(L);
    neap_bind(L, x509);
    neap_preload(L, "neap.pki.x509");
}
