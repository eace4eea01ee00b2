# shellcheck shell=bash
# Installs what is missing. Each function returns non-zero, and says why, when it cannot.
# Needs common.sh.

PATH=${KUBEBUILDER_ASSETS:+$KUBEBUILDER_ASSETS:}$PATH:$CACHE/tools/cluster/bin:$CACHE/tools/lint/bin:$CACHE/tools/deploy/bin:$CACHE/tools/s3/bin:/usr/sbin:/sbin

# The oldest and the newest Kubernetes that neap is tested against. The newest is the default.
KUBERNETES_RANGE=(1.29 1.34)

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif have sudo; then
    sudo "$@"
  else
    say "root is needed to run: $*"
    return 1
  fi
}

# install_packages LIST...: the Debian packages named in spec/support/packages/LIST.txt.
install_packages() {
  local list package missing=()
  if ! have dpkg-query apt-get; then
    say "not Debian or Ubuntu: assuming that the packages listed in $SUPPORT/packages are installed"
    return 0
  fi
  for list; do
    while read -r package _; do
      [[ -n $package && $package != \#* ]] || continue
      [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
    done <"$SUPPORT/packages/$list.txt" || return 1
  done
  ((${#missing[@]} > 0)) || return 0
  say "installing ${missing[*]}"
  as_root apt-get update -qq >&2 || say "apt-get update failed: trying with the package lists as they are"
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 \
    install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# install_tools FOLDER "PROGRAM..." PACKAGE...: unless every PROGRAM is on PATH, installs the
# conda-forge PACKAGEs into the cache.
install_tools() {
  local prefix=$CACHE/tools/$1 programs conda action=create
  read -ra programs <<<"$2"
  shift 2
  have "${programs[@]}" && return 0
  if ! conda=$(type -P micromamba || type -P mamba || type -P conda); then
    say "${programs[*]} are needed. Put them on PATH, or install micromamba, mamba or conda to have them fetched"
    return 1
  fi
  say "installing $* into $prefix"
  mkdir -p "$CACHE/tools"
  [[ ! -d $prefix/conda-meta ]] || action=install
  flock "$prefix.lock" "$conda" "$action" -q -y -p "$prefix" --override-channels -c conda-forge "$@" >&2 &&
    have "${programs[@]}"
}

STYLUA_VERSION=2.5.2
STYLUA_HOME=$CACHE/tools/stylua-$STYLUA_VERSION

install_stylua() {
  install_tools lint "node npm" nodejs || return 1
  [[ -d $STYLUA_HOME/node_modules/@johnnymorganz/stylua ]] ||
    npm install --silent --ignore-scripts --no-audit --no-fund --prefix "$STYLUA_HOME" \
      "@johnnymorganz/stylua@$STYLUA_VERSION" >&2
}

stylua() { NODE_PATH=$STYLUA_HOME/node_modules "$SUPPORT/bin/stylua" "$@"; }

install_linters() {
  install_packages test lint && install_tools lint lua-language-server lua-language-server && install_stylua
}

# conda-forge's Prometheus has no promtool, and installing Debian's would start a server: unpack that instead.
install_promtool() (
  have promtool && return 0
  say "unpacking promtool into $CACHE/tools/deploy"
  work=$(mktemp -d) && cd "$work" || return 1
  trap 'rm -rf "$work"' EXIT
  fetch() { apt-get download -qq promtool 2>/dev/null || apt-get download -qq prometheus; }
  fetch || { as_root apt-get update -qq && fetch; } || return 1
  dpkg-deb --extract ./*.deb . && install -D usr/bin/promtool "$CACHE/tools/deploy/bin/promtool"
) >&2

install_deploy_tools() { install_tools deploy helm kubernetes-helm && install_promtool; }

install_control_plane() {
  install_packages test && install_deploy_tools &&
    install_tools cluster "etcd kube-apiserver kube-controller-manager kubectl" \
      "kubernetes-server=${KUBERNETES_RANGE[1]}" "kubernetes-client=${KUBERNETES_RANGE[1]}" etcd
}

# use_kubernetes VERSION: puts that API server and controller manager first on PATH.
use_kubernetes() {
  local bin=$CACHE/tools/kubernetes-$1/bin
  install_tools "kubernetes-$1" "$bin/kube-apiserver" "kubernetes-server=$1" && PATH=$bin:$PATH
}

install_nodes() {
  install_control_plane && install_packages build nodes &&
    install_tools cluster "kube-scheduler kubelet kube-proxy coredns" "kubernetes-server=${KUBERNETES_RANGE[1]}" coredns
}
