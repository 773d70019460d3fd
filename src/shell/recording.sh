# The functions that write to the trail. They stand apart from lib/ so that they can be put back
# after a project's copy of the bash warden's library has replaced them.
#
# Each public function turns `set -x` off for itself, so that a trace shows only the plan's commands.
# It then runs _warden_before: nothing in a plan, and a look for secrets in a child script. That is
# unset in a shell that got the function by `export -f`, which then loads the rest.

: "${WARDEN_PASS:=0}" "${WARDEN_FAIL:=0}" "${WARDEN_SKIP:=0}"
# shellcheck disable=SC2154
if [[ $0 == "$_warden_channel.sh" ]]; then _warden_before=''; else _warden_before=_warden_in_child; fi

_warden_in_child() { _warden_call find_secrets; }

# A pass is the hot path: it reports the plan's outermost line instead of walking the stack.
warden_pass() {
  { local -; set +x; } 2>/dev/null
  ${_warden_before-source "$WARDEN_LIB/assert.sh"}
  WARDEN_PASS=$((WARDEN_PASS + 1))
  if [[ $_warden_before ]]; then
    _warden_send pass '' "${1-}" "${*:2}" ''
  else
    _warden_send pass "${BASH_LINENO[-2]}" "${1-}" "${*:2}" ''
  fi
}

warden_fail() {
  { local -; set +x; } 2>/dev/null
  ${_warden_before-source "$WARDEN_LIB/assert.sh"}
  WARDEN_FAIL=$((WARDEN_FAIL + 1))
  _warden_report fail "${1-}" "${*:2}"
}

warden_skip() { { ${_warden_before-source "$WARDEN_LIB/assert.sh"}; _warden_do skip '' "$@"; } 2>/dev/null; }
warden_assert() { { ${_warden_before-source "$WARDEN_LIB/assert.sh"}; _warden_do assert "$@"; } 2>/dev/null; }
warden_observe() { { ${_warden_before-source "$WARDEN_LIB/assert.sh"}; _warden_do observe "$@"; } 2>/dev/null; }
warden_secret() { { ${_warden_before-source "$WARDEN_LIB/assert.sh"}; _warden_do conceal "$@"; } 2>/dev/null; }
warden_save_state() { { ${_warden_before-source "$WARDEN_LIB/assert.sh"}; _warden_do ask set "${1-}" "${2-}"; } 2>/dev/null; }
warden_get_state() { { ${_warden_before-source "$WARDEN_LIB/assert.sh"}; _warden_do get_state "$@"; } 2>/dev/null; }
warden_floor() { { ${_warden_before-source "$WARDEN_LIB/assert.sh"}; _warden_do bound floor "$@"; } 2>/dev/null; }
warden_ceiling() { { ${_warden_before-source "$WARDEN_LIB/assert.sh"}; _warden_do bound ceiling "$@"; } 2>/dev/null; }
warden_summary() { { ${_warden_before-source "$WARDEN_LIB/assert.sh"}; _warden_do summary; } 2>/dev/null; }

warden_xfail() {
  { local -; set +x; } 2>/dev/null
  ${_warden_before-source "$WARDEN_LIB/assert.sh"}
  _warden_call xfail "$@"
}

warden_halt() {
  { set +x; } 2>/dev/null
  ${_warden_before-source "$WARDEN_LIB/assert.sh"}
  _warden_call halt "$@"
}

_warden_do() {
  local -
  set +x
  _warden_call "$@"
}
