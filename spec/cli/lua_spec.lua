local snippet = require("spec.support.snippet")

local value, raises = snippet.value, snippet.assert_raises

describe("a policy's Lua", function()
  it("has only the globals that do no I/O", function()
    local names = value([[
      local names = {}
      for name in pairs(_G) do names[#names + 1] = name end
      return table.concat(names, " ")]])
    assert.equal(
      "_G _VERSION assert error getmetatable ipairs math next pairs pcall print rawequal rawget rawlen rawset "
        .. "require select setmetatable string table tonumber tostring type utf8 xpcall",
      names
    )
    assert.same({ "nil", "nil" }, value('return { type(math.random), type(("").dump) }'))
  end)

  it("goes through keys in order, with pairs and with next", function()
    local orders = value([[
      local t = { b = 1, a = 1, B = 1, ab = 1, [10] = 1, [2] = 1, [2.5] = 1, [-1] = 1, [true] = 1 }
      local by_pairs, by_next = {}, {}
      for key in pairs(t) do by_pairs[#by_pairs + 1] = tostring(key) end
      for key in next, t do by_next[#by_next + 1] = tostring(key) end
      return { table.concat(by_pairs, " "), table.concat(by_next, " "), (next(t, "a")) }]])
    assert.same({ "true -1 2 2.5 10 B a ab b", "true -1 2 2.5 10 B a ab b", "ab" }, orders)
  end)

  it("may remove keys, and nest loops, while going through a table", function()
    local seen = value([[
      local t, seen = { a = 1, b = 2, c = 3 }, ""
      for key in pairs(t) do seen = seen .. key; t.b = nil end
      for outer in next, t do for inner in next, t do seen = seen .. " " .. outer .. inner end end
      for key in next, t do t[key] = nil end
      return seen .. " " .. tostring(next(t))]])
    assert.equal("ac aa ac ca cc nil", seen)
  end)

  it("goes through a large table with next well within its time", function()
    local count = value([[
      local t, count = {}, 0
      for i = 1, 30000 do t["key" .. i] = i end
      for _ in next, t do count = count + 1 end
      return count]])
    assert.equal(30000, count)
  end)

  it("sorts stably", function()
    local expected = {}
    for rest = 0, 2 do
      for i = rest, 200, 3 do
        expected[#expected + 1] = i
      end
    end
    local sorted = value([[
      local list = {}
      for i = 0, 200 do list[#list + 1] = i end
      table.sort(list, function(a, b) return a % 3 < b % 3 end)
      return list]])
    assert.same(expected, sorted)
    assert.same({ "a", "b", "c" }, value('local list = { "c", "a", "b" } table.sort(list) return list'))
  end)

  it("reports an error with its file, line and traceback", function()
    local said = raises('local function inner()\nerror("boom")\nend\ninner()', "main.lua:2: boom")
    assert.matches("policy snippet: component main", said, 1, true)
    assert.matches("main.lua:2: in inner", said, 1, true)
    assert.matches("main.lua:4", said, 1, true)
  end)
end)

describe("what desired returns", function()
  local service = 'return { { apiVersion = "v1", kind = "Service", metadata = { name = "a" }, %s } }'
  for _, case in ipairs({
    { "return", "desired returned nil, not a list of objects" },
    { 'return { kind = "Service" }', "desired returned one object, not a list" },
    { "return { false }", "desired()[1] must be an object, not a boolean" },
    { "return { [2] = {} }", "desired()[1] is nil: a list must run from 1 without gaps" },
    { service:format("spec = { 1, a = 2 }"), "desired()[1].spec mixes list entries and named keys" },
    { service:format("spec = { n = 0 / 0 }"), "desired()[1].spec.n is NaN" },
    { service:format("spec = { n = math.huge }"), "desired()[1].spec.n is infinite" },
    { service:format('spec = { ["a.b"] = "\\xff" }'), 'desired()[1].spec["a.b"] is not valid UTF-8' },
    { service:format("spec = { [1.5] = 1 }"), "spec has a key that is neither a string nor an integer" },
    { service:format("spec = print"), "desired()[1].spec is a function" },
    { service:format('neap = { updat = "once" }'), 'neap.updat is not a known key; did you mean "update"?' },
    { service:format('neap = { update = "never" }'), "neap.update must be apply, manual or once" },
    { service:format('neap = { ignore = { "spec" } }'), "neap.ignore[1] must be a JSON pointer" },
    { service:format("neap = { protect = true }"), "neap.protect must be a reason, or false" },
    { "local all = {} for i = 1, 10001 do all[i] = {} end return all", "up to 10000 objects" },
  }) do
    it("is refused with: " .. case[2], function()
      raises(case[1], case[2])
    end)
  end
end)

describe("the module neap", function()
  it("encodes JSON canonically, with exact integers and marked lists", function()
    assert.equal(
      '{"a":[],"b":{},"half":0.5,"max":9223372036854775807,"none":null,"nul":"\\u0000é","whole":3}',
      value([[return neap.json.encode({
        whole = 6 / 2, half = 0.5, max = math.maxinteger, b = {}, a = neap.array(), none = neap.null, nul = "\0é",
      })]])
    )
  end)

  it("decodes JSON and YAML without loss", function()
    local text = '{"a":[],"b":{},"c":null,"d":[null,-9007199254740993],"k\\u0000":"\\u0000"}'
    local through = "local v = neap.json.decode([[%s]]) return neap.json.encode(%s)"
    assert.equal(text, value(through:format(text .. " ", "v")))
    assert.equal(text, value(through:format(text .. " ", "neap.yaml.decode(neap.yaml.encode(v))")))
    assert.same({ mode = 420, up = true }, value('return neap.yaml.decode("mode: 0644\\nup: yes")'))
  end)

  it("gives nil and a message for malformed text", function()
    local outcomes = value([[
      local function outcome(result, err) return type(result) .. " " .. type(err) end
      return {
        outcome(neap.json.decode("{")), outcome(neap.yaml.decode("a: [")), outcome(neap.yaml.decode("a\n---\nb")),
        outcome(neap.base64.decode("*")), outcome(neap.quantity("1 GB")),
      }]])
    assert.same({ "nil string", "nil string", "nil string", "nil string", "nil string" }, outcomes)
  end)

  it("hashes, converts base64 and reads quantities", function()
    assert.same(
      {
        "44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a",
        "AP8=",
        true,
        "1610612736",
        "0.5",
        "2",
      },
      value([[return {
        neap.hash({}), neap.base64.encode("\0\xff"), neap.base64.decode("AP8=") == "\0\xff",
        tostring(neap.quantity("1.5Gi")), tostring(neap.quantity("500m")), tostring(neap.quantity(2)),
      }]])
    )
  end)

  it("prints and copies small and large tables alike", function()
    assert.is_true(value([[
      for size = 0, 60 do
        local map, list, parts = {}, neap.array({}), {}
        for index = 1, size do
          local key = ("k%02d"):format(index)
          map[key], list[index] = { index, 'é"\\\n\127', true }, index
          parts[index] = ('"%s":[%d,"é\\"\\\\\\n\127",true]'):format(key, index)
        end
        local text = ('{"list":[%s],"map":{%s}}'):format(table.concat(list, ","), table.concat(parts, ","))
        local copy = neap.merge({ map = map, list = list })
        assert(neap.json.encode(copy) == text and (size == 0 or copy.map.k01 ~= map.k01), size)
        assert(neap.json.encode({ 0.5, copy }) == ("[0.5,%s]"):format(text), size)
      end
      return true]]))
  end)

  it("reads timestamps", function()
    local read = value([[return {
      neap.time("2024-02-29T00:00:01Z"), neap.time("1970-01-01T02:00:00.9+01:00"),
      select(2, neap.time("2025-02-29T00:00:00Z")),
    }]])
    assert.same({ 1709164801, 3600, "the text is not a timestamp such as 2025-01-31T12:00:00Z" }, read)
  end)

  describe("merges", function()
    for _, case in ipairs({
      { "maps deeply", "{ a = { b = 1 } }, nil, { a = { c = 2 } }, { d = 3 }", '{"a":{"b":1,"c":2},"d":3}' },
      { "null as removal", "{ a = 1 }, { a = neap.null, b = { c = neap.null } }", '{"b":{}}' },
      {
        "plain lists by replacing",
        "{ a = { 1, 2 }, b = { 1 } }, { a = { 3 }, b = neap.array() }",
        '{"a":[3],"b":[]}',
      },
      {
        "named entries by name",
        '{ { name = "a", x = 1 }, { name = "b" } }, { { name = "c" }, { name = "a", y = 2 } }',
        '[{"name":"a","x":1,"y":2},{"name":"b"},{"name":"c"}]',
      },
      {
        "entries that share a name without losing one",
        '{ { name = "a", x = 1 } }, { { name = "a", x = 2 }, { name = "a", x = 3 } }',
        '[{"name":"a","x":2},{"name":"a","x":3}]',
      },
      { "an empty list into named entries", '{ { name = "a" } }, neap.array()', '[{"name":"a"}]' },
      { "keeping the marks of lists", "{ a = neap.array() }, {}", '{"a":[]}' },
    }) do
      it(case[1], function()
        assert.equal(case[3], value(("return neap.json.encode(neap.merge(%s))"):format(case[2])))
      end)
    end

    it("into a copy that shares nothing with its arguments", function()
      local after = value([[
        local base, over = { a = { n = 1 }, f = print }, { a = { m = 1 }, b = { n = 1 } }
        local merged = neap.merge(base, over)
        merged.a.n, merged.b.n = 2, 2
        return { base.a, over.b, merged.f == print }]])
      assert.same({ { n = 1 }, { n = 1 }, true }, after)
    end)
  end)
end)
