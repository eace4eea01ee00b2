---@meta neap

---A Kubernetes object.
---@class neap.Object
---@field apiVersion string
---@field kind string
---@field metadata neap.Metadata
---@field neap? neap.Directives How neap treats the object. Never sent.
---@field [string] any

---@class neap.Metadata
---@field name string
---@field namespace? string The parent's, by default.
---@field labels? table<string, string>
---@field annotations? table<string, string>
---@field [string] any

---@class neap.Directives
---@field update? "apply"|"manual"|"once" `manual`: create, then only metadata. `once`: never create again.
---@field recreate? string[] JSON pointers whose change means delete and create.
---@field orphan? boolean With `recreate`: keep the object's dependents.
---@field prune? "delete"|"keep" `keep` outlives the parent; it is the default for claims and Namespaces.
---@field protect? string|false A reason not to prune, recreate, evict or delete it.
---@field ignore? string[] JSON pointers that are sent on create and then left to others.
---@field adopt? boolean Take over an existing object that has no controller.
---@field ready? boolean In place of the kind's rule.
---@field repair? boolean It restores what already ran, so it is written even while the component is held.

---Text in kubectl's syntax, a map of labels, or a LabelSelector.
---@alias neap.Selector string|table

---@class neap.Parent
---@field apiVersion string
---@field kind string
---@field spec? table The OpenAPI schema of `spec`. If present, neap defines the kind.
---@field selector? neap.Selector Serve only parents with these labels.
---@field validate? fun(ctx: neap.Context) Checks the spec before any component runs, and calls `ctx:refuse` on a bad one.
---@field scope? "Namespaced"|"Cluster"
---@field plural? string
---@field shortNames? string[]
---@field columns? { name: string, type: string, jsonPath: string, description?: string, priority?: integer }[]
---@field scale? { spec: string, status: string, selector?: string } Paths such as ".spec.replicas", for `kubectl scale` and autoscalers.
---@field versions? (string|neap.Version)[] Further versions of the kind, with the same schema. That of `apiVersion` is the stored one.

---@class neap.Version
---@field name string Such as "v1beta1".
---@field served? boolean False: it stays in the CRD, but the API server refuses it.
---@field deprecated? boolean Whoever uses it gets a warning.
---@field deprecationWarning? string The text of that warning.

---@class neap.Read
---@field kind string Such as "v1/Node".
---@field namespace? string
---@field selector? neap.Selector
---@field watch? boolean False: keep no cache, and read it only with `ctx:fetch`.
---@field optional? boolean True: while the kind cannot be listed, reads find nothing and the policy is served all the same.

---@class neap.Rule
---@field apiGroups string[]
---@field resources string[]
---@field verbs string[]
---@field resourceNames? string[]

---@class neap.Component
---@field desired fun(ctx: neap.Context): neap.Object[]
---@field after? string[] Components that must be ready before this one starts or changes.
---@field repair? fun(ctx: neap.Context): neap.Object[] Runs, held, if `desired` cannot. Only what has `repair = true` counts.
---@field finalize? fun(ctx: neap.Context): boolean Runs when the parent is deleted, until it returns true.
---@field owns? string[] Added to the policy's, so that a library can declare what it needs.
---@field reads? (string|neap.Read)[] Likewise.
---@field rbac? neap.Rule[] Likewise.
---@field operations? table<string, neap.OperationSpec> Likewise.
---@field schedules? neap.Schedules Likewise.
---@field hooks? table A library's replaceable functions and settings. The core does not look inside.

---@class neap.Policy
---@field name string
---@field parent neap.Parent
---@field owns? string[] The kinds of its children, such as "apps/v1/Deployment".
---@field reads? (string|neap.Read)[]
---@field rbac? neap.Rule[] Further permissions, for probes and actions.
---@field components table<string, neap.Component>
---@field status? fun(ctx: neap.Context): table
---@field operations? table<string, neap.OperationSpec>
---@field schedules? neap.Schedules

---@class neap
---@field null lightuserdata JSON's null. In `neap.merge` and in a merge patch it removes a key.
local neap = {}

---Marks a table as a policy and returns it. It is checked once the whole file has run.
---@param policy neap.Policy
---@return neap.Policy
function neap.policy(policy) end

---A deep copy of `base` with each further table laid over it; nil ones are skipped. Lists whose entries all
---have a `name` merge by name, other lists are replaced, and `neap.null` removes a key.
---@generic T: table
---@param base T
---@param ... table?
---@return T
function neap.merge(base, ...) end

---Whether the object has the annotation, with a value other than `false`, `no`, `off` or `0` in any letter case.
---@param object neap.Object?
---@param key string
---@return boolean
function neap.asked(object, key) end

---SHA-256 of the value's canonical JSON, as 64 hex digits.
---@param value any
---@return string
function neap.hash(value) end

---Marks a table as a list, so that it is `[]` when empty even where no schema says so.
---@generic T: table
---@param list? T
---@return T
function neap.array(list) end

---A quantity, such as "500m" or "1Gi", in base units.
---@param quantity string|number
---@return number? value
---@return string? err
function neap.quantity(quantity) end

---A timestamp, such as "2025-01-31T12:00:00Z", in whole seconds since 1970, as `ctx:now()` counts them.
---@param timestamp string
---@return integer? seconds
---@return string? err
function neap.time(timestamp) end

---The reverse of `neap.time`, in UTC.
---@param seconds integer
---@return string
function neap.timestamp(seconds) end

---The bytes of a file in the policy's folder. Inside a function, write out the path or its folder, as in
---`neap.file("conf/" .. name)`, so that the file travels with the policy.
---@param path string
---@return string
function neap.file(path) end

---A copy of the string or table with each `${a.b}` filled in. One that stands alone keeps its type, an unknown
---name is an error, and `$${` gives `${`.
---@param value any
---@param variables table Such as `ctx`.
---@return any
function neap.template(value, variables) end

---@class neap.Codec
---@field encode fun(value: any): string
---@field decode fun(text: string): any, string? Gives nil and a message if the text is malformed.

---@type neap.Codec
neap.json = nil

---@class neap.Yaml: neap.Codec
---@field decode_all fun(text: string): any[]?, string? Every document but the empty ones, or nil and a message.

---@type neap.Yaml
neap.yaml = nil

---@type neap.Codec
neap.base64 = nil

---@alias neap.Algorithm "sha1"|"sha256"|"sha512"

---Each gives bytes, as many as the algorithm's digest has.
---@class neap.Crypto
---@field digest fun(algorithm: neap.Algorithm, data: string): string
---@field hmac fun(algorithm: neap.Algorithm, key: string, data: string): string
---@field pbkdf2 fun(algorithm: neap.Algorithm, password: string, salt: string, iterations: integer): string
neap.crypto = nil

return neap
