# shellcheck shell=bash
# etcd, the API server and the controller manager of the cluster in $NEAP_CLUSTER.
# The caller's working directory is that folder.

SERVICE_NET=10.96.0.0/16
SERVICE_OF_API=10.96.0.1
# The control plane's address for nodes and Pods. It exists only in the sealed network.
GATEWAY=10.250.0.1

# spawn NAME COMMAND...: runs COMMAND in the background, logging to log/NAME.log.
spawn() { "${@:2}" >>"$NEAP_CLUSTER/log/$1.log" 2>&1 & }

# Ports below the ephemeral range, so that no outgoing connection takes one before it is bound.
free_ports() {
  comm -23 <(seq 20000 29999) <(ss -Htan | awk '{ sub(/.*:/, "", $4); print $4 }' | sort -u) | shuf -n "$1"
}

# certificate PATH SUBJECT [OPENSSL_ARGUMENT...]: writes PATH.key and PATH.crt.
certificate() {
  local output
  output=$(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365 \
    -keyout "$1.key" -out "$1.crt" -subj "$2" "${@:3}" 2>&1) || die "$output"
}

signed_certificate() {
  certificate "$@" -CA "$NEAP_CLUSTER/pki/ca.crt" -CAkey "$NEAP_CLUSTER/pki/ca.key" -addext basicConstraints=CA:FALSE
}

# write_kubeconfig FILE SERVER USER [GROUP]: a self-contained kubeconfig with a new client certificate.
write_kubeconfig() {
  signed_certificate "$1" "${4:+/O=$4}/CN=$3"
  cat >"$1" <<END
apiVersion: v1
kind: Config
current-context: spec
contexts:
  - name: spec
    context: { cluster: spec, user: spec }
clusters:
  - name: spec
    cluster:
      server: $2
      certificate-authority-data: $(base64 -w0 "$NEAP_CLUSTER/pki/ca.crt")
users:
  - name: spec
    user:
      client-certificate-data: $(base64 -w0 "$1.crt")
      client-key-data: $(base64 -w0 "$1.key")
END
}

write_credentials() {
  local port=$1
  certificate pki/ca /CN=neap-spec-ca -addext keyUsage=critical,keyCertSign
  signed_certificate pki/apiserver /O=system:masters/CN=kube-apiserver \
    -addext "subjectAltName=IP:127.0.0.1,IP:$GATEWAY,IP:$SERVICE_OF_API,DNS:localhost,DNS:kubernetes.default.svc"
  openssl ecparam -name prime256v1 -genkey -noout -out pki/tokens.key
  echo "https://127.0.0.1:$port" >server
  write_kubeconfig kubeconfig "$(<server)" admin system:masters
  write_kubeconfig pki/components "$(<server)" system:component system:masters
  write_kubeconfig pki/nodes "https://$GATEWAY:$port" system:component system:masters
}

# Specs search the audit log, so it leaves out the cluster's own traffic and the specs' polling.
write_audit_policy() {
  cat >audit-policy.yaml <<END
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - { level: None, users: ["system:component", "system:apiserver"] }
  - { level: None, users: [admin], verbs: [get, list, watch] }
  - { level: Metadata }
END
  touch audit.jsonl
}

start_etcd() {
  local client=http://127.0.0.1:$1 peer=http://127.0.0.1:$2
  spawn etcd etcd --data-dir etcd --unsafe-no-fsync --quota-backend-bytes 8000000000 \
    --heartbeat-interval 500 --election-timeout 2500 \
    --listen-client-urls "$client" --advertise-client-urls "$client" \
    --listen-peer-urls "$peer" --initial-advertise-peer-urls "$peer" --initial-cluster "default=$peer"
}

# run_apiserver PORT ETCD_PORT [ARGUMENT...]
run_apiserver() {
  exec kube-apiserver --secure-port "$1" --etcd-servers "http://127.0.0.1:$2" --advertise-address $GATEWAY \
    --tls-cert-file pki/apiserver.crt --tls-private-key-file pki/apiserver.key --client-ca-file pki/ca.crt \
    --kubelet-client-certificate pki/apiserver.crt --kubelet-client-key pki/apiserver.key \
    --kubelet-preferred-address-types InternalIP --authorization-mode RBAC --allow-privileged \
    --enable-admission-plugins OwnerReferencesPermissionEnforcement,PodNodeSelector \
    --service-account-key-file pki/tokens.key --service-account-signing-key-file pki/tokens.key \
    --service-account-issuer https://kubernetes.default.svc --service-cluster-ip-range $SERVICE_NET \
    --audit-policy-file audit-policy.yaml --audit-log-path audit.jsonl --audit-log-maxsize 100000 "${@:3}"
}

# Keeps the API server running as the words written to the pipe apiserver.control ask. A pipe,
# because the server's process id means nothing outside a sealed cluster.
supervise_apiserver() {
  local request=start pid=
  exec 3<>apiserver.control
  while :; do
    if [[ $request == start && -z $pid ]]; then
      run_apiserver "$@" 3>&- &
      pid=$!
    elif [[ $request == stop && -n $pid ]]; then
      kill -KILL "$pid" || true
      wait "$pid" || true
      pid=
    fi
    read -r request <&3
  done
}

apiserver_ready() { kubectl --request-timeout 5s get --raw /readyz; }

apiserver_gone() { ! curl --silent --insecure --noproxy '*' --max-time 5 "$(<"$NEAP_CLUSTER/server")/livez"; }

# The long grace period keeps a busy machine, or an API outage, from looking like a lost node.
# spec/support/nodes.lua adds a stricter monitor while a node is frozen.
start_controller_manager() {
  spawn controller-manager kube-controller-manager --kubeconfig pki/components --leader-elect=false \
    --secure-port 0 --service-account-private-key-file pki/tokens.key --root-ca-file pki/ca.crt \
    --kube-api-qps 500 --kube-api-burst 1000 --node-monitor-grace-period 5m \
    --flex-volume-plugin-dir "$NEAP_CLUSTER/volume-plugins" \
    --controllers "${NEAP_CONTROLLERS:-*,-ttl,-persistentvolume-expander-controller}"
}

# start_control_plane [APISERVER_ARGUMENT...]
start_control_plane() {
  local ports
  mapfile -t ports < <(free_ports 3)
  write_credentials "${ports[0]}"
  write_audit_policy
  mkfifo apiserver.control
  start_etcd "${ports[1]}" "${ports[2]}"
  spawn apiserver supervise_apiserver "${ports[0]}" "${ports[1]}" "$@"
  await 180 apiserver_ready
  start_controller_manager
}
