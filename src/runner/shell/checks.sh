# These are the bodies of the checks that run in bash. src/runner/helpers/internal/ has the runner's half.
# shellcheck disable=SC2154

# _warden_add_counts "passed failed skipped": adds to the counters. It avoids word splitting, since IFS is the plan's.
_warden_add_counts() {
  WARDEN_PASS=$((WARDEN_PASS + ${1%% *})) WARDEN_SKIP=$((WARDEN_SKIP + ${1##* }))
  set -- "${1#* }"
  WARDEN_FAIL=$((WARDEN_FAIL + ${1% *}))
}

_warden_fail_unseen() {
  _warden_ask unseen "name=$1"
  WARDEN_FAIL=$((WARDEN_FAIL + 1))
}

_warden_match() {
  local _warden_status=0
  # shellcheck disable=SC2319
  [[ $3 =~ $2 ]] || _warden_status=$?
  if [[ -z $2 ]]; then
    warden_fail _usage "warden_match was given an empty expression for $1, which anything would match"
  elif ((_warden_status == 0)); then
    warden_pass "$1"
  elif ((_warden_status > 1)); then
    warden_fail _usage "warden_match was given /$2/ for $1, which is not a valid regular expression"
  else
    WARDEN_FAIL=$((WARDEN_FAIL + 1))
    _warden_send_failure "name=$1" "detail=no match for /$2/" "actual=$3"
  fi
}

# The check runs in this shell, so that its counts and variables last.
_warden_must() {
  local _warden_failed=$WARDEN_FAIL _warden_ended _warden_reply
  if (($# == 0)); then
    warden_fail _usage 'warden_must takes a check'
  else
    "$@"
    _warden_ended=$?
    if ((WARDEN_FAIL == _warden_failed)); then
      ((_warden_ended)) || return 0
      warden_fail _halt "\`$*\` failed with status $_warden_ended"
    fi
  fi
  _warden_ask must "pid=$BASHPID"
  _warden_unfinished=''
  builtin exit 1
}

# _warden_run [!] [NAME=value...] command...: runs it in a subshell, and sets _warden_status.
# It is no part of a condition, since that would turn off any `set -e` in the command. So the plan's own
# `set -e` and ERR trap are put aside meanwhile.
_warden_run() {
  local - _warden_options=$- _warden_reply _warden_trap='' _warden_negated=''
  if [[ $1 == '!' ]]; then _warden_negated=yes && shift; fi
  set +e
  if [[ $- == *E* ]]; then _warden_trap=$(trap -p ERR) && trap - ERR; fi
  # This shell's stderr is hidden, since it would report a killed subshell and print all of that subshell's code.
  {
    (
      if [[ ${_warden_try-} ]]; then
        _warden_send try "${_warden_about[@]}" "pid=$BASHPID"
        export WARDEN_TRY=$_warden_try
        _warden_try=''
      fi
      while [[ ${1-} == [A-Za-z_]*=* && ${1%%=*} != *[!A-Za-z0-9_]* ]]; do export "${1?}" && shift; done
      (($#)) || { echo 'there is no command to run' && builtin exit 127; }
      if [[ $_warden_options == *e* ]]; then set -e; fi
      "$@"
    ) 2>&55 55>&-
  } 55>&2 2>/dev/null
  _warden_status=$?
  eval "$_warden_trap"
  # The command may have signed in, so the session's variables are fetched again.
  if [[ ${_warden_has_session-} ]]; then _warden_ask_in_session news; fi
  [[ $_warden_negated ]] || return 0
  # A command that could not run has not said "no", and neither has a search that could not read its file.
  case $_warden_status:${1-} in
    0:*) _warden_status=1 ;;
    12[67]:* | 2:*grep | 2:rg | 2:diff | 2:cmp | 2:test | 2:\[) ;;
    *) _warden_status=0 ;;
  esac
}

# _warden_compares_nothing [!] command...: succeeds if the command would compare an empty value, or an empty <(…).
# It reads each <(…) into a file to see that, and leaves the command with those files in _warden_words.
_warden_compares_nothing() {
  local _warden_at _warden_negated=''
  if [[ $1 == '!' ]]; then _warden_negated=yes && shift; fi
  case $_warden_negated:${1-} in
    *:test | *:\[) [[ ${3-} =~ ^(=|==|!=)$ && (-z $2 || -z ${4-}) ]] && return 0 || return 1 ;;
    *[:/]diff | *[:/]cmp | yes:*grep) ;;
    *) return 1 ;;
  esac
  for _warden_at in "${!_warden_words[@]}"; do
    [[ ${_warden_words[_warden_at]} == /dev/fd/* ]] || continue
    _warden_new_file
    _warden_print_file "${_warden_words[_warden_at]}" >|"$_warden_file"
    [[ -s $_warden_file ]] || return 0
    _warden_words[_warden_at]=$_warden_file
  done
  return 1
}

_warden_check() {
  local _warden_file _warden_status=1 _warden_words=("${@:2}")
  # A child script has no probes, which would tell a failed command from one that printed nothing.
  if [[ $_warden_before ]] && _warden_compares_nothing "${@:2}"; then
    _warden_fail_unseen "$1"
    return
  fi
  _warden_new_file
  _warden_run "${_warden_words[@]}" >|"$_warden_file" 2>&1
  if _warden_ask ran "name=$1" "command=${*:2}" "status=$_warden_status" "output=$_warden_file"; then
    WARDEN_PASS=$((WARDEN_PASS + 1))
  else
    WARDEN_FAIL=$((WARDEN_FAIL + 1))
  fi
}

# Each try is a subshell, which the runner kills at the deadline. The runner also says when to try again.
_warden_eventually() {
  if [[ -z $1 || $1 == *[!0-9.]* || $1 == *.*.* || $1 == . ]]; then
    warden_fail _usage 'warden_eventually takes a number of seconds and a command'
    return
  fi
  local _warden_file _warden_poll _warden_try _warden_count=0 _warden_status _warden_reply _warden_about
  _warden_new_file
  _warden_poll=$_warden_file
  while :; do
    _warden_status=1 _warden_try=${_warden_poll##*/}.$((++_warden_count))
    _warden_about=("poll=${_warden_poll##*/}" "id=$_warden_try" "seconds=$1")
    _warden_run "${@:2}" >|"$_warden_poll" 2>&1
    if _warden_ask tried "${_warden_about[@]}" "status=$_warden_status" "command=${*:2}" "output=$_warden_poll"; then break; fi
  done
  _warden_add_counts "$_warden_reply"
}

# The command is one try, so that the runner can tell whether any assertion in it failed.
_warden_xfail() {
  local _warden_file _warden_try _warden_status _warden_reply _warden_about
  _warden_new_file
  _warden_try=${_warden_file##*/}.1
  _warden_about=("poll=${_warden_file##*/}" "id=$_warden_try")
  _warden_run "${@:3}"
  _warden_ask known-failure "${_warden_about[@]}" "status=$_warden_status" "name=$1" "reason=$2" "command=$3"
  _warden_add_counts "$_warden_reply"
}
