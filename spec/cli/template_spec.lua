local cli = require("spec.support.cli")
local snippet = require("spec.support.snippet")

local VARIABLES = [[local v = {
  name = "db", on = false, ratio = 0.5, none = neap.null, trap = "${name}\n- a: $${b}",
  db = { port = 10864 / 2, hosts = { "a", "${name}" }, empty = neap.array(), ["x-y_1"] = "z" },
}
]]

local function filled(value)
  return snippet.value(VARIABLES .. ("return neap.json.encode(neap.template(%s, v))"):format(value))
end

describe("neap.template", function()
  it("fills in text, and leaves other dollars alone", function()
    assert.equal(
      '["db:5432 false 0.5 az","${name} $name $(x) $$ $${name} {name} $","dbdb","\\u0000db",7]',
      filled([[{
        "${name}:${db.port} ${on} ${ratio} ${db.hosts.1}${db.x-y_1}",
        "$${name} $name $(x) $$ $$${name} {name} $", "${name}${name}", "\0${name}", 7,
      }]])
    )
  end)

  it("keeps the type of a value that stands alone, but not as a key", function()
    assert.equal(
      '{"5432":5432,"a":{"db.conf":[false,null,[],[]]}}',
      filled(
        '{ ["${db.port}"] = "${db.port}", '
          .. 'a = { ["${name}.conf"] = { "${on}", "${none}", "${db.empty}", neap.array() } } }'
      )
    )
    assert.equal("false", filled('"${on}"'))
  end)

  it("does not look into what it has filled in", function()
    assert.equal(
      '["${name}\\n- a: $${b}","<${name}\\n- a: $${b}>",["a","${name}"]]',
      filled('{ "${trap}", "<${trap}>", "${db.hosts}" }')
    )
  end)

  it("changes and shares neither argument, and reads ctx", function()
    local body = [[local value = { "${db}", { "${name}" } }
      local result = neap.template(value, v)
      result[1].hosts[1], result[2][1] = "changed", "changed"
      return { v.db.hosts[1], value[2][1], neap.template("${name}.${parent.metadata.namespace}", ctx) }]]
    assert.same({ "a", "${name}", "parent.default" }, snippet.value(VARIABLES .. body))
  end)

  for _, case in ipairs({
    {
      '{ spec = { args = { "", "${db.prot}" } } }',
      'spec.args[2] has ${db.prot}, which is an unknown name; did you mean "port"?',
    },
    {
      '{ data = { ["a.sh"] = "a\\n${HOME}" } }',
      'data["a.sh"] has ${HOME} on line 2, which is an unknown name; write $${ for',
    },
    { '"${name.x}"', "the value has ${name.x} on line 1, which is an unknown name" },
    { '{ "${db.hosts.3}" }', "[1] has ${db.hosts.3}, which is an unknown name" },
    { '{ "${db.}" }', "has ${db.}, which is an unknown name" },
    { '{ "${A:-b}" }', "has ${A:-b}, which is no name such as ${a.b}; write $${" },
    { '{ "${}" }', "has ${}, which is no name" },
    { '{ "${name" }', "has ${name, which is no name" },
    { '{ "${name!" }', "has ${name!, which is no name" },
    { '{ "x${db}" }', "has ${db}, which is a table, and so must stand alone" },
    { '{ "x${none}" }', "has ${none}, which is null, and so must stand alone" },
    { '{ db = 1, ["${name}"] = 2 }', "db is the same key as another" },
    { "(function(t) t.t = t return t end)({})", "a table contains itself" },
    { "nil", "the value must be a string or a table" },
  }) do
    it("says: " .. case[2], function()
      local said = snippet.assert_raises(VARIABLES .. ("neap.template(%s, v)"):format(case[1]), case[2])
      cli.assert_contains(said, "main.lua:5: neap.template: ")
    end)
  end
end)

describe("neap.yaml.decode_all", function()
  it("gives the documents that are not empty, as a list", function()
    local body = [[return {
      neap.json.encode(neap.yaml.decode_all("---\n# none\n---\na: null\n---\n- 1\n---\n")),
      neap.json.encode(neap.yaml.decode_all("")),
      select(2, neap.yaml.decode_all("a: 1\n---\nb: c: d")),
    }]]
    local values = snippet.value(body)
    assert.same({ '[{"a":null},[1]]', "[]" }, { values[1], values[2] })
    cli.assert_contains(values[3], "yaml:3:")
  end)
end)
