/* What a policy tells people: ctx:wait, ctx:refuse, ctx:condition, ctx:event, ctx:report, ctx:gauge and
 * ctx:log. */
#include "pass.h"
#include "script/sandbox/library.h"

#include <neap/text.h>

#include <ctype.h>
#include <math.h>
#include <string.h>

enum {
    MAX_REASON = 128,
    MAX_TYPE = 316,
    MAX_GAUGES = 32
};

static bool is_reason(const char *text)
{
    return isalpha((unsigned char)text[0]) && neap_is_word(text, "_") && strlen(text) <= MAX_REASON;
}

static bool is_condition_type(const char *text)
{
    return isalnum((unsigned char)text[0]) && neap_is_word(text, "-_./") && strlen(text) <= MAX_TYPE;
}

static const neap_syntax reason = {is_reason, "one CamelCase word, such as \"NoPrimary\""};
static const neap_syntax condition_type = {is_condition_type, "one word, such as \"Replicating\""};

static const neap_shape condition_fields[] = {
    {"type", NEAP_IS_STRING, .required = true, .syntax = &condition_type},
    {"status", NEAP_IS_BOOLEAN | NEAP_IS_STRING, .required = true,
     .choices = NEAP_CHOICES("True", "False", "Unknown")},
    {"reason", NEAP_IS_STRING, .required = true, .syntax = &reason},
    {"message", NEAP_IS_STRING},
    {0},
};
static const neap_shape condition_shape = {.types = NEAP_IS_TABLE, .fields = condition_fields};

static const neap_shape event_fields[] = {
    {"reason", NEAP_IS_STRING, .required = true, .syntax = &reason},
    {"message", NEAP_IS_STRING, .required = true},
    {"type", NEAP_IS_STRING, .choices = NEAP_CHOICES("Normal", "Warning")},
    {0},
};
static const neap_shape event_shape = {.types = NEAP_IS_TABLE, .fields = event_fields};

static const neap_shape member_fields[] = {
    {"name", NEAP_IS_STRING, .required = true},
    {"role", NEAP_IS_STRING},
    {"revision", NEAP_IS_STRING},
    {"current", NEAP_IS_BOOLEAN},
    {"healthy", NEAP_IS_BOOLEAN},
    {"phase", NEAP_IS_STRING},
    {"note", NEAP_IS_STRING},
    {"condition", NEAP_IS_STRING,
     .choices = NEAP_CHOICES("serving", "starting", "failing", "silent", "stranded", "terminating", "gone")},
    {"node", NEAP_IS_STRING},
    {"primary", NEAP_IS_BOOLEAN},
    {"draining", NEAP_IS_BOOLEAN},
    {"lacks", NEAP_IS_LIST, .each = &neap_any_string},
    {0},
};
static const neap_shape member_shape = {.types = NEAP_IS_TABLE, .fields = member_fields};
static const neap_shape members_shape = {.types = NEAP_IS_LIST, .each = &member_shape};

static const neap_shape summary_fields[] = {
    {"budget", NEAP_IS_STRING, .choices = NEAP_CHOICES("open", "closed")},
    {0},
};
static const neap_shape summary_shape = {.types = NEAP_IS_TABLE, .fields = summary_fields};

static int wait_for(lua_State *L)
{
    neap_script *script = neap_component_method(L);
    neap_add_effect(L, script->output->waits, neap_message_argument(L, 1, "the reason", script));
    return 0;
}

static int refuse(lua_State *L)
{
    neap_script *script = neap_method(L);
    size_t length = 0;
    neap_sandbox_abandon(script->sandbox, NEAP_EREFUSED, neap_string_argument(L, 1, "the message", &length));
}

static int severity(const cJSON *condition, bool true_is_bad)
{
    if (neap_json_is(condition, "/status", "Unknown"))
        return 1;
    return neap_json_is(condition, "/status", "True") == true_is_bad ? 2 : 0;
}

/* One component's good news must not hide another's bad news. */
static bool outweighs(const cJSON *earlier, const cJSON *later)
{
    bool degraded = neap_json_is(earlier, "/type", "Degraded");
    if (!degraded && !neap_json_is(earlier, "/type", "Ready") && !neap_json_is(earlier, "/type", "Available"))
        return false;
    return severity(earlier, degraded) > severity(later, degraded);
}

static int condition(lua_State *L)
{
    neap_script *script = neap_method(L);
    cJSON *given = neap_shaped_argument(L, 1, "condition", &condition_shape, script->arena);
    const cJSON *status = neap_json_get(given, "status");
    if (cJSON_IsBool(status))
        neap_json_set_str(script->arena, given, "status", cJSON_IsTrue(status) ? "True" : "False");
    if (!neap_json_get(given, "message"))
        neap_json_set_str(script->arena, given, "message", "");

    cJSON *earlier = neap_json_first(script->effects.conditions);
    while (earlier && !neap_json_is(earlier, "/type", neap_json_str(given, "/type")))
        earlier = earlier->next;
    if (earlier && outweighs(earlier, given))
        return 0;
    if (earlier)
        neap_json_detach(script->effects.conditions, earlier);
    neap_add_effect(L, script->effects.conditions, given);
    return 0;
}

static int event(lua_State *L)
{
    neap_script *script = neap_method(L);
    cJSON *given = neap_shaped_argument(L, 1, "event", &event_shape, script->arena);
    if (!neap_json_get(given, "type"))
        neap_json_set_str(script->arena, given, "type", "Normal");
    NEAP_JSON_EACH (earlier, script->effects.events)
        if (neap_json_equal(earlier, given))
            return 0;
    neap_add_effect(L, script->effects.events, given);
    return 0;
}

static int report(lua_State *L)
{
    neap_script *script = neap_component_method(L);
    script->output->members = neap_shaped_argument(L, 1, "members", &members_shape, script->arena);
    script->output->summary =
        lua_isnoneornil(L, 2) ? NULL : neap_shaped_argument(L, 2, "summary", &summary_shape, script->arena);
    return 0;
}

static int gauge(lua_State *L)
{
    neap_script *script = neap_method(L);
    const char *name = neap_string_argument(L, 1, "the name", NULL);
    if (!*name || name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")] || strlen(name) > MAX_REASON)
        neap_raise(L, "the name must have only small letters, digits and underscores");
    if (lua_type(L, 2) != LUA_TNUMBER || !isfinite(lua_tonumber(L, 2)))
        neap_raise(L, "the value must be a finite number");
    neap_json_set(script->arena, script->effects.gauges, name,
                  neap_json_number(script->arena, lua_tonumber(L, 2)));
    if (neap_json_count(script->effects.gauges) > MAX_GAUGES)
        neap_raise(L, "over %d gauges for one parent", MAX_GAUGES);
    return 0;
}

static int log_line(lua_State *L)
{
    neap_method(L);
    return neap_lua_print(L);
}

const neap_binding neap_report_methods[] = {
    {"ctx:wait", wait_for}, {"ctx:refuse", refuse}, {"ctx:condition", condition}, {"ctx:event", event},
    {"ctx:report", report}, {"ctx:gauge", gauge},   {"ctx:log", log_line},        {0},
};
