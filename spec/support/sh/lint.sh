# shellcheck shell=bash
# Formatters and linters, on the given files or else on all of the project's.

C_FILES=() LUA_FILES=() SHELL_FILES=()

project_files() {
  find . \( -name .git -o -name .cache -o -path './build*' \) -prune -o -type f -printf '%P\n' | sort
}

# Sorts files by language into the three lists above.
classify() {
  local file files=("$@")
  (($# > 0)) || mapfile -t files < <(project_files)
  for file in "${files[@]}"; do
    [[ -f $file ]] || die "no such file: $file"
    case $file in
    *.c | *.h) C_FILES+=("$file") ;;
    *.lua) LUA_FILES+=("$file") ;;
    *.sh | *.bash) SHELL_FILES+=("$file") ;;
    *) ! head -n 1 "$file" | grep -qaE '^#!.*[/ ](ba)?sh$' || SHELL_FILES+=("$file") ;;
    esac
  done
}

# Headers are checked through the sources that include them.
run_clang_tidy() {
  printf '%s\n' "${C_FILES[@]}" | sed -n '/\.c$/p' |
    xargs -r -d '\n' -P "$(nproc)" -n 4 clang-tidy -p "$BUILD" --quiet --extra-arg=-Wno-unknown-warning-option 2>&1 |
    sed '/ warnings\? generated\.$/d'
}

# A cycle may run through any file, so this reads all of them.
check_cycles() {
  local files
  mapfile -t files < <(find core -name '*.[ch]')
  "$SUPPORT/bin/cycles" "${files[@]}"
}

# The folders directly under policies/ and examples/ that hold one of the Lua files.
typed_folders() {
  realpath --relative-to=. "${LUA_FILES[@]}" | sed -nE 's,^((policies|examples)/[^/]+)/.*,\1,p' | sort -u
}

# Each folder is a workspace of its own, so that require("schema") finds the file beside it. The other
# folders of policies/ are its library, for their modules and their types.
check_types() {
  local library=$WORK/luals/library
  rm -rf "$library"
  mkdir -p "$library"
  cp -r policies "$library"
  rm -rf "${library:?}/$1"
  jq --arg library "$library" '."workspace.library" = [$library]' .luarc.json >"$WORK/luals/config.json"
  lua-language-server --check "$1" --checklevel Warning --configpath "$WORK/luals/config.json" \
    --logpath "$WORK/luals/log" --metapath "$WORK/luals/meta" | tr '\r' '\n' |
    sed -E 's/\x1b\[[0-9]*m//g; /^ *$/d; /^[>=]+ /d; /^Initializing/d'
}

tier_lint() {
  local folder
  install_linters || {
    cannot_run lint "the linters could not be installed"
    return
  }
  classify "$@"
  if ((${#C_FILES[@]} > 0)); then
    check clang-format clang-format --dry-run --Werror "${C_FILES[@]}"
    check cycles check_cycles
    if configure; then check clang-tidy run_clang_tidy; fi
  fi
  if ((${#LUA_FILES[@]} > 0)); then
    check stylua stylua --check "${LUA_FILES[@]}"
    check luacheck luacheck --quiet --no-color "${LUA_FILES[@]}"
    for folder in $(typed_folders); do check "lua-language-server $folder" check_types "$folder"; done
  fi
  if ((${#SHELL_FILES[@]} > 0)); then
    check shellcheck shellcheck --external-sources --source-path=SCRIPTDIR "${SHELL_FILES[@]}"
  fi
}

format() {
  install_linters || die "the formatters could not be installed"
  classify "$@"
  ((${#C_FILES[@]} == 0)) || clang-format -i "${C_FILES[@]}"
  ((${#LUA_FILES[@]} == 0)) || stylua "${LUA_FILES[@]}"
}
