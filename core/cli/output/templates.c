#include "templates.h"

/* clang-format off */
static const char policy[] =
    "local neap = require(\"neap\")\n"
    "\n"
    "---@param ctx neap.Context\n"
    "---@return table<string, string>\n"
    "local function settings(ctx)\n"
    "  return { GREETING = ctx.spec.greeting }\n"
    "end\n"
    "\n"
    "---@param ctx neap.Context\n"
    "---@return neap.Object[]\n"
    "local function config(ctx)\n"
    "  return {\n"
    "    { apiVersion = \"v1\", kind = \"ConfigMap\", metadata = { name = ctx.name }, data = settings(ctx) },\n"
    "  }\n"
    "end\n"
    "\n"
    "---@param ctx neap.Context\n"
    "---@return neap.Object[]\n"
    "local function server(ctx)\n"
    "  local labels = { [\"app.kubernetes.io/name\"] = \"@name@\", [\"app.kubernetes.io/instance\"] = ctx.name }\n"
    "  local container = {\n"
    "    name = \"server\",\n"
    "    image = ctx.spec.image,\n"
    "    envFrom = { { configMapRef = { name = ctx.name } } },\n"
    "  }\n"
    "  return {\n"
    "    {\n"
    "      apiVersion = \"apps/v1\",\n"
    "      kind = \"Deployment\",\n"
    "      metadata = { name = ctx.name },\n"
    "      spec = {\n"
    "        replicas = ctx.spec.replicas,\n"
    "        selector = { matchLabels = labels },\n"
    "        template = {\n"
    "          -- Other settings give another hash, which restarts the Pods.\n"
    "          metadata = { labels = labels, annotations = { settings = neap.hash(settings(ctx)) } },\n"
    "          spec = { containers = { container } },\n"
    "        },\n"
    "      },\n"
    "    },\n"
    "  }\n"
    "end\n"
    "\n"
    "return neap.policy({\n"
    "  name = \"@name@\",\n"
    "  parent = {\n"
    "    apiVersion = \"example.com/v1\",\n"
    "    kind = \"@Kind@\",\n"
    "    spec = {\n"
    "      type = \"object\",\n"
    "      required = { \"image\" },\n"
    "      properties = {\n"
    "        image = { type = \"string\" },\n"
    "        replicas = { type = \"integer\", minimum = 0, default = 1 },\n"
    "        greeting = { type = \"string\", default = \"hello\" },\n"
    "      },\n"
    "    },\n"
    "  },\n"
    "  owns = { \"v1/ConfigMap\", \"apps/v1/Deployment\" },\n"
    "  components = {\n"
    "    config = { desired = config },\n"
    "    server = { after = { \"config\" }, desired = server },\n"
    "  },\n"
    "})\n";

static const char input[] =
    "apiVersion: example.com/v1\n"
    "kind: \"@Kind@\"\n"
    "metadata:\n"
    "  name: example\n"
    "spec:\n"
    "  image: nginx:1.27\n"
    "  replicas: 2\n";

static const char spec[] =
    "-- Run `busted` in the policy's folder.\n"
    "local testing = require(\"neap.testing\")\n"
    "\n"
    "describe(\"@name@\", function()\n"
    "  it(\"starts with the settings\", function()\n"
    "    testing.plan({ policy = \".\", objects = { \"input.yaml\" } }):assert_steps({ \"create ConfigMap/example\" })\n"
    "  end)\n"
    "\n"
    "  it(\"runs as many replicas as the parent asks for\", function()\n"
    "    local children = testing.render({ policy = \".\", objects = { \"input.yaml\" } })\n"
    "    assert.equal(2, children:get(\"Deployment/example\").spec.replicas)\n"
    "  end)\n"
    "\n"
    "  it(\"rolls the Deployment once the settings have changed\", function()\n"
    "    local run = testing.simulate({\n"
    "      policy = \".\",\n"
    "      objects = { \"input.yaml\" },\n"
    "      steps = { { patch = { spec = { greeting = \"good morning\" } } } },\n"
    "    })\n"
    "    run:assert_order({ \"update ConfigMap/example\", \"update Deployment/example\" })\n"
    "  end)\n"
    "end)\n";

static const char busted[] =
    "-- Debian's busted starts under Lua 5.1.\n"
    "return { _all = { lpath = \".neap/lib/?.lua\", lua = _VERSION ~= \"Lua 5.4\" and \"lua5.4\" or nil } }\n";

static const char luarc[] =
    "{\n"
    "  \"runtime.version\": \"Lua 5.4\",\n"
    "  \"runtime.path\": [\"?.lua\", \"?/init.lua\"],\n"
    "  \"workspace.library\": [\".neap/meta\", \".neap/lib\"],\n"
    "  \"workspace.ignoreDir\": [\".neap\", \"spec\"],\n"
    "  \"workspace.checkThirdParty\": false,\n"
    "  \"diagnostics.ignoredFiles\": \"Disable\"\n"
    "}\n";

/* clang-format on */

const cli_template cli_templates[] = {
    {"policy.lua", policy},
    {"input.yaml", input},
    {"spec/policy_spec.lua", spec},
    {0},
};

const cli_template cli_tool_templates[] = {{".busted", busted}, {".luarc.json", luarc}, {0}};
