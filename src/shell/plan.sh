# Loaded before a plan's first line. It tells the runner where and why the plan ended, and
# leaves the EXIT trap and the shell options to the plan.

_warden_pid=$$
_warden_shell=${BASH_SOURCE[0]%/*}
# shellcheck source=lib/assert.sh
source "$_warden_shell/lib/assert.sh"

exit() {
  local _warden_status=$?
  if [[ $BASHPID == "${_warden_pid-}" ]]; then
    # In a trap, BASH_COMMAND stays the command that the trap interrupted.
    if [[ $BASH_COMMAND == *BASH_COMMAND* ]]; then
      _warden_report exit "${1-$_warden_status}"
    else
      _warden_report trap
    fi
  fi
  # A bare exit reads $?, or in a trap the status from before the trap, so it has to stay bare.
  _warden_return "$_warden_status" && builtin exit "$@"
  builtin exit "$@"
}

_warden_return() { return "$1"; }

# Follows the plan's last line.
_warden_finish() {
  local _warden_status=$?
  _warden_send end '' "$_warden_status" '' ''
  builtin exit "$_warden_status"
}

_warden_errexit() {
  if [[ $- == *e* && $BASHPID == "${_warden_pid-}" ]]; then _warden_report errexit "$1"; fi
}
trap '{ _warden_errexit $? "$_"; } 2>/dev/null' ERR
