# This file is loaded before a plan's first line. It tells the runner where and why the plan ended, and
# leaves the EXIT trap and the shell options to the plan.

_warden_pid=$$ _warden_loaded=$$ _warden_line=$$
# shellcheck source=channel.sh
source "${BASH_SOURCE[0]%/*}/channel.sh"
# shellcheck source=always.sh
source "$_warden_shell/always.sh"
export -f command_not_found_handle

# shellcheck disable=SC2154
_warden_on_end_plan() {
  if ((_warden_status)); then _warden_on_open "$1" 3; fi
  if [[ ${_warden_jobs[*]-} ]]; then _warden_on_jobs ended; fi
  _warden_send end "status=$_warden_status"
}

exit() {
  # A bare exit reads $?, or in a trap the status from before the trap, so it has to stay bare.
  { _warden_exiting $? "$@" && :; } 2>/dev/null
  builtin exit "$@"
}

_warden_exiting() {
  local -
  set +x
  _warden_unfinished=''
  if [[ $BASHPID == "${_warden_pid-}" ]]; then
    # In a trap, BASH_COMMAND stays the command that the trap interrupted.
    if [[ $BASH_COMMAND == *BASH_COMMAND* ]]; then _warden_call depart exit "${2-$1}"; else _warden_send trap; fi
  fi
  return "$1"
}

_warden_erred() {
  # No probe follows a program that PATH leads to.
  if (($1 == 126)); then _warden_call trace failed status=126 "name=$2"; fi
  if [[ $- == *e* && $BASHPID == "${_warden_pid-}" ]]; then _warden_send errexit "status=$1"; fi
}
trap '{ _warden_erred $? "${BASH_COMMAND%% *}" "$_"; } 2>/dev/null' ERR
