# snapshot.sh OUTPUT FILE...: sources each file in turn, and writes every variable and function
# to OUTPUT before the first file and after each. src/project/home/snapshot.ts reads the result.

source "${BASH_SOURCE[0]%/*}/require-bash.sh"
_warden_output=$1
_warden_files=("${@:2}")
set --

# compgen would list the names, but some builds of bash leave it out.
# shellcheck disable=SC2016
printf -v _warden_listing ' "${!%s@}"' {A..Z} {a..z} _

_warden_snapshot() {
  local - _warden_name _warden_names _warden_item IFS=' '
  set +aeux
  eval "_warden_names=($_warden_listing)"
  for _warden_name in "${_warden_names[@]}"; do
    if [[ $_warden_name == _warden_* ]]; then
      continue
    elif [[ ${!_warden_name@a} == *[aA]* || ! -v $_warden_name ]]; then
      printf 'array\0%s\0' "$_warden_name"
      declare -p "$_warden_name"
      printf '\0'
    else
      printf 'scalar\0%s\0%s\0' "$_warden_name" "${!_warden_name}"
    fi
  done
  for _warden_name in WARDEN_{PHASES,CHAINS,SHARED,NOT_SECRET,SERVICES,REACH,FAKES,WRITABLE,POSTGRES_SETTINGS,POSTGRES_SETUP_INPUTS} ENV_FILES PREFLIGHT RUNTIME_CHECKS; do
    _warden_names=$_warden_name'[@]'
    for _warden_item in "${!_warden_names}"; do printf 'item\0%s\0%s\0' "$_warden_name" "$_warden_item"; done
  done
  printf 'functions\0\0'
  (unset -f _warden_snapshot _warden_failed && declare -f)
  printf '\0'
} >>"$_warden_output"

# A file's last status counts only if it asked for it: `[ -f x ] && source x` is a clean ending.
_warden_failed() {
  if [[ $BASH_COMMAND =~ ^(\[|\(\(|test\ |let\ |command\ -v\ ) && $1 == 1 && $- != *e* ]]; then
    # A test that is false is no error, even as the last command of a function.
    return
  elif [[ ${BASH_SOURCE[1]} != "$0" ]]; then
    echo "${BASH_SOURCE[1]}: line ${BASH_LINENO[0]}: \`$BASH_COMMAND\` failed with status $1" >&2
    exit 1
  elif [[ $BASH_COMMAND == return* ]]; then
    echo "$_warden_current: returned $1" >&2
    exit 1
  fi
  set +e
}

_warden_snapshot
for _warden_current in "${_warden_files[@]}"; do
  trap '_warden_failed $?' ERR
  # shellcheck source=/dev/null
  source "$_warden_current"
  trap - ERR
  set +eu
  _warden_snapshot
done
