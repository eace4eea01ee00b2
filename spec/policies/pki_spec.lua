-- neap.pki on the model, whose invariant is that every Pod trusts every other and serves nothing expired.
local certificates = require("spec.support.certificates")
local fs = require("spec.support.fs")
local process = require("spec.support.process")
local steps = require("spec.support.steps")
local testing = require("neap.testing")

local POLICY = "spec/policies/fixtures/sealed"
local null, set = testing.null, steps.set
local ON = testing.map()
local CALM = { disrupted = {}, created = {} }

local function sealed(spec)
  return { apiVersion = "example.com/v1", kind = "Sealed", metadata = { name = "s" }, spec = spec }
end

local function play(spec, list, more)
  local options = more or {}
  options.policy, options.steps = options.policy or POLICY, list
  options.objects = { sealed(spec), table.unpack(options.objects or {}) }
  return testing.simulate(options)
end

local function condition(run)
  return steps.condition(run:get("Sealed/s"), "CertificatesValid")
end

local function signer(run, name)
  return run:get("Secret/" .. name).metadata.annotations["pki.neap.dev/signer"]
end

local function writes(run, name)
  return #run:events({ actor = "neap", kind = "Secret", name = name })
end

local function openssl(folder, words)
  return process.run({ "sh", "-c", 'cd "$0" && openssl ' .. words, folder })
end

local function given(days)
  return certificates.given("s", days)
end

describe("neap.pki", function()
  it("makes certificates that OpenSSL accepts for their names alone, as server and as client", function()
    local tls = { names = { "db.example.com", "10.1.2.3" } }
    local rendered = testing.render({ policy = POLICY, objects = { sealed({ tls = tls }) } })
    local leaf, trust = rendered:get("Secret/s-1-tls").data, rendered:get("Secret/s-ca").data
    local folder = fs.tempdir({ crt = leaf["tls.crt"], ca = trust["ca.crt"] })
    local function verifies(words)
      local decode =
        "base64 -d -A -in crt -out crt.pem && openssl base64 -d -A -in ca -out ca.pem && openssl "
      return openssl(
        folder,
        decode .. "verify -x509_strict -attime 1735690000 -CAfile ca.pem " .. words .. " crt.pem"
      ).status == 0
    end
    assert.is_true(verifies("-purpose sslserver -verify_hostname s-1.peers.default.svc"))
    assert.is_true(verifies("-purpose sslclient -verify_hostname db.example.com"))
    assert.is_true(verifies("-verify_ip 10.1.2.3"))
    assert.is_false(verifies("-verify_hostname s-0.peers"))
    assert.same({ ["ca.crt"] = leaf["ca.crt"] }, trust)
    assert.not_equal(leaf["tls.key"], rendered:get("Secret/s-0-tls").data["tls.key"])
  end)

  it("writes nothing at rest, and shows no key", function()
    local run = play({ tls = ON }, {
      { wait = 3600, expect = { writes = 0 } },
      { restart = "controller", expect = { writes = 0 } },
    })
    assert.equal("Current", condition(run).reason)
    assert.equal(1, writes(run, "s-ca-1"))
    assert.is_nil(run:text():find("PRIVATE", 1, true))
  end)

  it("is turned on and off with one roll each", function()
    local all = { "s-0", "s-1", "s-2" }
    local run = play({ replicas = 3 }, {
      set({ tls = ON }, { disrupted = all }),
      set(
        { tls = null },
        { disrupted = all, objects = { ["Secret/s-ca-1"] = null, ["Secret/s-0-tls"] = null } }
      ),
    })
    assert.is_nil(condition(run).reason)
  end)

  it("renews for four years, with a change of CA, and restarts nobody", function()
    local run = play({ tls = ON, replicas = 2 }, { { wait = "4y", expect = CALM } })
    assert.equal("2", signer(run, "s-0-tls"))
    assert.is_nil(run:get("Secret/s-ca-1"))
    assert.is_true(writes(run, "s-0-tls") >= 4 * 365 // 61)
    assert.matches("expires at 2029", condition(run).message)
  end)

  it("renews while the parent is paused, and while its spec is refused", function()
    for _, step in ipairs({
      steps.annotate("Sealed/s", "neap.dev/paused", "true"),
      set({ tls = { lifetime = "1s" } }, { degraded = "spec.tls.lifetime: must be at least 2m" }),
    }) do
      local run = play({ tls = ON, replicas = 1 }, { step, { wait = "100d", expect = step.expect } })
      assert.equal(2, writes(run, "s-0-tls"))
    end
  end)

  it("is caught by the model if Pods never reload", function()
    local policy = fs.read(POLICY .. "/policy.lua"):gsub(', reload = { "reload" }', "")
    local folder = fs.tempdir({ ["policy.lua"] = policy, ["model.lua"] = fs.read(POLICY .. "/model.lua") })
    local late =
      { wait = "70d", expect = { degraded = "s-0 does not serve its certificate: it has not reloaded" } }
    local run = play(
      { tls = ON, replicas = 1 },
      { late, { wait = "30d" } },
      { policy = folder, may_fail = true }
    )
    assert.matches("s%-0 serves a certificate that has expired", run.failures[1])
  end)

  describe("changes the CA", function()
    it("after the notice, and after a second one for clients with certificates", function()
      local function signed(number)
        return { metadata = { annotations = { ["pki.neap.dev/signer"] = number } } }
      end
      local run = play({ tls = { notice = "1h" }, clients = { "ann" } }, {
        set({ tls = { caGeneration = 2 } }, CALM),
        { wait = 3400, expect = { objects = { ["Secret/s-0-tls"] = signed("1") } } },
        { wait = 3400, expect = { objects = { ["Secret/ann-tls"] = signed("2"), ["Secret/s-ca-1"] = {} } } },
        { wait = 600, expect = { objects = { ["Secret/s-ca-1"] = null }, disrupted = {} } },
      })
      assert.equal("Current", condition(run).reason)
    end)

    it("only when every Pod trusts the new one", function()
      local run = play({ tls = { notice = "0s" } }, {
        { hang = "s-1", ["for"] = 0 },
        set({ tls = { caGeneration = 2 } }, { waiting = "s-1 does not serve its certificate" }),
      })
      assert.equal("1", signer(run, "s-0-tls"))
    end)

    it("for more certificates than one pass issues", function()
      local clients = {}
      for index = 1, 30 do
        clients[index] = "client" .. index
      end
      local run = play(
        { tls = { notice = "0s" }, clients = clients },
        { set({ tls = { caGeneration = 2 } }, CALM) }
      )
      for _, name in ipairs(clients) do
        assert.equal("2", signer(run, name .. "-tls"))
      end
      assert.equal("Current", condition(run).reason)
    end)

    it("whatever crashes, and while members come and go", function()
      local run = play({ tls = { notice = "0s" } }, {
        set({ tls = { caGeneration = 2 }, replicas = 4 }),
        set({ tls = { caGeneration = 3 }, image = "app:2" }),
      }, { faults = 5 })
      assert.equal("3", signer(run, "s-3-tls"))
    end)
  end)

  describe("never replaces by itself a CA that is", function()
    local malformed = { patch = { stringData = { ["tls.key"] = "nonsense" } }, target = "Secret/s-ca-1" }
    for name, case in pairs({
      lost = { { delete = "Secret/s-ca-1" }, "the Secret s-ca-1 is gone" },
      malformed = { malformed, "the Secret s-ca-1 is no CA: the key is not PEM text" },
    }) do
      it(name .. ", but changes it when asked", function()
        local step = case[1]
        step.expect = { degraded = case[2], writes = 0 }
        local run = play({ tls = { notice = "1m" } }, {
          step,
          {
            delete = "Pod/s-1",
            expect = { degraded = "set spec.tls.caGeneration to 2", created = { "s-1" } },
          },
          set({ tls = { caGeneration = 2 } }, CALM),
          { wait = 200, expect = CALM },
        })
        assert.equal("2", signer(run, "s-1-tls"))
        assert.equal("Current", condition(run).reason)
      end)
    end
  end)

  it("issues again a member's Secret that is lost or spoilt, and restores the published CA", function()
    local run = play({ tls = ON }, {
      { delete = "Secret/s-0-tls", expect = CALM },
      { patch = { stringData = { ["tls.crt"] = "x" } }, target = "Secret/s-1-tls", expect = CALM },
      { delete = "Secret/s-ca", expect = { objects = { ["Secret/s-ca"] = {} } } },
    })
    assert.same({ 2, 2, 1 }, { writes(run, "s-0-tls"), writes(run, "s-1-tls"), writes(run, "s-2-tls") })
  end)

  describe("with the user's Secret", function()
    it("moves to it, follows its CA and moves back, with no restart", function()
      local run = play({ tls = { notice = "0s" } }, {
        set({ tls = { secretName = "mine" } }, { disrupted = {}, objects = { ["Secret/s-ca-1"] = null } }),
        { apply = given(), ["for"] = 200, expect = CALM },
        set({ tls = { secretName = null } }, CALM),
      }, { objects = { given() } })
      assert.equal(10, writes(run, "s-0-tls"))
      assert.equal("Current", condition(run).reason)
    end)

    it("refuses one that cannot be used, and goes on with the last if it is spoilt later", function()
      local mismatched = given()
      mismatched.stringData["tls.key"] = given().stringData["tls.key"]
      play({ replicas = 3 }, {
        set({ tls = { secretName = "mine" } }, { degraded = "there is no Secret mine", disrupted = {} }),
        {
          apply = mismatched,
          expect = { degraded = "the key is not that of the certificate", disrupted = {} },
        },
        { apply = given(), expect = { disrupted = { "s-0", "s-1", "s-2" } } },
        { delete = "Secret/mine", ["for"] = 100 },
        set(
          { replicas = 4 },
          { degraded = "there is no Secret mine", objects = { ["Secret/s-3-tls"] = {} } }
        ),
      })
    end)
  end)
end)
