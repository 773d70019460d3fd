# The work behind the less common helpers. _warden_call in channel.sh loads it.
# shellcheck disable=SC2154

_warden_has_all=$$
# shellcheck source=probes.sh
source "$_warden_shell/probes.sh"
# shellcheck source=checks.sh
source "$_warden_shell/checks.sh"

# A result that cannot be delivered must not look like a pass.
_warden_lost() {
  echo 'warden: cannot reach the runner; this helper works only inside a plan' >&2
  kill -s TERM $$
  builtin exit 70
}

# _warden_ask request [name=value...]: waits for the runner, sets _warden_reply, and returns 1 for a "no".
# An answer may bring bash to run. After one that is an errand, the runner hears its status and answers again.
_warden_ask() {
  local _warden_file _warden_code _warden_ended
  _warden_await "$@"
  while [[ $_warden_reply == r ]]; do
    eval "$_warden_code" && _warden_ended=0 || _warden_ended=$?
    _warden_await resume "errand=${_warden_file##*/}" "status=$_warden_ended"
  done
  if [[ $_warden_code ]]; then eval "$_warden_code"; fi
  [[ $_warden_reply == y* ]] && _warden_reply=${_warden_reply:1}
}

_warden_await() {
  _warden_new_file
  _warden_code=''
  # The plan's own shell has a FIFO to itself, on which a short answer comes whole. If a trap cuts that wait short, the
  # answer may still be there, so the shell stays marked as busy and goes by the bell from then on.
  if [[ $BASHPID == "${_warden_pid-}" && -z ${_warden_line_is_busy-} && -p $_warden_channel.line ]]; then
    _warden_line_is_busy=yes
    _warden_report "$@" "reply=${_warden_file##*/}" line=yes
    IFS='' TMOUT='' builtin read -r -d '' _warden_reply <"$_warden_channel.line" || _warden_lost
    _warden_line_is_busy=''
    if [[ $_warden_reply ]]; then return 0; fi
  else
    _warden_report "$@" "reply=${_warden_file##*/}"
  fi
  [[ -e $_warden_file ]] || _warden_await_bell
  {
    LC_ALL=C IFS='' builtin read -r -d '' _warden_reply
    LC_ALL=C IFS='' builtin read -r -d '' _warden_code || :
  } <"$_warden_file"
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

_warden_print_once() {
  PATH=$_warden_tools command cat "$1" || :
  : >|"$1"
}

# Has the runner mask these values. The message is ahead of any later output in the same pipe.
_warden_conceal() {
  local _warden_value
  for _warden_value; do
    if [[ $_warden_value && $_warden_channel ]]; then _warden_send secret "text=$_warden_value"; fi
  done
}

_warden_skip() {
  WARDEN_SKIP=$((WARDEN_SKIP + 1))
  _warden_report skip "name=${1-}" "detail=${*:2}"
}

_warden_assert() {
  local _warden_status=${1-}
  case ${_warden_status,,} in
    pass | fail | skip) "warden_${_warden_status,,}" "${@:2}" ;;
    *) warden_fail _usage "warden_assert takes pass, fail or skip as its first argument, not '$_warden_status'" ;;
  esac
}

_warden_observe() { _warden_report observe "name=${1-}" "value=${2-}" "note=${*:3}"; }

_warden_get_state() {
  _warden_ask state-get "key=${1-}" || _warden_reply=${2-}
  builtin printf '%s' "$_warden_reply"
}

# _warden_bound floor|ceiling name value [margin]: the runner answers with a status and a detail.
_warden_bound() {
  if [[ -z ${2-} ]]; then
    warden_fail _usage "warden_$1 takes a name, a value and perhaps a margin"
    return
  fi
  _warden_ask "$1" "name=$2" "value=${3-}" "margin=${4-}"
  _warden_assert "${_warden_reply%% *}" "$2 holds its $1" "${_warden_reply#* }"
}

# _warden_error message [status]: a helper cannot do its work. That fails the plan, unless the plan handles the status.
_warden_error() {
  _warden_trace helper "name=$1" "status=${2-1}"
  return "${2-1}"
}

# The same, and it says so in the log too.
_warden_gives_up() {
  echo "warden: $1" >&2
  _warden_error "$@"
}

_warden_service() {
  local _warden_reply
  if [[ $# != 2 || ($1 != stop && $1 != start && $1 != restart) ]]; then
    warden_fail _usage 'warden_service takes stop, start or restart, and the name of a service'
  else
    _warden_ask service "action=$1" "name=$2" || _warden_error "warden_service: ${_warden_reply:1}"
  fi
}

_warden_halt() {
  local _warden_log=${WARDEN_SERVER_LOG:-$WARDEN_DIR/runs/server.log}
  [[ $_warden_log == /* ]] || _warden_log=$PROJECT_ROOT/$_warden_log
  warden_fail _halt "${*:-halted}"
  if [[ -r $_warden_log ]]; then
    _warden_report note "text=The end of $_warden_log:"$'\n'"$(PATH=$_warden_tools command tail -n 50 "$_warden_log")"
  fi
  _warden_ask halt "pid=$BASHPID"
  _warden_unfinished=''
  builtin exit 1
}

_warden_summary() {
  builtin printf '%d passed, %d failed, %d skipped\n' "$WARDEN_PASS" "$WARDEN_FAIL" "$WARDEN_SKIP"
  ((WARDEN_FAIL == 0))
}
