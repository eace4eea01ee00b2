# shellcheck shell=bash disable=SC2034,SC2016
# For recipes that run one of the project's Dockerfiles. Needs layer.sh.

# Stands in for debian:bookworm-slim. It trusts the CAs that this machine adds, so that mirrors work, and leaves
# out PostgreSQL's JIT compiler, which is a third of that image.
dockerfile_base() {
  debian "$1" minbase \
    --dpkgopt='path-exclude=/usr/lib/postgresql/*/lib/bitcode/*' \
    --dpkgopt='path-exclude=/usr/lib/postgresql/*/lib/llvmjit*' \
    --dpkgopt='path-exclude=/usr/lib/*/libLLVM*' --dpkgopt='path-exclude=/usr/lib/*/libz3*'
  mkdir -p "$1"/usr/local/share "$1"/usr/share/man/man{1,7} "$1"/var/lib/apt/lists/partial "$1"/var/cache/apt/archives/partial
  cp -RL /usr/local/share/ca-certificates "$1/usr/local/share"
}

# dockerfile ROOT FILE CONTEXT: fills ROOT with what buildah makes of FILE, and sets `user`, `environment` and
# `entrypoint` as the file does.
dockerfile() {
  local work=$1.buildah made
  local buildah=(buildah --root "$work/store" --runroot "$work/run" --storage-driver vfs)
  mkdir -p "$work"
  dockerfile_base "$work/base"
  made=$("${buildah[@]}" from scratch)
  cp -a "$work/base/." "$("${buildah[@]}" mount "$made")"
  "${buildah[@]}" config --env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$made"
  "${buildah[@]}" commit --quiet --rm "$made" localhost/base
  unshare --mount "${buildah[@]}" build --isolation chroot --network host --pull-never --tag localhost/made \
    --build-context debian:bookworm-slim=container-image://localhost/base --file "$2" "$3" >"$work/log" 2>&1 ||
    { tail -n 40 "$work/log" && return 1; }
  "${buildah[@]}" inspect --type image localhost/made | jq .OCIv1.config >"$work/config"
  user=$(jq -r '.User // ""' "$work/config")
  mapfile -t environment < <(jq -r '.Env[]?' "$work/config")
  mapfile -t entrypoint < <(jq -r '.Entrypoint[]?' "$work/config")
  made=$("${buildah[@]}" from --pull-never localhost/made)
  cp -a "$("${buildah[@]}" mount "$made")/." "$1"
  rm -rf --one-file-system "$work"
}
