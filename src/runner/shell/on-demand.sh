# This file does the work of the less common helpers. _warden_call in channel.sh loads it on first use.
# shellcheck disable=SC2154

_warden_has_all=$$
# shellcheck source=probes.sh
source "$_warden_shell/probes.sh"
# shellcheck source=checks.sh
source "$_warden_shell/checks.sh"
# shellcheck source=http.sh
source "$_warden_shell/http.sh"

# A result that cannot be delivered must not look like a pass.
_warden_lost() {
  echo 'warden: cannot reach the runner; this helper works only inside a plan' >&2
  kill -s TERM $$
  builtin exit 70
}

# Reads the answer in _warden_file, and runs the bash that comes with it. An answer `r` is only such bash, whose status
# the runner hears before it answers again.
_warden_read_answer() {
  local _warden_answer _warden_code _warden_ended=0 _warden_asked=${_warden_file##*/}
  [[ -e $_warden_file ]] || _warden_await_bell
  {
    LC_ALL=C IFS='' builtin read -r -d '' _warden_answer
    LC_ALL=C IFS='' builtin read -r -d '' _warden_code || :
  } <"$_warden_file"
  if [[ $_warden_answer == r ]]; then
    eval "$_warden_code" || _warden_ended=$?
    _warden_ask resume "of=$_warden_asked" "status=$_warden_ended"
    return
  fi
  eval "$_warden_code" || return
  _warden_reply=${_warden_answer:1}
  [[ $_warden_answer == y* ]]
}

# The runner rings the bell once an answer is in its file. Another process of the plan may hear it first.
_warden_await_bell() {
  {
    until [[ -e $_warden_file ]]; do
      builtin read -r -t 0.01 -u 56 _warden_reply || [[ -e $_warden_channel ]] || _warden_lost
    done
    # Two processes can both see a ring arrive, and only one gets it. The other is then past the point at which
    # read heeds its time limit, and would wait for ever. So each rings once more as it leaves.
    builtin printf '\n' >&56
  } 56<>"$_warden_channel.bell" || _warden_lost
}

_warden_print_file() { PATH=$_warden_tools command cat "$1" || :; }

_warden_print_once() {
  _warden_print_file "$1"
  : >|"$1"
}

# Prints NAME=value and a NUL for each exported variable.
_warden_print_exported() {
  local - _warden_name _warden_all
  set +u
  _warden_list_variables
  for _warden_name in "${_warden_all[@]}"; do
    if [[ ${!_warden_name@a} == *x* ]]; then builtin printf '%s=%s\0' "$_warden_name" "${!_warden_name}"; fi
  done
}

# _warden_error message [status]: a helper cannot do its work. That fails the plan, unless the plan handles the status.
_warden_error() {
  _warden_trace helper "name=$1" "status=${2-1}"
  return "${2-1}"
}

# Works like _warden_error, and writes the message to the log too.
_warden_gives_up() {
  echo "warden: $1" >&2
  _warden_error "$@"
}

_warden_halt() {
  local _warden_log=${WARDEN_SERVER_LOG:-$WARDEN_DIR/runs/server.log}
  [[ $_warden_log == /* ]] || _warden_log=$PROJECT_ROOT/$_warden_log
  warden_fail _halt "${*:-halted}"
  if [[ -r $_warden_log ]]; then
    _warden_send note "text=The end of $_warden_log:"$'\n'"$(PATH=$_warden_tools command tail -n 50 "$_warden_log")"
  fi
  _warden_ask halt "pid=$BASHPID"
  _warden_unfinished=''
  builtin exit 1
}
