# Every plan has these hand-written helpers. The build adds the generated ones, and gives each body its opening lines:
# they turn `set -x` off, run _warden_before, and count the arguments.
#
# _warden_before is empty in a plan, and looks for secrets in a child script. It is unset in a shell that got a
# function by `export -f`, which then loads the rest.
# shellcheck disable=SC2154

: "${WARDEN_PASS:=0}" "${WARDEN_FAIL:=0}" "${WARDEN_SKIP:=0}"
if [[ $0 == "$_warden_channel.sh" ]]; then _warden_before=''; else _warden_before=_warden_in_child; fi

_warden_in_child() { _warden_call find_secrets; }

# A pass is the hot path. A short one in the plan's own shell is written at once, with the plan's outermost line.
warden_pass() {
  { local - _warden_text="${1-}${2-}"; set +x; } 2>/dev/null
  if [[ ${_warden_before-unset}${WARDEN_TRY-}${_warden_numbered-} || $# -gt 2 || ${#_warden_text} -ge $_warden_inline || $_warden_text == *$'\n'* ]]; then
    ${_warden_before-source "$WARDEN_LIB/assert.sh"}
    _warden_send pass "name=${1-}" "detail=${*:2}" "numbered=${_warden_numbered-}"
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
  _warden_send_failure "name=${1-}" "detail=${*:2}" "numbered=${_warden_numbered-}"
}

# The plan waits after its first failures, so that the runner finds the logs and files of that check.
_warden_send_failure() {
  local _warden_reply
  _warden_send fail "$@" "cwd=${PWD-}"
  if [[ $$ == "${_warden_pid-}" && -z ${WARDEN_TRY-} ]] && ((WARDEN_FAIL <= 10)); then _warden_ask linger || :; fi
}

warden_skip() {
  { local -; set +x; } 2>/dev/null
  ${_warden_before-source "$WARDEN_LIB/assert.sh"}
  WARDEN_SKIP=$((WARDEN_SKIP + 1))
  _warden_send skip "name=${1-}" "detail=${*:2}" "numbered=${_warden_numbered-}"
}

warden_assert() {
  case ${1,,} in
    pass | fail | skip) "warden_${1,,}" "${@:2}" ;;
    *) warden_fail _usage "warden_assert takes pass, fail or skip as its first argument, not '$1'" ;;
  esac
}

warden_tally() {
  local _warden_detail=${*:2}
  if [[ -z ${WARDEN_CHECK-} || $WARDEN_CHECK == "$2" ]]; then _warden_detail=${*:3}; fi
  _warden_numbered=yes warden_assert "$1" "${WARDEN_CHECK:-$2}" "$_warden_detail"
}

warden_eq() {
  # Unlike [[, the command [ does not heed nocasematch.
  if [[ -z $2$3 && $_warden_before ]]; then
    _warden_call fail_unseen "$1"
  elif [ "$2" = "$3" ]; then
    warden_pass "$1"
  else
    WARDEN_FAIL=$((WARDEN_FAIL + 1))
    _warden_send_failure "name=$1" "expected=$2" "actual=$3"
  fi
}

warden_match() {
  _warden_call match "$@"
}

warden_check() {
  _warden_call check "$@"
}

warden_eventually() {
  _warden_call eventually "$@"
}

warden_xfail() {
  _warden_call xfail "$@"
}

warden_must() {
  { local -; set +x; } 2>/dev/null
  ${_warden_before-source "$WARDEN_LIB/assert.sh"}
  _warden_call must "$@"
}

warden_halt() {
  _warden_call halt "$@"
}

warden_summary() {
  builtin printf '%d passed, %d failed, %d skipped\n' "$WARDEN_PASS" "$WARDEN_FAIL" "$WARDEN_SKIP"
  ((WARDEN_FAIL == 0))
}
