local cli = require("spec.support.cli")
local fs = require("spec.support.fs")
local neap = require("spec.support.neap")
local process = require("spec.support.process")

local WEB, INPUT = "examples/web", "examples/web/web.yaml"

local function commands()
  local names = {}
  for name in neap.output({ "--help" }):match("Commands:\n(.-\n)\n"):gmatch("  (%l+)  [^\n]+\n") do
    table.insert(names, name)
  end
  assert.is_true(#names >= 6)
  return names
end

describe("help", function()
  it("gives the version", function()
    local version = fs.read("include/neap/version.h"):match('NEAP_VERSION "(.-)"')
    assert.equal("neap " .. version .. "\n", neap.output({ "--version" }))
  end)

  it("shows usage, examples and flags for every command", function()
    for _, name in ipairs(commands()) do
      local help = neap.output({ name, "--help" })
      cli.assert_contains(help, "Usage:\n  neap " .. name, "Examples:", "neap " .. name, "Flags:", "--help")
      assert.equal(help, neap.output({ "help", name }))
    end
  end)

  it("has every command and flag in the man page and in docs/cli.md", function()
    local page, docs = neap.output({ "man" }):gsub("\\%-", "-"), fs.read("docs/cli.md")
    for _, name in ipairs(commands()) do
      cli.assert_contains(page, ".SS neap " .. name)
      cli.assert_contains(docs, "neap " .. name)
    end
    for _, name in ipairs({ "plan", "manifests", "status", "check" }) do
      for flag in neap.output({ name, "--help" }):match("Flags:(.*)"):gmatch("%-%-[%l-]+") do
        cli.assert_contains(page, flag)
        cli.assert_contains(docs, flag)
      end
    end
  end)
end)

describe("flags", function()
  it("may be spelt as in kubectl, before or after the operands", function()
    local expected = neap.output({ "plan", WEB, "-f", INPUT, "-n", "shop" })
    cli.assert_contains(expected, "Web shop/hello")
    assert.equal(expected, neap.output({ "plan", "-f" .. INPUT, "-n=shop", WEB }))
    assert.equal(expected, neap.output({ "plan", "--filename=" .. INPUT, "--namespace", "shop", "--", WEB }))
  end)

  for _, case in ipairs({
    { { "plna" }, 'unknown command "plna"; did you mean "plan"?' },
    { { "frobnicate" }, "see 'neap --help'" },
    { { "-n", "shop", "plan" }, "the command comes before -n" },
    { { "plan", WEB, "--exit-cod" }, "did you mean --exit-code?" },
    { { "plan", WEB, "--file", INPUT }, "did you mean --filename?" },
    { { "plan", WEB, "-live" }, "did you mean --live?" },
    { { "plan", WEB, "-z" }, "unknown flag -z; see 'neap plan --help'" },
    { { "plan", WEB, "-f" }, "--filename needs a value" },
    { { "plan", WEB, "-f", INPUT, "-o", "xml" }, '--output takes text|json|markdown|html, not "xml"' },
    { { "plan", WEB, "-f", INPUT, "--param", "size" }, "--param takes KEY=VALUE" },
    { { "plan", WEB, "-f", INPUT, "-l", "a in (" }, "--selector" },
    { { "plan", WEB, "-f", INPUT, "--save", "x" }, "--save needs --live" },
    { { "plan", WEB, WEB, "-f", INPUT }, 'a policy named "web" was given already' },
    { { "plan", WEB }, "-f FILE" },
    { { "plan" }, "usage: neap plan POLICY..." },
    { { "new", "a", "b" }, 'unexpected argument "b"' },
    { { "completion", "csh" }, "bash, zsh and fish" },
  }) do
    it("refuses " .. table.concat(case[1], " "), function()
      cli.assert_fails(case[1], case[2])
    end)
  end
end)

describe("output", function()
  it("is coloured only on request when it goes to a pipe", function()
    cli.assert_lacks(neap.output({ "plan", WEB, "-f", INPUT }), "\27")
    cli.assert_contains(neap.output({ "plan", WEB, "-f", INPUT, "--color=always" }), "\27[32m  + create")
  end)

  it("is coloured on a terminal, unless NO_COLOR is set", function()
    local function on_terminal(no_color)
      local line = ("'%s' plan %s -f %s"):format(neap.path, WEB, INPUT)
      return process.output(
        { "script", "-qec", line, "/dev/null" },
        { env = { TERM = "xterm", NO_COLOR = no_color } }
      )
    end
    cli.assert_contains(on_terminal(false), "\27[32m")
    cli.assert_lacks(on_terminal("1"), "\27")
  end)

  it("that cannot be written is an error", function()
    local result = process.run({ "sh", "-c", '"$0" manifests examples/web >/dev/full', neap.path })
    assert.equal(2, result.status)
    cli.assert_contains(result.stderr, "cannot write the output")
  end)
end)

describe("completion", function()
  local function complete(...)
    local script = [[
      source <("$0" completion bash)
      COMP_WORDS=(neap "$@") COMP_CWORD=$#
      _neap
      echo "${COMPREPLY[*]}"]]
    return process.output({ "bash", "-c", script, neap.path, ... }):match("[^\n]*")
  end

  it("offers commands, flags, their values and paths in bash", function()
    assert.equal("plan", complete("pl"))
    assert.equal("--exit-code", complete("plan", "--ex"))
    assert.equal("text json markdown html", complete("plan", "-o", ""))
    assert.equal(INPUT, complete("plan", WEB, "-f", "examples/web/w"))
    assert.equal("examples/secret-copy", complete("check", "examples/secr"))
  end)

  it("covers every command in zsh and fish", function()
    local zsh, fish = neap.output({ "completion", "zsh" }), neap.output({ "completion", "fish" })
    for _, name in ipairs(commands()) do
      cli.assert_contains(zsh, "'" .. name .. ":", name .. ")")
      cli.assert_contains(fish, "-a " .. name)
    end
  end)
end)
