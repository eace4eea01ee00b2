#include "lua_text.h"

#include <neap/text.h>

#include <string.h>

#define RBAC_GROUP "rbac.authorization.k8s.io"

enum {
    WIDTH = 110
};

/* clang-format off */
static const char preamble[] =
    "local neap = require(\"neap\")\n"
    "\n"
    "---The objects in these files, with each ${spec.a.b} filled in. Those that exist already are taken over.\n"
    "---@param ... string\n"
    "---@return fun(ctx: neap.Context): neap.Object[]\n"
    "local function manifests(...)\n"
    "  local objects = {}\n"
    "  for _, path in ipairs({ ... }) do\n"
    "    local documents, err = neap.yaml.decode_all(neap.file(path))\n"
    "    for _, object in ipairs(documents or error(path .. \": \" .. err)) do\n"
    "      table.insert(objects, neap.merge({ neap = { adopt = true } }, object))\n"
    "    end\n"
    "  end\n"
    "  return function(ctx)\n"
    "    return neap.template(objects, ctx)\n"
    "  end\n"
    "end\n"
    "\n";

static const char on_install[] =
    "---For a hook that Helm runs only when it installs. If the release was there first, it is not run again.\n"
    "---@param desired fun(ctx: neap.Context): neap.Object[]\n"
    "---@return fun(ctx: neap.Context): neap.Object[]\n"
    "local function on_install(desired)\n"
    "  return function(ctx)\n"
    "    local function exists(kind, name, namespace)\n"
    "      local object, err = ctx:fetch(kind, name, namespace)\n"
    "      return assert(not err, err) and object ~= nil\n"
    "    end\n"
    "    local hook = desired(ctx)[1]\n"
    "    if ctx.memory[ctx.component] == nil then\n"
    "      ctx.memory[ctx.component] = not exists(%s)\n"
    "        or exists(hook.apiVersion .. \"/\" .. hook.kind, hook.metadata.name, hook.metadata.namespace)\n"
    "    end\n"
    "    return ctx.memory[ctx.component] and { hook } or {}\n"
    "  end\n"
    "end\n"
    "\n";

static const char spec_text[] =
    "-- Run `busted` in the policy's folder.\n"
    "local testing = require(\"neap.testing\")\n"
    "\n"
    "describe(\"%s\", function()\n"
    "  it(\"gives the objects that it was made from\", function()\n"
    "    local names = testing.render({ policy = \".\", objects = { \"input.yaml\" } }):names()\n"
    "%s"
    "    table.sort(names)\n"
    "    table.sort(expected)\n"
    "    assert.same(expected, names)\n"
    "  end)\n"
    "\n"
    "  it(\"rolls them out in order\", function()\n"
    "%s"
    "    testing.simulate({ policy = \".\", objects = { \"input.yaml\" } }):assert_order(order)\n"
    "  end)\n"
    "end)\n";
/* clang-format on */

static const char *quoted(const char *text, neap_arena *arena)
{
    neap_buf out = NEAP_BUF_INIT;
    neap_buf_putc(&out, '"');
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        neap_buf_printf(&out, *c < ' ' ? "\\%03d" : *c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
    neap_buf_putc(&out, '"');
    return neap_buf_finish(&out, arena);
}

static const char *as_key(const char *name, neap_arena *arena)
{
    static const char reserved[] =
        " and break do else elseif end false for function goto if in local nil not or "
        "repeat return then true until while ";
    bool plain = !strpbrk(name, "-.") && !strstr(reserved, neap_arena_printf(arena, " %s ", name));
    return plain ? name : neap_arena_printf(arena, "[%s]", quoted(name, arena));
}

static const char *joined(const cJSON *strings, const char *separator, neap_arena *arena)
{
    neap_buf out = NEAP_BUF_INIT;
    NEAP_JSON_EACH (item, strings)
        neap_buf_printf(&out, "%s%s", quoted(item->valuestring, arena), item->next ? separator : "");
    return neap_buf_finish(&out, arena);
}

/* `start = { ... }` and `end`: on one line if that fits, and otherwise with a line for each string. */
static const char *list(int indent, const char *start, const cJSON *strings, const char *end,
                        neap_arena *arena)
{
    const char *line =
        neap_arena_printf(arena, "%*s%s = { %s }%s\n", indent, "", start, joined(strings, ", ", arena), end);
    if (strlen(line) <= WIDTH)
        return line;
    const char *items = joined(strings, neap_arena_printf(arena, ",\n%*s", indent + 2, ""), arena);
    return neap_arena_printf(arena, "%*s%s = {\n%*s%s,\n%*s}%s\n", indent, "", start, indent + 2, "", items,
                             indent, "", end);
}

static void add_once(cJSON *strings, const char *text, neap_arena *arena)
{
    if (text && !neap_json_contains(strings, text))
        neap_json_push(strings, neap_json_string(arena, text));
}

static void put_properties(neap_buf *out, const cJSON *values, int indent, neap_arena *arena)
{
    neap_buf_printf(out, "%*sproperties = {%s", indent, "", values->child ? "\n" : "");
    NEAP_JSON_EACH (value, values) {
        neap_buf_printf(out, "%*s%s = {", indent + 2, "", as_key(value->string, arena));
        if (cJSON_IsString(value)) {
            neap_buf_printf(out, " type = \"string\", default = %s },\n", quoted(value->valuestring, arena));
        } else if (cJSON_IsNumber(value)) {
            neap_buf_printf(out, " type = \"integer\", minimum = 0, default = %s },\n", value->valuestring);
        } else {
            neap_buf_printf(out, "\n%*stype = \"object\",\n%*sdefault = {},\n", indent + 4, "", indent + 4,
                            "");
            put_properties(out, value, indent + 4, arena);
            neap_buf_printf(out, "%*s},\n", indent + 2, "");
        }
    }
    neap_buf_printf(out, "%*s},\n", values->child ? indent : 0, "");
}

static void put_parent(neap_buf *out, const cli_release *release)
{
    neap_buf_printf(out, "  parent = {\n    apiVersion = \"%s\",\n    kind = \"%s\",\n%s",
                    release->api_version, release->kind,
                    release->cluster_scoped ? "    scope = \"Cluster\",\n" : "");
    neap_buf_puts(out, "    spec = {\n      type = \"object\",\n");
    put_properties(out, release->settings, 6, release->arena);
    neap_buf_puts(out, "    },\n  },\n");
}

/* The names of the roles of that kind which the objects define or bind. */
static cJSON *roles_of(const cli_release *release, const char *kind)
{
    cJSON *names = neap_json_array(release->arena);
    RELEASE_EACH (item, release) {
        if (neap_kind_is(item->kind, RBAC_GROUP, kind))
            add_once(names, item->name, release->arena);
        if (neap_same(item->kind->group, RBAC_GROUP) && neap_json_is(item->object, "/roleRef/kind", kind))
            add_once(names, neap_json_str(item->object, "/roleRef/name"), release->arena);
    }
    return names;
}

static void put_rbac(neap_buf *out, const cli_release *release)
{
    static const char *const resources[] = {"roles", "clusterroles"};
    const cJSON *names[] = {roles_of(release, "Role"), roles_of(release, "ClusterRole")};
    if (!names[0]->child && !names[1]->child)
        return;
    neap_buf_puts(out, "  -- Without these the controller could grant only the rights that it has itself.\n"
                       "  rbac = {\n");
    for (size_t i = 0; i < NEAP_COUNT(names); i++)
        if (names[i]->child)
            neap_buf_printf(out,
                            "    {\n      apiGroups = { \"" RBAC_GROUP
                            "\" },\n      resources = { \"%s\" },\n"
                            "%s      verbs = { \"bind\", \"escalate\" },\n    },\n",
                            resources[i], list(6, "resourceNames", names[i], ",", release->arena));
    neap_buf_puts(out, "  },\n");
}

static bool is_install_hook(const release_object *item)
{
    return item->install_only && (item->stage == STAGE_PRE_HOOK || item->stage == STAGE_POST_HOOK);
}

/* An object whose existence shows that the release was installed before; or NULL if no hook needs to know. */
static const release_object *find_witness(const cli_release *release)
{
    const release_object *witness = NULL;
    bool needed = false;
    RELEASE_EACH (item, release) {
        bool lasts = !item->hook && item->kind->builtin && !neap_json_at(item->object, "/neap/recreate");
        needed = needed || is_install_hook(item);
        if (lasts && item->stage > STAGE_CRDS && !(witness && cli_release_pod_spec(witness)))
            witness = item;
    }
    return needed ? witness : NULL;
}

static void put_on_install(neap_buf *out, const release_object *witness, neap_arena *arena)
{
    cJSON *arguments = neap_json_array(arena);
    neap_json_push(arguments, neap_json_string(arena, witness->kind->id));
    neap_json_push(arguments, neap_json_string(arena, witness->name));
    neap_json_push(arguments, neap_json_string(arena, witness->ns));
    neap_buf_printf(out, on_install, joined(arguments, ", ", arena));
}

static void put_component(neap_buf *out, const release_object *first, const char *after, const char *desired,
                          neap_arena *arena)
{
    const char *key = as_key(first->component, arena);
    const char *order = after ? neap_arena_printf(arena, "after = { \"%s\" },", after) : NULL;
    const char *line = neap_arena_printf(arena, "    %s = { %s%sdesired = %s },\n", key, order ? order : "",
                                         order ? " " : "", desired);
    if (strlen(line) <= WIDTH || !order)
        neap_buf_puts(out, line);
    else
        neap_buf_printf(out, "    %s = {\n      %s\n      desired = %s,\n    },\n", key, order, desired);
}

static void put_components(neap_buf *out, const cli_release *release, const cJSON *files, bool guarded)
{
    neap_arena *arena = release->arena;
    const char *previous = NULL;
    neap_buf_puts(out, "  components = {\n");
    RELEASE_EACH (item, release) {
        if (neap_same(item->component, previous))
            continue;
        const char *paths = joined(neap_json_get(files, item->component), ", ", arena);
        const char *form = guarded && is_install_hook(item) ? "on_install(manifests(%s))" : "manifests(%s)";
        put_component(out, item, previous, neap_arena_printf(arena, form, paths), arena);
        previous = item->component;
    }
    neap_buf_puts(out, "  },\n");
}

const char *cli_release_policy(const cli_release *release, const cJSON *files)
{
    neap_arena *arena = release->arena;
    const release_object *witness = find_witness(release);
    cJSON *owns = neap_json_array(arena);
    RELEASE_EACH (item, release)
        add_once(owns, item->kind->id, arena);
    neap_buf out = NEAP_BUF_INIT;
    neap_buf_puts(&out, preamble);
    if (witness)
        put_on_install(&out, witness, arena);
    neap_buf_printf(&out, "return neap.policy({\n  name = \"%s\",\n", release->name);
    put_parent(&out, release);
    neap_buf_puts(&out, list(2, "owns", owns, ",", arena));
    put_rbac(&out, release);
    put_components(&out, release, files, witness != NULL);
    neap_buf_puts(&out, "})\n");
    return neap_buf_finish(&out, arena);
}

const char *cli_release_spec(const cli_release *release)
{
    neap_arena *arena = release->arena;
    cJSON *names = neap_json_array(arena), *order = neap_json_array(arena);
    RELEASE_EACH (item, release) {
        const char *id = neap_arena_printf(arena, "%s/%s", item->kind->name, item->name);
        neap_json_push(names, neap_json_string(arena, id));
        if (item == release->objects || !neap_same(item->component, item[-1].component))
            neap_json_push(order, neap_json_string(arena, neap_arena_printf(arena, "create %s", id)));
    }
    return neap_arena_printf(arena, spec_text, release->name, list(4, "local expected", names, "", arena),
                             list(4, "local order", order, "", arena));
}
