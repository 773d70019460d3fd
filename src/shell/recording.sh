# The helpers that every plan has.
#
# Each public function turns `set -x` off for itself, so that a trace shows only the plan's commands.
# It then runs _warden_before: nothing in a plan, and a look for secrets in a child script. That is
# unset in a shell that got the function by `export -f`, which then loads the rest.
# shellcheck disable=SC2154

: "${WARDEN_PASS:=0}" "${WARDEN_FAIL:=0}" "${WARDEN_SKIP:=0}"
if [[ $0 == "$_warden_channel.sh" ]]; then _warden_before=''; else _warden_before=_warden_in_child; fi

_warden_in_child() { _warden_call find_secrets; }

# A pass is the hot path. A short one in the plan's own shell is written at once, with the plan's outermost line.
warden_pass() {
  { local - _warden_text="${1-}${2-}"; set +x; } 2>/dev/null
  if [[ ${_warden_before-unset}${WARDEN_TRY-} || $# -gt 2 || ${#_warden_text} -ge $_warden_inline || $_warden_text == *$'\n'* ]]; then
    ${_warden_before-source "$WARDEN_LIB/assert.sh"}
    _warden_report pass "name=${1-}" "detail=${*:2}"
  else
    builtin printf '%s\0pass\0name=%s\0detail=%s\0lines=%s\0\0' "$_warden_tag" "${1-}" "${2-}" "${BASH_LINENO[-2]}" \
      >>"$_warden_channel" || _warden_call lost
  fi
  WARDEN_PASS=$((WARDEN_PASS + 1))
}

warden_fail() {
  { local -; set +x; } 2>/dev/null
  ${_warden_before-source "$WARDEN_LIB/assert.sh"}
  WARDEN_FAIL=$((WARDEN_FAIL + 1))
  _warden_report fail "name=${1-}" "detail=${*:2}"
}

warden_skip() { { ${_warden_before-source "$WARDEN_LIB/assert.sh"}; _warden_do skip "$@"; } 2>/dev/null; }
warden_assert() { { ${_warden_before-source "$WARDEN_LIB/assert.sh"}; _warden_do assert "$@"; } 2>/dev/null; }
warden_observe() { { ${_warden_before-source "$WARDEN_LIB/assert.sh"}; _warden_do observe "$@"; } 2>/dev/null; }
warden_secret() { { ${_warden_before-source "$WARDEN_LIB/assert.sh"}; _warden_do conceal "$@"; } 2>/dev/null; }
warden_save_state() { { ${_warden_before-source "$WARDEN_LIB/assert.sh"}; _warden_do ask state-set "key=${1-}" "value=${2-}"; } 2>/dev/null; }
warden_get_state() { { ${_warden_before-source "$WARDEN_LIB/assert.sh"}; _warden_do get_state "$@"; } 2>/dev/null; }
warden_floor() { { ${_warden_before-source "$WARDEN_LIB/assert.sh"}; _warden_do bound floor "$@"; } 2>/dev/null; }
warden_ceiling() { { ${_warden_before-source "$WARDEN_LIB/assert.sh"}; _warden_do bound ceiling "$@"; } 2>/dev/null; }
warden_summary() { { ${_warden_before-source "$WARDEN_LIB/assert.sh"}; _warden_do summary; } 2>/dev/null; }
warden_service() { { ${_warden_before-source "$WARDEN_LIB/assert.sh"}; _warden_do service "$@"; } 2>/dev/null; }
warden_eq() { { ${_warden_before-source "$WARDEN_LIB/assert.sh"}; _warden_do eq "$@"; } 2>/dev/null; }
warden_match() { { ${_warden_before-source "$WARDEN_LIB/assert.sh"}; _warden_do match "$@"; } 2>/dev/null; }
warden_contains() { { ${_warden_before-source "$WARDEN_LIB/assert.sh"}; _warden_do part contains "$@"; } 2>/dev/null; }
warden_lacks() { { ${_warden_before-source "$WARDEN_LIB/assert.sh"}; _warden_do part lacks "$@"; } 2>/dev/null; }
warden_between() { { ${_warden_before-source "$WARDEN_LIB/assert.sh"}; _warden_do between "$@"; } 2>/dev/null; }
warden_check() { { ${_warden_before-source "$WARDEN_LIB/assert.sh"}; _warden_do check "$@"; } 2>/dev/null; }
warden_eventually() { { ${_warden_before-source "$WARDEN_LIB/assert.sh"}; _warden_do eventually "$@"; } 2>/dev/null; }
warden_attach() { { ${_warden_before-source "$WARDEN_LIB/assert.sh"}; _warden_do attach "$@"; } 2>/dev/null; }

warden_xfail() {
  { local -; set +x; } 2>/dev/null
  ${_warden_before-source "$WARDEN_LIB/assert.sh"}
  _warden_call xfail "$@"
}

warden_must() {
  { local -; set +x; } 2>/dev/null
  ${_warden_before-source "$WARDEN_LIB/assert.sh"}
  _warden_call must "$@"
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
