# Records each test in another runner's report as an assertion. Like warden_fail, these return 0.
{ source "${BASH_SOURCE[0]%/*}/assert.sh"; } 2>/dev/null

_warden_results() {
  local _warden_counts
  _warden_counts=$(command warden results -- "$@") || :
  if [[ $_warden_counts != *[!0-9\ ]* && $_warden_counts == *\ *\ * ]]; then
    # Not split by IFS or matched into BASH_REMATCH, which are the plan's own.
    WARDEN_PASS=$((WARDEN_PASS + ${_warden_counts%% *}))
    WARDEN_SKIP=$((WARDEN_SKIP + ${_warden_counts##* }))
    _warden_counts=${_warden_counts#* }
    WARDEN_FAIL=$((WARDEN_FAIL + ${_warden_counts% *}))
  else
    warden_fail _report "warden could not read the $1 report; the plan's log says why"
  fi
}

# warden_junit file...
warden_junit() {
  { local -; set +x; } 2>/dev/null
  if (($# == 0)); then
    warden_fail _report 'warden_junit was given no file'
  else
    _warden_results junit "$@"
  fi
}

# warden_tap [file]: standard input by default.
warden_tap() {
  { local -; set +x; } 2>/dev/null
  _warden_results tap "${@--}"
}
