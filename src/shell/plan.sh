# Loaded before a plan's first line. It tells the runner where and why the plan ended, and
# leaves the EXIT trap and the shell options to the plan.

source "${BASH_SOURCE[0]%/*}/lib/assert.sh"

exit() {
  local _warden_status=$?
  if [[ $BASHPID == "$$" && ${1-$_warden_status} != 0 ]]; then _warden_report exit "${1-}"; fi
  # A bare exit reads $?, or in a trap the status from before the trap, so it has to stay bare.
  _warden_return "$_warden_status" && builtin exit "$@"
  builtin exit "$@"
}

_warden_return() { return "$1"; }

# Follows the plan's last line.
_warden_finish() {
  local _warden_status=$?
  if ((_warden_status)); then _warden_send end '' '' '' ''; fi
  builtin exit "$_warden_status"
}

_warden_errexit() {
  if [[ $- == *e* && $BASHPID == "$$" ]]; then _warden_report errexit "$1"; fi
}
trap '{ _warden_errexit $? "$_"; } 2>/dev/null' ERR
