-- The Jobs' scripts, run by bash, with a `java` that plays BookKeeper's shell.
local fs = require("spec.support.fs")
local process = require("spec.support.process")

local scripts = assert(loadfile("policies/pulsar/scripts.lua", "t", {
  require = function(name)
    return dofile(("policies/pulsar/%s.lua"):format(name))
  end,
}))()

local JAVA = [[
#!/bin/bash
all=$*
command=${all##*/server.conf }
echo "$command" >>"$HOME/calls"
if [ "$command" = "listledgers -meta" ]; then cat "$HOME/answer"; fi
[ "$command" != "$FAILING" ]
]]

local SESSION = "12:00 INFO  [main] ClientCnxn: Session establishment complete on server z\n"

local function ledger(...)
  local prefix = "12:00 INFO  [main] ListLedgersCommand: "
  local metadata = "LedgerMetadata{formatVersion=3, ensembleSize=%d, state=CLOSED, ensembles={0=[%s]}}\n"
  return prefix .. "ledgerID: 1\n" .. prefix .. metadata:format(select("#", ...), table.concat({ ... }, ", "))
end

--- As BookKeeper 4.18 logs it.
local function entry(...)
  local metadata = ledger(...):match("LedgerMetadata[^\n]*")
  return ("12:00 INFO  [main] ListLedgersCommand: log entry {ledgerId=1, metadata=%s}\n"):format(metadata)
end

---@return string? complaint
---@return string calls
local function run(script, answer, failing)
  local home = fs.tempdir({ java = JAVA, answer = answer })
  process.output({ "chmod", "+x", home .. "/java" })
  local text = scripts[script]:gsub("/tmp/", home .. "/"):gsub("/dev/termination%-log", "/dev/null")
  local env = { HOME = home, PATH = home .. ":/usr/bin:/bin", CLASSPATH = "lib", FAILING = failing }
  env.BOOKIE, env.BOOKIES = "b-1:3181", "2"
  local result = process.run({ "bash", "-c", text }, { env = env })
  return result.status ~= 0 and result.stderr or nil, fs.read(home .. "/calls")
end

describe("the Job that decommissions a bookie", function()
  it("recovers it, finds it in no ledger, and then removes its cookie", function()
    for _, ledgers in ipairs({ "", ledger("b-0:3181", "b-11:3181", "ab-1:3181"), entry("b-0:3181") }) do
      local complaint, calls = run("decommission", SESSION .. ledgers)
      assert.is_nil(complaint)
      assert.equal("recover -f b-1:3181\nlistledgers -meta\nrecover -f --deleteCookie b-1:3181\n", calls)
    end
  end)

  local other = ledger("b-0:3181")
  for _, case in ipairs({
    { "ledgers name it", "holds 2 ledgers", SESSION .. ledger("b-1:3181") .. ledger("b-0:3181", "b-1:3181") },
    { "an entry of 4.18 names it", "holds 1 ledgers", SESSION .. entry("b-0:3181") .. entry("b-1:3181") },
    {
      "an entry of 4.18 lacks its values",
      "cannot be understood",
      SESSION .. entry("b-1:3181"):gsub(" {.*}", ""),
    },
    { "the shell says nothing", "cannot be understood", "" },
    { "a ledger has another form", "cannot be understood", SESSION .. other:gsub("ensembles=", "bookies=") },
    {
      "all lines have another form",
      "cannot be understood",
      SESSION .. other:gsub("ListLedgersCommand", "L"),
    },
    { "the list is cut short", "cannot be understood", SESSION .. other .. other:match(".-\n") },
    { "listing fails", "cannot be listed", SESSION, "listledgers -meta" },
    { "recovery fails", "", SESSION, "recover -f b-1:3181" },
  }) do
    it("fails, and keeps the cookie, if " .. case[1], function()
      local complaint, calls = run("decommission", case[3], case[4])
      assert.matches(case[2], complaint)
      assert.not_matches("deleteCookie", calls)
    end)
  end
end)

describe("the Job that surveys the ledgers", function()
  it("succeeds only if the widest is known to fit", function()
    assert.is_nil((run("survey", SESSION)))
    assert.is_nil((run("survey", SESSION .. ledger("a", "b"))))
    assert.matches(
      "an ensemble of 3 bookies",
      (run("survey", SESSION .. ledger("a", "b", "c") .. ledger("a")))
    )
    assert.matches("cannot be understood", (run("survey", "")))
  end)
end)
