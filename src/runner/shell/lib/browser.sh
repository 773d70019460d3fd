# The runner drives the browser, and the build adds the functions. A page belongs to an HTTP session.
{ source "${BASH_SOURCE[0]%/*}/auth.sh"; } 2>/dev/null

# _warden_step_failed message is-final: ends the plan, or its try, unless the plan may handle the failure and does.
_warden_step_failed() {
  local _warden_sender=_warden_ask
  if _warden_call trace step-failed "name=$1" "final=$2" "pid=$BASHPID" status=1; then
    _warden_unfinished=''
    builtin exit 1
  fi
  builtin printf 'warden: %s\n' "$1" >&2
  return 1
}
