---@meta

---What a policy's functions are given. It is the same table throughout a pass.
---@class neap.Context
---@field parent neap.Object
---@field name string
---@field namespace string Nil for a cluster-scoped parent.
---@field spec table The parent's `spec`, defaulted; empty if it has none.
---@field params table<string, string> The installation's settings.
---@field memory table Up to 16 KiB, kept across passes and restarts. Stored before any step of the pass runs.
---@field selector table<string, string> The labels that select this parent's children, and no other's.
---@field component string The component being evaluated; nil in `status`.
---@field operations table<string, neap.Operation> Those that are running, by name.
---@field held boolean True while dependencies are unready, the parent is paused, the spec is refused or the policy fails.
local Context = {}

---A cached object, or nil. Of a kind that is only in `owns`, the cache holds only what neap has made.
---@param kind string
---@param name string
---@param namespace? string The parent's, by default.
---@return neap.Object?
function Context:get(kind, name, namespace) end

---Cached objects, sorted by namespace and name. The default namespace is the parent's; "*" means all.
---@param kind string
---@param options? { selector?: neap.Selector, namespace?: string, fields?: string[] } `fields` are JSON pointers.
---@return neap.Object[]
function Context:list(kind, options) end

---This parent's existing children of an owned kind, sorted by namespace and name.
---@param kind string
---@return neap.Object[]
function Context:children(kind) end

---Reads an object of a declared kind from the API server, past the cache. Its changes start no pass.
---@param kind string
---@param name string
---@param namespace? string
---@return neap.Object? object Nil if it does not exist.
---@return string? err Set if it could not be read.
function Context:fetch(kind, name, namespace) end

---@class neap.Http
---@field pod string|neap.Object
---@field namespace? string
---@field port integer
---@field path? string
---@field method? string GET by default.
---@field scheme? "http"|"https"
---@field headers? table<string, string>
---@field body? string
---@field tls? { ca?: string, cert?: string, key?: string, serverName?: string, insecure?: boolean } PEM text.
---@field heartbeat? string[] JSON pointers to parts of the answer's body that keep changing, and decide nothing.
---@field timeout? number Seconds: 5 by default, 300 at most.

---@class neap.Exec
---@field pod string|neap.Object
---@field namespace? string
---@field container? string
---@field command string[]
---@field stdin? string
---@field optional? boolean For a probe: the policy works without the right to ask, so `forbidden` holds nothing.
---@field timeout? number Seconds: 10 by default, 300 at most.

---Why a probe failed. `forbidden` says nothing of the Pod: neap then holds every action and removal.
---@alias neap.FailureKind "timeout"|"refused"|"unreachable"|"forbidden"|"invalid"|"failed"

---The outcome of a probe or an action: `error`, or the fields that fit it.
---@class neap.Result
---@field error? string
---@field kind? neap.FailureKind With the `error` of an `http` or `exec`, and of any action that is forbidden.
---@field ok? boolean Of an action: it succeeded, which for `http` is a 2xx status and for `exec` code 0.
---@field status? integer
---@field body? string
---@field code? integer
---@field stdout? string
---@field stderr? string
---@field object? neap.Object

---A read-only HTTP probe of a Pod. Any status is an answer.
---@param request neap.Http
---@return { status: integer, body: string }?
---@return string? err
---@return neap.FailureKind? kind
function Context:http(request) end

---A read-only command in a Pod. Any exit code is an answer.
---@param request neap.Exec
---@return { code: integer, stdout: string, stderr: string }?
---@return string? err
---@return neap.FailureKind? kind
function Context:exec(request) end

---@class neap.Target
---@field kind string
---@field name string
---@field namespace? string

---Several probes at once. The results have the keys of the requests.
---@generic K
---@param requests table<K, { http?: neap.Http, exec?: neap.Exec, fetch?: neap.Target }>
---@return table<K, neap.Result>
function Context:probe(requests) end

---@class neap.Patch: neap.Target
---@field body table
---@field type? "merge"|"json"|"strategic"
---@field subresource? string

---Exactly one of `http`, `exec`, `patch`, `evict` and `delete`.
---@class neap.Action
---@field key string Names the action within its component, from pass to pass.
---@field reason string
---@field http? neap.Http The method is POST by default.
---@field exec? neap.Exec
---@field patch? neap.Patch
---@field evict? string|neap.Object A Pod, or its name.
---@field delete? neap.Object|neap.Target
---@field disruptive? boolean Run it alone, behind the fence. Evictions and deletions always are.
---@field repair? boolean Run it even while the component is held.
---@field permitted? boolean It waits for no window or approval: `ctx:permits` has agreed, or it need not.

---Adds a step that runs after the component's objects are written. It is repeated, with backoff, for as long
---as passes ask for it, so it must be idempotent. The component is not ready meanwhile, unless it succeeded.
---@param action neap.Action
---@return neap.Result? last Nil until it has run in this process.
function Context:act(action) end

---Whether neap itself evicted or deleted the object with this uid, or recorded that step and may have sent it.
---It is false for a step that was only planned, or was refused, and holds until the parent's next removal.
---@param uid string?
---@return boolean
function Context:removed(uid) end

---A line of the parent's forecast.
---@class neap.Disruption
---@field verb "restart"|"remove"|"replace"|"stop"|"switchover"|"delete"|"act"
---@field name string
---@field kind? string "Pod" by default.
---@field target string What it leads to. With the verb this is what gets approved, so it must not vary with roles.
---@field reason? string
---@field primary? boolean It waits under `neap.dev/approval: primary`.
---@field deletes? string[] The claims that go with it.
---@field begun? boolean It does not wait: it is under way, or is a repair.
---@field from? string The target that would undo it.
---@field broken? boolean It stops nothing that serves, and so does not wait if it undoes an earlier one.
---@field unlisted? boolean An approval covers it, but only a change of roles would bring it about.

---Whether the window and the approval let a disruption begin now. Ask before its first action.
---@param disruption neap.Disruption
---@return boolean
---@return string? why_not
function Context:permits(disruption) end

---Announces all disruptions that the component has ahead, in order. If one must wait, the component is unready
---for those that come after it, and the parent stays ready.
---@param disruptions neap.Disruption[]
function Context:forecast(disruptions) end

---The fields that differ, and the cause, as in "image pg:1 -> pg:2 (spec generation 5)". `objects` are the
---ConfigMaps that the Pod mounts. If the first Pod is a live one, only the fields of the second are compared.
---@param before { pod: table, objects?: neap.Object[] }
---@param after { pod: table, objects?: neap.Object[] }
---@return string?
function Context:changes(before, after) end

---Says that the component is not ready. Its objects are still applied, and nothing is pruned.
---@param reason string
function Context:wait(reason) end

---Refuses the spec: the parent is Degraded with the reason InvalidSpec, and neap only repairs.
---@param message string Name the field.
function Context:refuse(message) end

---The time of the pass, in whole seconds since 1970.
---@return integer
function Context:now() end

---Whether a time has come. Until then it asks for a pass at that time.
---@param time number Seconds since 1970.
---@return boolean
function Context:reached(time) end

---Asks for another pass within so many seconds.
---@param seconds number
function Context:requeue(seconds) end

---Random letters and digits, different in every pass: for objects with `update = "once"`.
---@param length integer
---@return string
function Context:random(length) end

---Sets a condition for as long as passes do so. `Ready` can only be lowered, and `Degraded` only raised.
---@param condition { type: string, status: boolean|"Unknown", reason: string, message?: string }
function Context:condition(condition) end

---Records an Event on the parent, once for each unbroken run of passes that ask for it.
---@param event { reason: string, message: string, type?: "Normal"|"Warning" }
function Context:event(event) end

---Sets the metric `neap_app_NAME` of this parent, for as long as passes do so.
---@param name string Small letters, digits and underscores.
---@param value number
function Context:gauge(name, value) end

---@class neap.MemberReport
---@field name string
---@field role? string
---@field revision? string
---@field current? boolean It runs the desired revision.
---@field healthy? boolean
---@field phase? string
---@field note? string
---@field condition? "serving"|"starting"|"failing"|"silent"|"stranded"|"terminating"|"gone"
---@field node? string
---@field primary? boolean
---@field draining? boolean Its node is being drained.
---@field lacks? string[] The improvements that it takes at its next restart.

---Lists the component's members for `neap status`. A change is a write, so leave out what varies at rest.
---@param members neap.MemberReport[]
---@param summary? { budget?: "open"|"closed" }
function Context:report(members, summary) end

---@param ... any
function Context:log(...) end
