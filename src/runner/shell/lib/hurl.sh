warden_hurl_test() {
  local _warden_path=$1 _warden_id=${1##*/} _warden_output
  _warden_id=${_warden_id%.*}
  shift
  if (($#)) && [[ $1 != -* ]]; then
    _warden_id=${1:-$_warden_id}
    shift
  fi
  if _warden_output=$(hurl --test "$@" -- "$_warden_path" 2>&1); then
    if [[ $_warden_output =~ 'Executed requests:'\ +0\  ]]; then
      warden_fail "$_warden_id" "$_warden_path makes no request"
    else
      warden_pass "$_warden_id" "$_warden_path"
    fi
  else
    set -- $?
    printf '%s\n' "$_warden_output" >&2
    warden_fail "$_warden_id" "hurl --test $_warden_path exited with $1"
  fi
}
