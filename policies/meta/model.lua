---@meta

---What a policy's `model.lua` returns: the application, as `neap simulate` plays it. Every function is optional.
---
---Each call runs in a fresh sandbox. All that lasts is `state`, a JSON object per parent that starts empty and
---that the functions change in place. `step` follows every call that changed it, so only `step` needs the time.
---@class neap.Model
---@field started? fun(state: table, pod: neap.ModelPod, parent: neap.Object) A Pod's containers have started.
---Of a parent that has been deleted, only the name is left.
---@field stopped? fun(state: table, name: string, graceful: boolean) They got SIGTERM, or else crashed.
---@field cut_off? fun(state: table, name: string, cut: boolean) Its node is lost, or back. Meanwhile it runs, but
---reaches nothing and nobody reaches it. A model without this function is told of a crash, and then of a start.
---@field changed? fun(state: table, object: neap.Object, deleted: boolean) A ConfigMap, Secret or claim nearby.
---@field step? fun(state: table, now: number, epoch: number?): neap.ModelView? Time, in seconds since the start, has
---come to `now`. `epoch` is the same moment in seconds since 1970, and nil while the simulator only supposes an act.
---@field node_changed? fun(state: table, node: neap.Object, deleted: boolean)
---@field http? fun(state: table, request: neap.ModelHttp): integer?, (string|table)? Status and body; nil refuses.
---@field exec? fun(state: table, request: neap.ModelExec): integer, string?, string? Exit code, stdout, stderr.
---@field command? fun(state: table, command: neap.ModelCommand): string? Returns why it cannot be done, if so.
---@field check? fun(state: table, settled: boolean): string? Returns the invariant that is broken, if any.
---@field outcome? fun(state: table, parent: neap.Object): neap.ModelOutcome What clients have lost, or lack now.
---@field offers? fun(state: table): neap.ModelOffer[] The commands that `--explore` may give now.

---The simulator asks this of what would be, with and without an act, so it must follow from `state` alone, and
---changes to `state` are dropped. `parent` has the last spec that neap accepted. Both tables give a message for each
---part of the system that is hit, such as a partition, under a name that stays the same.
---@class neap.ModelOutcome
---@field losses? table<string, string> Acknowledged writes that no disk holds any more.
---@field outages? table<string, string> What cannot serve until a member is back. Leave out an election that will
---succeed, and downtime that the spec asks for, as by a single instance.
---@field elections? integer How often the primary has changed so far. Give it if one change is enough for a roll.

---@class neap.ModelOffer
---@field command neap.ModelCommand
---@field undo? neap.ModelCommand Ends the trouble. A story does so before it expects the parent to recover.
---@field first? boolean Most stories begin with it, such as making topics. Stop offering it once it is done.
---@field weight? integer How likely it is, beside the other offers; 1 by default.

---A Pod of the parent: its child, or a Pod of a workload that is its child or the parent itself.
---A Pod whose image the scenario calls bad, or that lacks a claim, ConfigMap or Secret, does not start.
---@class neap.ModelPod
---@field name string
---@field ip string
---@field node string
---@field object neap.Object
---@field claims table<string, string> The uid of each claim that it mounts, by name: a new uid is an empty disk.
---@field config table<string, table<string, string>> The data of each ConfigMap that it uses, by name.

---What the application shows to the cluster. It holds until the next `step`.
---@class neap.ModelView
---@field pods? table<string, neap.ModelPodView> By name. A running Pod that is left out turns ready by itself.
---@field objects? neap.Object[] Applied as the application would, when they differ from the last view's.
---@field wake? number Call `step` again in so many seconds. A model at rest leaves this out.

---@class neap.ModelPodView
---@field ready? boolean
---@field role? string "primary" and "leader" mark the primary, for the timeline, expectations and failovers.
---@field writable? boolean False for a primary that refuses writes.
---@field labels? table<string, string|lightuserdata> Merged into the Pod's; `neap.null` removes one.
---@field annotations? table<string, string|lightuserdata> Likewise.
---@field exit? integer The Pod ends with this code, as a Job's does.

---Probes and actions alike. Only running Pods are asked.
---@class neap.ModelHttp
---@field pod string
---@field port integer
---@field method string
---@field path string
---@field headers? table<string, string>
---@field body? string

---@class neap.ModelExec
---@field pod string
---@field container? string
---@field command string[]
---@field stdin? string

---A scenario's `command`, as written. Its `primary` step, and a failover that `--faults` injects, come as
---`{ name = "primary", pod = ... }`: the application moves the primary to that Pod of its own accord.
---@class neap.ModelCommand
---@field name string
---@field [string] any
