# These are the probes of one-line checks. src/runner/instrument/check-probes.ts decides where they go.
# shellcheck disable=SC2154

# _warden_on_misused how helper
_warden_on_misused() {
  case $1 in
    piped) warden_fail _usage "the output of $2 is piped, and what follows the | decides nothing. To check a pipeline, put it in a function" ;;
    fed) warden_fail _usage "$2 reads the last response, and not its input. To check other JSON, give it as an argument" ;;
  esac
}

# _warden_on_gave failure value: a check's value is in a variable whose command failed. The failure is SITE * 256 + STATUS.
_warden_on_gave() {
  if (($1)) && [[ -z $2 ]]; then _warden_trace silent "site=$(($1 / 256))" "status=$(($1 % 256))"; fi
}

# A test runner that feeds a report may close its output before it fails, so this waits for it to end.
_warden_on_fed() { wait "$!" || :; }

# Runs at the start of a $(…) in the arguments of a helper that reads the last response.
_warden_on_argument() { export _warden_argument=$BASHPID; }

# _warden_on_stages site: reports the first failure in a pipeline that gives a check its value. A command whose reader
# has left (status 141) has not failed.
_warden_on_stages() {
  local _warden_one _warden_first=0
  for _warden_one in "${_warden_statuses[@]}"; do
    ((_warden_first || _warden_one == 141)) || _warden_first=$_warden_one
  done
  _warden_trace stages "site=$1" "status=$_warden_first"
}

# Runs at the start of a <(…) that is a command's input. That command waits for it, so it is no background job.
_warden_on_input() { _warden_send input "pid=$BASHPID"; }

# Passes on the output of the <(…) at _warden_site, and reports it if it is empty. The report goes out before this
# output ends, and so before the check's result.
_warden_relay_input() {
  local _warden_first _warden_ended=0 LC_ALL=C
  if IFS='' TMOUT='' builtin read -r -d '' -n 1 _warden_first; then
    if [[ $_warden_first ]]; then builtin printf '%s' "$_warden_first"; else builtin printf '\0'; fi
    _warden_print_file -
  else
    wait "$!" || _warden_ended=$?
    _warden_trace silent "site=$_warden_site" "status=$_warden_ended"
  fi
}
