# Records each test in another runner's report as an assertion. Like warden_fail, these return 0.
# shellcheck disable=SC2154

# _warden_results format status since file...: status is the runner's, and a report older than the file since is refused.
_warden_results() {
  local _warden_counts
  _warden_counts=$(command warden results --status "$2" ${3:+--since} ${3:+"$3"} -- "$1" "${@:4}") || :
  if [[ $_warden_counts != *[!0-9\ ]* && $_warden_counts == *\ *\ * ]]; then
    _warden_call add_counts "$_warden_counts"
  else
    warden_fail _report "warden could not read the $1 report; the plan's log says why"
  fi
}

warden_junit() {
  local _warden_patterns=() _warden_reports=() _warden_pattern _warden_file='' _warden_status=0
  while (($#)) && [[ $1 != -- ]]; do _warden_patterns+=("$1") && shift; done
  if ((${#_warden_patterns[@]} == 0 || $# == 1)); then
    warden_fail _report 'warden_junit takes files, and perhaps -- and the command that writes them'
    return
  fi
  if (($#)); then
    # A file's time moves in ticks, so the command starts in a later one than any file before it.
    _warden_new_file
    : >|"$_warden_file.before"
    until [[ $_warden_file -nt $_warden_file.before ]]; do : >|"$_warden_file"; done
    _warden_call run "${@:2}"
  fi
  # Patterns are expanded only now, since the command may have written the files.
  for _warden_pattern in "${_warden_patterns[@]}"; do
    if [[ -e $_warden_pattern ]]; then _warden_reports+=("$_warden_pattern"); else _warden_expand "$_warden_pattern"; fi
  done
  _warden_results junit "$_warden_status" "$_warden_file" "${_warden_reports[@]}"
}

_warden_expand() {
  local IFS='' _warden_count=${#_warden_reports[@]}
  set +f
  # shellcheck disable=SC2206
  _warden_reports+=($1)
  ((${#_warden_reports[@]} > _warden_count)) || _warden_reports+=("$1")
}

# warden_tap [file | -- command...]: reads standard input by default.
warden_tap() {
  local _warden_file _warden_status=0
  if [[ ${1-} != -- ]]; then
    _warden_results tap 0 '' "${@--}"
  elif (($# == 1)); then
    warden_fail _usage 'warden_tap takes a command after --'
  else
    _warden_new_file
    _warden_call run "${@:2}" >|"$_warden_file"
    _warden_results tap "$_warden_status" '' - <"$_warden_file"
  fi
}
