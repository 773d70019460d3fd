# The functions that write to the trail. They stand apart from lib/ so that they can be put back
# after a project's copy of the bash warden's library has replaced them.

: "${WARDEN_PASS:=0}" "${WARDEN_FAIL:=0}" "${WARDEN_SKIP:=0}"
# Each function starts by running this: nothing, or watch.sh's look for secrets. It is unset in a child
# shell that got the function by `export -f`, which then loads the rest.
_warden_before=${_warden_before-}

# A pass is the hot path: it reports the plan's outermost line instead of walking the stack.
warden_pass() {
  ${_warden_before-source "$WARDEN_LIB/assert.sh"}
  WARDEN_PASS=$((WARDEN_PASS + 1))
  # shellcheck disable=SC2154
  if [[ $0 == "$_warden_channel.sh" ]]; then
    _warden_send pass "${BASH_LINENO[-2]}" "${1-}" "${*:2}" ''
  else
    _warden_send pass '' "${1-}" "${*:2}" ''
  fi
}

warden_fail() {
  ${_warden_before-source "$WARDEN_LIB/assert.sh"}
  WARDEN_FAIL=$((WARDEN_FAIL + 1))
  _warden_report fail "${1-}" "${*:2}"
}

warden_skip() {
  ${_warden_before-source "$WARDEN_LIB/assert.sh"}
  WARDEN_SKIP=$((WARDEN_SKIP + 1))
  _warden_report skip "${1-}" "${*:2}"
}

warden_assert() {
  local _warden_status=${1-}
  case ${_warden_status,,} in
    pass | fail | skip) "warden_${_warden_status,,}" "${@:2}" ;;
    *) warden_fail _usage "warden_assert takes pass, fail or skip as its first argument, not '$_warden_status'" ;;
  esac
}

warden_observe() {
  ${_warden_before-source "$WARDEN_LIB/assert.sh"}
  _warden_report observe "${1-}" "${2-}" "${*:3}"
}

warden_save_state() {
  ${_warden_before-source "$WARDEN_LIB/assert.sh"}
  _warden_ask set "${1-}" "${2-}"
}

warden_get_state() {
  ${_warden_before-source "$WARDEN_LIB/assert.sh"}
  _warden_ask get "${1-}" || _warden_reply=${2-}
  builtin printf '%s' "$_warden_reply"
}

warden_halt() {
  local _warden_log=${WARDEN_SERVER_LOG:-$WARDEN_DIR/runs/server.log}
  [[ $_warden_log == /* ]] || _warden_log=$PROJECT_ROOT/$_warden_log
  warden_fail _halt "${*:-halted}"
  if [[ -r $_warden_log ]]; then
    _warden_report note "The end of $_warden_log:"$'\n'"$(command -p tail -n 50 "$_warden_log")"
  fi
  _warden_ask halt "$BASHPID"
  builtin exit 1
}

warden_summary() {
  builtin printf '%d passed, %d failed, %d skipped\n' "$WARDEN_PASS" "$WARDEN_FAIL" "$WARDEN_SKIP"
  ((WARDEN_FAIL == 0))
}
