local cli = require("spec.support.cli")
local fs = require("spec.support.fs")
local json = require("spec.support.json")
local neap = require("spec.support.neap")

local RECORD = {
  version = 1,
  policy = "db",
  revision = "0123456789abcdef",
  components = {
    secrets = { order = 0, ready = true },
    backup = { order = 2, ready = false, held = true, waiting = "it comes after members" },
    members = {
      order = 1,
      ready = false,
      waiting = "db-1 is catching up",
      members = {
        {
          name = "db-0",
          role = "primary",
          revision = "aaaa",
          current = false,
          healthy = true,
          phase = "active",
        },
        {
          name = "db-1",
          role = "replica",
          revision = "bbbb",
          healthy = false,
          phase = "joining",
          note = "lag 9",
        },
        { name = "db-10" },
      },
    },
  },
  fence = {
    counter = 3,
    step = { verb = "evict", kind = "v1/Pod", name = "db-1", reason = "it is outdated" },
  },
}

local function database(status, annotations)
  local metadata = { name = "db", namespace = "shop", annotations = annotations }
  return { apiVersion = "example.com/v1", kind = "Database", metadata = metadata, status = status }
end

describe("status -f", function()
  it("puts in a row what matters most: an error, an outage, then the forecast's wait", function()
    local function parent(name, condition, forecast)
      local record = json.decode(json.encode(RECORD))
      record.forecast = forecast
      local object = database({ neap = record, conditions = { condition } })
      object.metadata.name = name
      return object
    end
    local held = { restarts = 7, waiting = { message = "an approval" } }
    local file = cli.file({
      parent("db10", { type = "Ready", status = "True" }, held),
      parent("db9", { type = "Available", status = "False", message = "no primary\nat all" }, held),
      parent("db8", { type = "Degraded", status = "True", message = "a \27[1m disk" }),
    })
    cli.assert_contains(
      neap.output({ "status", "--brief", "-f", file }):gsub(" +", " "),
      "shop database/db8 Degraded 1/3 db-0 1 a \\",
      "shop database/db9 Unavailable 1/3 db-0 7 no primary\n",
      "shop database/db10 Healthy 1/3 db-0 7 an approval\n"
    )
    cli.assert_fails({ "status", "--watch", "-f", file }, "leave out -f")
  end)

  it("draws components and members, with what is waited for and the last error", function()
    local conditions = {
      { type = "Ready", status = "False", reason = "PolicyError", message = "it broke\nhere" },
      { type = "Degraded", status = "True", reason = "PolicyError", message = "it broke\nhere" },
    }
    assert.equal(
      [[
Database shop/db: Degraded
Policy db, revision 0123456789abcdef
├─ secrets  ready
├─ members  waiting: db-1 is catching up
│  ├─ db-0   primary  aaaa  healthy, outdated
│  ├─ db-1   replica  bbbb  unhealthy, joining: lag 9
│  └─ db-10                 health unknown
└─ backup   held: it comes after members
Under way: evict Pod db-1: it is outdated
Last error (PolicyError):
  it broke
  here
]],
      neap.output({ "status", "-f", cli.file({ database({ neap = RECORD, conditions = conditions }) }) })
    )
  end)

  it("shows an outage first, and each member's condition, node and missing improvements", function()
    local members = {
      { name = "db-0", condition = "stranded", node = "node-1", note = "is stranded since noon" },
      { name = "db-1", condition = "serving", node = "node-22", healthy = true, draining = true },
      {
        name = "db-2",
        condition = "serving",
        node = "node-3",
        healthy = false,
        lacks = { "zones", "ndots" },
      },
      { name = "db-3", condition = "gone" },
    }
    local set = { waiting = "db-0 is stranded", members = members, summary = { budget = "closed" } }
    local record = { policy = "db", revision = "r", components = { members = set } }
    local outage = { type = "Available", status = "False", reason = "NoPrimary", message = "nobody leads" }
    outage.lastTransitionTime = "2030-01-01T03:00:00Z"
    local conditions = { { type = "Ready", status = "False", message = "db-0 is stranded" }, outage }
    local file = cli.file({ database({ neap = record, conditions = conditions }) })
    assert.equal(
      [[
Database shop/db: Progressing, unavailable (db-0 is stranded)
Policy db, revision r
└─ members  waiting (budget closed): db-0 is stranded
   ├─ db-0  node-1   stranded since noon
   ├─ db-1  node-22  healthy, its node is draining
   ├─ db-2  node-3   serving (until it restarts, it lacks zones, ndots)
   └─ db-3           gone
Available is False (NoPrimary, since 2030-01-01T03:00:00Z): nobody leads
]],
      neap.output({ "status", "-f", file })
    )
    local component = neap.json({ "status", "-f", file }).policies[1].components[1]
    assert.same({ members, set.summary }, { component.members, component.summary })
  end)

  it("reads the record from an annotation too", function()
    local annotations = { ["record.neap.dev/db"] = json.encode(RECORD), ["record.neap.dev/torn"] = "{" }
    local policies = neap.json({ "status", "-f", cli.file({ database(nil, annotations) }) }).policies
    assert.equal(1, #policies)
    assert.same({ name = "secrets", ready = true, held = false }, policies[1].components[1])
    assert.same(RECORD.components.members.members, policies[1].components[2].members)
  end)

  it("gives each object's verdict, by the rule for its kind or by a script", function()
    local script = 'return { status = "Suspended", message = "asleep since " .. obj.status.since }'
    local folder = fs.tempdir({ ["example.com/Database/health.lua"] = script })
    local verdict =
      neap.json({ "status", "-f", cli.file({ database({ since = "noon" }) }), "--health-dir", folder })
    assert.same({ "Suspended", "asleep since noon" }, { verdict.status, verdict.message })

    local claims = {}
    for index, phase in ipairs({ "Bound", "Lost" }) do
      local metadata = { name = "c" .. index }
      claims[index] =
        { apiVersion = "v1", kind = "PersistentVolumeClaim", metadata = metadata, status = { phase = phase } }
    end
    local items = neap.json({ "status", "-f", cli.file(claims) }).items
    assert.same({ "Healthy", "Degraded" }, { items[1].status, items[2].status })
  end)

  it("survives a record of the wrong shape", function()
    for _, components in ipairs({ 7, { 1, 2 }, { a = 1 }, { a = { members = { 1, { name = 2 } } } } }) do
      local file =
        cli.file({ database({ neap = { policy = "db", components = components, fence = { step = 1 } } }) })
      cli.assert_contains(neap.output({ "status", "-f", file }), "Policy db")
    end
  end)

  it("says what it needs", function()
    cli.assert_fails({ "status" }, "KIND/NAME")
    cli.assert_fails({ "status", "web/" }, 'expected one KIND/NAME, not "web/"')
    cli.assert_fails({ "status", "web/a", "-f", "examples/web/web.yaml" }, "not both")
    cli.assert_fails({ "status", "-f", "examples/web/web.yaml", "--health-dir", "absent" }, "absent")
  end)
end)
