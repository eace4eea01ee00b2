local process = require("spec.support.process")
local snippet = require("spec.support.snippet")

local function hex(call)
  local format = 'function(c) return ("%02x"):format(c:byte()) end'
  return snippet.value(("return (neap.crypto.%s:gsub('.', %s))"):format(call, format))
end

local function openssl(words)
  return (process.run({ "sh", "-c", words }).stdout:lower():gsub(":", ""):match("(%x+)%s*$"))
end

describe("neap.crypto", function()
  for _, algorithm in ipairs({ "sha1", "sha256", "sha512" }) do
    it("agrees with the openssl program on " .. algorithm, function()
      local dgst = "printf 'a\\0b' | openssl dgst -" .. algorithm
      local sum = hex(("digest(%q, 'a\\0b')"):format(algorithm))
      assert.equal(openssl(dgst), sum)
      assert.equal(openssl(dgst .. " -hmac key"), hex(("hmac(%q, 'key', 'a\\0b')"):format(algorithm)))
      local kdf =
        "openssl kdf -keylen %d -kdfopt digest:%s -kdfopt pass:p -kdfopt salt:s -kdfopt iter:99 PBKDF2"
      assert.equal(
        openssl(kdf:format(#sum // 2, algorithm)),
        hex(("pbkdf2(%q, 'p', 's', 99)"):format(algorithm))
      )
    end)
  end

  it("names a bad argument", function()
    snippet.assert_raises("neap.crypto.hmac('md5', '', '')", 'neap.crypto.hmac: the algorithm must be "sha1"')
    snippet.assert_raises("neap.crypto.pbkdf2('sha1', '', '', 1e9)", "must be an integer from 1 to 100000")
  end)
end)

describe("neap.timestamp", function()
  it("is the reverse of neap.time", function()
    assert.equal(
      "2031-02-03T03:05:06Z",
      snippet.value("return neap.timestamp(neap.time('2031-02-03T04:05:06+01:00'))")
    )
    snippet.assert_raises("neap.timestamp('now')", "a whole number of seconds since 1970")
  end)
end)
