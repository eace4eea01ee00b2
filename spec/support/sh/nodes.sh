# shellcheck shell=bash
# Real nodes: a kubelet, containerd and kube-proxy each, in namespaces of their own.
# Needs control-plane.sh. Nothing here changes the host's network, mounts or kernel settings.

POD_NET=10.244.0.0/16

node_address() { echo "10.250.0.1$1"; }

node_pod_net() { echo "10.244.$1.0/24"; }

# The network that joins the control plane and the nodes. It has no route out.
create_network() {
  mount -t tmpfs tmpfs /run
  ip link set lo up
  ip link add nodes type bridge
  ip address add "$GATEWAY/24" dev nodes
  ip link set nodes up
  sysctl -qw net.ipv4.ip_forward=1
}

start_dns() {
  cat >Corefile <<END
.:53 {
  kubernetes cluster.local in-addr.arpa {
    kubeconfig $NEAP_CLUSTER/pki/components spec
    pods insecure
    ttl 1
  }
}
END
  spawn dns coredns -conf Corefile
}

start_nodes() {
  local n
  spawn scheduler kube-scheduler --kubeconfig pki/components --leader-elect=false --secure-port 0
  start_dns
  for ((n = 1; n <= $1; n++)); do
    ip netns add "node$n"
    ip link add "to-node$n" master nodes up type veth peer eth0 netns "node$n"
    ip route add "$(node_pod_net "$n")" via "$(node_address "$n")"
    spawn "node$n" nsenter --net="/run/netns/node$n" unshare --mount --uts --pid --fork --mount-proc \
      "$SUPPORT/bin/cluster" _enter-cgroup "$n"
  done
  # Specs reach ClusterIPs through the first node's kube-proxy.
  ip route add "$SERVICE_NET" via "$(node_address 1)"
  for ((n = 1; n <= $1; n++)); do await 180 kubectl wait --for condition=Ready "node/node$n"; done
}

# This process's folder in each cgroup hierarchy, of version 1 or 2.
current_cgroups() {
  local controllers path
  while IFS=: read -r _ controllers path; do
    if [[ -z $controllers ]]; then
      findmnt -rn -t cgroup2 -o TARGET | sed -n "1s|\$|${path%/}|p"
    else
      echo "/sys/fs/cgroup/${controllers#name=}${path%/}"
    fi
  done </proc/self/cgroup
}

# Moves this process into new cgroups, and lists them for remove_cgroups.
create_cgroups() {
  local name=$1 parent setting
  for parent in $(current_cgroups); do
    mkdir -p "$parent/$name"
    echo "$parent/$name" >>"$NEAP_CLUSTER/cgroups"
    for setting in cpuset.cpus cpuset.mems; do
      [[ $parent != /sys/fs/cgroup/cpuset* ]] || cat "$parent/$setting" >"$parent/$name/$setting"
    done
    echo $$ >"$parent/$name/cgroup.procs"
  done
}

# set_frozen NODE 1|0: the node's cgroup holds its kubelet, containerd, kube-proxy and containers.
set_frozen() {
  local folder
  require_running
  while read -r folder; do
    [[ $folder == *-"$1" && -e $folder/cgroup.freeze ]] || continue
    echo "$2" >"$folder/cgroup.freeze"
    await 60 grep -qx "frozen $2" "$folder/cgroup.events"
    return
  done <"$NEAP_CLUSTER/cgroups"
  die "no node '$1' with a cgroup of version 2"
}

remove_cgroups() {
  local folder
  [[ -e $NEAP_CLUSTER/cgroups ]] || return 0
  while read -r folder; do
    [[ ! -d $folder ]] || await 60 find "$folder" -depth -type d -delete
  done <"$NEAP_CLUSTER/cgroups"
}

# Shows the node its own cgroups as the root of each hierarchy.
remount_cgroups() {
  local mounts target type options
  mounts=$(findmnt -rn -t cgroup,cgroup2 -o TARGET,FSTYPE,FS-OPTIONS)
  while read -r target type options; do
    umount "$target"
    mount -t "$type" -o "$options" cgroup "$target"
  done <<<"$mounts"
  # Version 2 hands controllers down only from a cgroup that holds no process.
  if [[ -e /sys/fs/cgroup/cgroup.subtree_control ]]; then
    mkdir -p /sys/fs/cgroup/node
    echo $$ >/sys/fs/cgroup/node/cgroup.procs
    sed -E 's/[^ ]+/+&/g' /sys/fs/cgroup/cgroup.controllers >/sys/fs/cgroup/cgroup.subtree_control
  fi
}

# The kubelet insists on these machine-wide settings. It gets files that say so, and the host keeps its own.
mask_kernel_settings() {
  local setting file
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    file=$(mktemp -p /run)
    echo "${setting#*=}" >"$file"
    [[ ! -e /proc/sys/${setting%=*} ]] || mount --bind "$file" "/proc/sys/${setting%=*}"
  done
}

isolate_node() {
  hostname "node$1"
  ip link set lo up
  ip address add "$(node_address "$1")/24" dev eth0
  ip link set eth0 up
  ip route add default via "$GATEWAY"
  sysctl -qw net.ipv4.ip_forward=1 net.ipv4.conf.all.rp_filter=0 net.ipv4.conf.eth0.rp_filter=0
  remount_cgroups
  mount -t tmpfs tmpfs /run
  mount --bind lib /var/lib
  mount --bind log /var/log
  mask_kernel_settings
  mount --make-rshared /
}

start_containerd() {
  cat >cni/pods.conflist <<END
{
  "cniVersion": "1.0.0",
  "name": "pods",
  "plugins": [{
    "type": "ptp",
    "ipam": { "type": "host-local", "subnet": "$(node_pod_net "$1")", "routes": [{ "dst": "0.0.0.0/0" }] }
  }]
}
END
  cat >containerd.toml <<END
version = 2
grpc.address = "$PWD/containerd.sock"
[plugins."io.containerd.internal.v1.opt"]
path = "$PWD/opt"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/pause:1"
restrict_oom_score_adj = true
disable_apparmor = true
stats_collect_period = 120
cni = { bin_dir = "/usr/lib/cni", conf_dir = "$PWD/cni" }
END
  spawn "node$1-containerd" containerd --config containerd.toml
  await 60 ctr --address containerd.sock version
}

start_kubelet() {
  cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://$PWD/containerd.sock
authentication: { x509: { clientCAFile: $NEAP_CLUSTER/pki/ca.crt } }
clusterDNS: [$GATEWAY]
clusterDomain: cluster.local
resolvConf: ""
maxPods: 200
syncFrequency: 20s
nodeLeaseDurationSeconds: 20
failSwapOn: false
cgroupsPerQOS: false
enforceNodeAllocatable: []
localStorageCapacityIsolation: false
protectKernelDefaults: true
oomScoreAdj: $(</proc/self/oom_score_adj)
imageGCHighThresholdPercent: 100
evictionHard: { memory.available: 50Mi }
volumePluginDir: $PWD/volume-plugins
END
  spawn "node$1-kubelet" kubelet --config kubelet.yaml --kubeconfig "$NEAP_CLUSTER/pki/nodes" \
    --node-ip "$(node_address "$1")" --node-labels "topology.kubernetes.io/zone=zone$1" --housekeeping-interval 60s
}

start_kube_proxy() {
  spawn "node$1-proxy" kube-proxy --kubeconfig "$NEAP_CLUSTER/pki/nodes" --proxy-mode nftables \
    --cluster-cidr $POD_NET --oom-score-adj "$(</proc/self/oom_score_adj)" --conntrack-max-per-core 0 \
    --conntrack-tcp-timeout-established 0 --conntrack-tcp-timeout-close-wait 0
}

# Process 1 of a node.
run_node() {
  mkdir -p "$NEAP_CLUSTER/node$1"/{cni,lib,log}
  cd "$NEAP_CLUSTER/node$1" || return
  isolate_node "$1"
  start_containerd "$1"
  start_kubelet "$1"
  start_kube_proxy "$1"
  wait
}
