# Loaded before a plan's first line. It tells the runner where and why the plan ended, and
# leaves the EXIT trap and the shell options to the plan.

_warden_pid=$$ _warden_loaded=$$
# shellcheck source=channel.sh
source "${BASH_SOURCE[0]%/*}/channel.sh"
# shellcheck source=recording.sh
source "$_warden_shell/recording.sh"

# The probes that src/run/script/probes.ts puts in a script call this, as `status = 0 'action argument'`.
# In a shell without it they call `test`, which also keeps success or failure.
_warden_hook=_warden_probe _warden_nothing='' _warden_open=()
_warden_probe() {
  local -
  set +aux
  # An error that drops commands abandons its whole block, so that block is still open at the next probe.
  case $4 in
    first\ *) _warden_open[${#FUNCNAME[@]}]=${4#* } ;;
    close) _warden_open[${#FUNCNAME[@]}]='' ;;
    open\ * | end\ *)
      if [[ ${_warden_open[${#FUNCNAME[@]}]} ]]; then
        _warden_report dropped block "${_warden_open[${#FUNCNAME[@]}]}" "${BASH_SOURCE[1]}"
      fi
      _warden_open[${#FUNCNAME[@]}]=${4#* }
      if [[ $4 == 'end plan' ]]; then _warden_send end '' "$1" '' ''; fi
      ;;
    *) _warden_call "on_${4%% *}" "${4#* }" "$1" ;;
  esac
  return "$1"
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
    if [[ $BASH_COMMAND == *BASH_COMMAND* ]]; then _warden_call depart exit "${2-$1}"; else _warden_report trap; fi
  fi
  return "$1"
}

_warden_errexit() {
  if [[ $- == *e* && $BASHPID == "${_warden_pid-}" ]]; then _warden_report errexit "$1"; fi
}
trap '{ _warden_errexit $? "$_"; } 2>/dev/null' ERR
