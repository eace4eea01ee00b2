# shellcheck shell=bash
# Runs spec files, each in a busted process of its own, so that a crash costs one file.

FILE_TIMEOUT=${NEAP_FILE_TIMEOUT:-45m}

# The command that busted runs under: nothing, or `cluster exec`.
UNDER=()

# run_file FILE [BUSTED_ARGUMENT...]
run_file() {
  local outcomes status=0
  outcomes=$(mktemp -p "$WORK")
  NEAP_RESULTS=$outcomes timeout --foreground --kill-after 10 "$FILE_TIMEOUT" \
    "${UNDER[@]}" lua5.4 "$(type -P busted)" "${@:2}" "$1" </dev/null &
  trap 'kill $! 2>/dev/null' TERM
  wait $! || status=$?
  sed -e '/^finished /d' -e "s|^failed |&$1: |" "$outcomes" >>"$RESULTS"
  if ! grep -q '^finished ' "$outcomes" || { ((status != 0)) && ! grep -q '^failed ' "$outcomes"; }; then
    failed "$1: busted ended early, with status $status"
  fi
}

# split_arguments FOLDER [FILE | FOLDER | BUSTED_ARGUMENT]...: sets ROOTS, by default the first, and OPTIONS.
split_arguments() {
  local argument
  ROOTS=() OPTIONS=()
  for argument in "${@:2}"; do
    if [[ $argument == */* && -e $argument ]]; then ROOTS+=("$argument"); else OPTIONS+=("$argument"); fi
  done
  ((${#ROOTS[@]} > 0)) || ROOTS=("$1")
}

# spec_files ROOT...: largest first. For the tier long, only those that use its tag.
spec_files() {
  find "$@" -name '*_spec.lua' ${NEAP_LONG:+-exec grep -q '#long\b' '{}' ';'} -printf '%s %p\n' |
    sort -rn | cut -d' ' -f2- | xargs -r -d '\n' realpath --no-symlinks --relative-base=.
}

# run_busted TIER JOBS [FILE | FOLDER | BUSTED_ARGUMENT]...
# Runs JOBS files at a time. A file that contains the tag #alone runs with no other.
run_busted() {
  local tier=$1 jobs=${NEAP_JOBS:-$2} file ROOTS OPTIONS files alone=() before
  split_arguments "spec/$tier" "${@:3}"
  if [[ -n ${NEAP_LONG:-} ]]; then OPTIONS+=(--tags=long); else OPTIONS+=(--exclude-tags=long); fi
  mapfile -t files < <(spec_files "${ROOTS[@]}")
  before=$(wc -l <"$RESULTS")
  for file in "${files[@]}"; do
    if grep -q '#alone\b' "$file"; then
      alone+=("$file")
      continue
    fi
    while (($(jobs -pr | wc -l) >= jobs)); do wait -n || true; done
    NEAP_TIER=$tier run_file "$file" "${OPTIONS[@]}" &
  done
  wait
  for file in "${alone[@]}"; do
    NEAP_TIER=$tier run_file "$file" "${OPTIONS[@]}" &
    wait
  done
  (($(wc -l <"$RESULTS") > before)) || cannot_run "$tier" "no spec matches"
}
