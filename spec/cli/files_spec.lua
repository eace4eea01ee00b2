local cli = require("spec.support.cli")
local fs = require("spec.support.fs")
local json = require("spec.support.json")
local neap = require("spec.support.neap")
local snippet = require("spec.support.snippet")
local uv = require("luv")

local SECRET = "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {password: hunter2}}"

local BESIDE = {
  ["a.conf"] = "a",
  ["b.conf"] = "b",
  ["conf/x.ini"] = "x",
  ["conf/y.txt"] = "y",
  ["conf/.hidden"] = "h",
  ["conf/dump.yaml"] = ("{apiVersion: v1, kind: List, items: [%s]}"):format(SECRET),
  ["conf/tls.key"] = "-----BEGIN EC PRIVATE KEY-----\n",
  ["conf/admin"] = "{apiVersion: v1, kind: Config, users: [{name: me}]}",
  ["conf/sample.json"] = snippet.parent,
  ["login.yaml"] = "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {password: '${password}'}}",
  ["input.yaml"] = snippet.parent,
  ["password.txt"] = "hunter2",
  ["secret.yaml"] = SECRET,
  ["spec/c.conf"] = "c",
  ["values.yaml"] = "password: hunter2",
}

--- A policy's folder with the files above. `body` is inside a hook, and `top` runs at load.
local function folder_with(body, top)
  local folder = fs.tempdir(BESIDE)
  fs.write(folder .. "/policy.lua", (top or "") .. " " .. snippet.policy(body))
  return folder
end

local function policy_object(folder)
  local items = neap.json({ "manifests", folder }).items
  return items[#items]
end

local function carried(folder)
  local paths = {}
  for path in pairs(policy_object(folder).spec.modules or {}) do
    table.insert(paths, path)
  end
  table.sort(paths)
  return table.concat(paths, " ")
end

local function revision(folder)
  return neap.output({ "check", folder }):match("revision (%x+)")
end

describe("neap.file", function()
  it("gives the bytes as they are, in a hook and in a module that is loading", function()
    local files = {
      ["a.txt"] = "\u{FEFF}one\r\ntwö",
      ["in/logo.png"] = "\137PNG\0\255",
      ["empty"] = "",
      ["in/early.lua"] = 'return require("neap").file("a.txt")',
    }
    local body = [[return {
      neap.file("./a.txt"), neap.base64.encode(neap.file("in//logo.png")), neap.file "empty", require("in.early"),
    }]]
    assert.same({ files["a.txt"], "iVBORwD/", "", files["a.txt"] }, snippet.value(body, files))
  end)

  for _, case in ipairs({
    { "return {}", "" },
    { '-- neap.file("a.conf")\n return { ctx.spec.file, ctx.file("b.conf"), "neap.file(x)", "a.conf" }', "" },
    { 'neap.file("a.conf") return { ["password.txt"] = "b.conf" }', "a.conf" },
    { 'require("neap").file [[a.conf]] neap["file"]("b.conf")', "a.conf b.conf" },
    { "local n = require \"neap\" n.file('a.conf')", "a.conf" },
    { 'neap.file("conf/" .. ctx.name)', "conf/x.ini conf/y.txt" },
    { 'neap.file("./conf/" .. f(ctx, ")") .. ".ini")', "conf/x.ini" },
    { 'neap.file(("conf/%s.txt"):format(ctx.name))', "conf/y.txt" },
    { 'neap.file(string.format("%s.conf", ctx.name))', "a.conf b.conf" },
    { 'neap.file(ctx.name and "a.conf" or "conf/x.ini")', "a.conf conf/x.ini" },
    { "neap.file(ctx.name)", "" },
    { 'local read = neap.file read("b.conf") read("secret.yaml") read("input.yaml")', "b.conf" },
    { 'local dir = "conf/" neap.file(dir .. ctx.name)', "conf/x.ini conf/y.txt" },
    { 'for _, name in ipairs({ "login" }) do neap.file(name .. ".yaml") end', "login.yaml" },
    { 'neap.file("secret.yaml")', "secret.yaml" },
    { "return {}", "password.txt", top = 'require("neap").file(("txt.drowssap"):reverse())' },
  }) do
    it(("carries {%s} for: %s"):format(case[2], case.top or case[1]), function()
      assert.equal(case[2], carried(folder_with(case[1], case.top)))
    end)
  end

  it("counts in the revision only what travels", function()
    local folder = folder_with('neap.file("a.conf")')
    local before = revision(folder)
    fs.write(folder .. "/b.conf", "edited")
    fs.write(folder .. "/model.lua", 'return { x = require("neap").file("b.conf") }')
    assert.equal(before, revision(folder))
    fs.write(folder .. "/a.conf", "edited")
    assert.not_equal(before, revision(folder))
    cli.assert_contains(neap.output({ "check", folder }), "files       a.conf\n")
  end)

  it("keeps what is not text in base64, and warns of a Secret and of the size", function()
    local folder = folder_with('neap.file("secret.yaml") neap.file("big") neap.file("logo")')
    fs.write(folder .. "/logo", "\255\0")
    fs.write(folder .. "/big", ("x"):rep(1600 * 1024))
    local result = neap.run({ "manifests", folder, "-o", "json" })
    local items = json.decode(result.stdout).items
    assert.equal("/wA=", items[#items].spec.modules["<base64>/logo"])
    cli.assert_contains(result.stderr, "secret.yaml holds a Secret", "a cluster stores 1536")
  end)

  it("does not take a value for public because a file holds it", function()
    local folder = fs.tempdir({
      ["secret.yaml"] = SECRET,
      ["policy.lua"] = fs.read(
        cli.policy(
          'owns = { "v1/Secret", "v1/ServiceAccount" },',
          [[local secret = neap.yaml.decode(neap.file("secret.yaml"))
          local metadata = { name = "b", annotations = { copy = secret.stringData.password } }
          return { secret, { apiVersion = "v1", kind = "ServiceAccount", metadata = metadata } }]]
        )
      ),
    })
    local plan = neap.output({ "plan", folder, "-f", cli.file({ cli.sample("p") }) })
    cli.assert_contains(plan, "copy: (secret 1)")
    cli.assert_lacks(plan, "hunter2")
  end)

  for _, case in ipairs({
    { '"../a.conf"', "is outside the policy's folder" },
    { '"conf/../../a.conf"', "is outside the policy's folder" },
    { '"/a.conf"', "is outside the policy's folder" },
    { '"conf/.hidden"', "is hidden" },
    { '"link"', "link is a link that leads out of" },
    { '"linked/other.txt"', "other.txt is a link that leads out of" },
    { '"conf"', "conf is not a file" },
    { '"missing.txt"', "missing.txt: No such file" },
    { '""', "cannot be the path of a file" },
    { "nil", "the path must be a string, not nil" },
  }) do
    it(("refuses %s, at load and in a hook"):format(case[1]), function()
      local other = fs.tempdir({ ["other.txt"] = "other" })
      local call = ('require("neap").file(%s)'):format(case[1])
      for _, folder in ipairs({ folder_with(call), folder_with("", call) }) do
        assert(uv.fs_symlink(other .. "/other.txt", folder .. "/link"))
        assert(uv.fs_symlink(other, folder .. "/linked"))
        cli.assert_contains(snippet.assert_fails(folder, case[2]), "policy.lua:1: neap.file: ")
      end
    end)
  end

  it("says why a file that is there was left behind", function()
    snippet.assert_fails(
      folder_with('neap.file(("fnoc.a"):reverse())'),
      "has no file a.conf; if it is in the"
    )
    snippet.assert_fails(folder_with('neap.file("conf/" .. "tls.key")'), "tls.key holds a private key, so")
    snippet.assert_raises('neap.file("main.lua")', "only a folder with policy.lua has other files")
  end)
end)

describe("--lib", function()
  local LIB = {
    ["team/labels.lua"] = 'return { team = require("team.names") }',
    ["team/names/init.lua"] = 'return "blue"',
    ["team/late.lua"] = 'return require("neap").file("a.conf") .. require("team.later")',
    ["team/later.lua"] = 'return "later"',
    ["team/unused.lua"] = "this is not Lua",
    ["team/failing.lua"] = '\nerror("no")',
    ["plugin/one.lua"] = "return 1",
    ["plugin/one_spec.lua"] = "",
    ["neap/workload.lua"] = 'error("not this one")',
    ["model.lua"] = "return {}",
  }
  local ACCOUNT = 'return { { apiVersion = "v1", kind = "ServiceAccount", metadata = { name = %s } } }'

  it("serves every command, and neap.testing", function()
    local lib, parent = fs.tempdir(LIB), fs.tempfile("parent.json", snippet.parent)
    local folder = folder_with(ACCOUNT:format("labels.team"), 'local labels = require("team.labels")')
    for _, command in ipairs({ "plan", "simulate", "render" }) do
      cli.assert_contains(neap.output({ command, folder, "--lib", lib, "-f", parent }), "blue")
    end
    cli.assert_contains(neap.output({ "check", folder, "--lib", lib .. "/" }), lib .. "/team/labels.lua, ")
    local testing = dofile("policies/lib/neap/testing.lua")
    for _, option in ipairs({ lib, { fs.tempdir(), lib } }) do
      local options = { policy = folder, objects = { parent }, lib = option }
      assert.same({ "ServiceAccount/blue" }, testing.render(options):names())
    end
    cli.assert_fails({ "check", folder }, "there is no team/labels.lua in the policy's folder")
    cli.assert_fails({ "check", folder, "--lib", parent }, "--lib " .. parent, "Not a directory")
    cli.assert_fails({ "run", "--lib", lib }, "--lib needs a POLICY")
  end)

  it("bundles what is used, so that the Policy runs without it", function()
    local name = 'require("team.late") .. require("plugin." .. ("eno"):reverse()) .. labels.team'
    local top = 'require("neap.workload") local labels = require("team.labels")'
    local items =
      neap.json({ "manifests", folder_with(ACCOUNT:format(name), top), "--lib", fs.tempdir(LIB) }).items
    local files = items[#items].spec.modules
    files["policy.lua"] = items[#items].spec.source
    local copy = fs.tempdir(files)
    assert.equal(
      "a.conf plugin/one.lua team/labels.lua team/late.lua team/later.lua team/names/init.lua",
      carried(copy)
    )
    cli.assert_contains(snippet.plan(copy).stdout, "create ServiceAccount alater1blue")
  end)

  it("prefers the policy's own module, and then the first library's", function()
    local first, second =
      fs.tempdir({ ["x/init.lua"] = 'return "first"' }), fs.tempdir({ ["x.lua"] = "return 2" })
    local folder, parent = folder_with(ACCOUNT:format('require("x")')), fs.tempfile("p.json", snippet.parent)
    local arguments = { "render", folder, "--lib", first, "--lib", second, "-f", parent }
    assert.equal("first", neap.json(arguments).items[1].metadata.name)
    fs.write(folder .. "/x/init.lua", 'return "own"')
    assert.equal("own", neap.json(arguments).items[1].metadata.name)
  end)

  it("serves a single file and a model, and counts only what the policy uses", function()
    local lib = fs.tempdir(LIB)
    local function check(path)
      return neap.output({ "check", path, "--lib", lib }):match("revision (%x+)")
    end
    local single = fs.tempfile("one.lua", snippet.policy('require("team.names") return {}'))
    local folder = folder_with("return {}")
    fs.write(folder .. "/model.lua", 'assert(require("team.names") == "red") return {}')
    local before = { check(single), check(folder) }
    fs.write(lib .. "/team/later.lua", "return 0")
    assert.equal(before[1], check(single))
    fs.write(lib .. "/team/names/init.lua", 'return "red"')
    assert.not_equal(before[1], check(single))
    assert.equal(before[2], check(folder))
    neap.output({ "simulate", folder, "--lib", lib, "-f", fs.tempfile("p.json", snippet.parent) })
  end)

  it("names the library's own file in an error", function()
    local lib = fs.tempdir(LIB)
    for name, message in pairs({
      ["team.failing"] = lib .. "/team/failing.lua:2: no",
      ["team.none"] = "there is no team/none.lua in the policy's folder or " .. lib,
      ["model"] = lib .. "/model.lua would count as the policy's model",
    }) do
      cli.assert_fails({ "check", folder_with("", ("require(%q)"):format(name)), "--lib", lib }, message)
    end
  end)
end)
