# For an HTTP helper, the runner has a shell run curl here, or the plan's own functions of the `custom` strategy.
# shellcheck disable=SC2154

_warden_no_proxy() {
  set -- "${no_proxy-${NO_PROXY-}}"
  if [[ $1 == '*' ]]; then echo '*'; else echo "localhost,127.0.0.1,127.0.0.0/8,0.0.0.0,::1${1:+,$1}"; fi
}

# Loopback goes to no proxy, unless the request itself names one.
_warden_curl() {
  if [[ ${http_proxy-}${https_proxy-}${HTTPS_PROXY-}${all_proxy-}${ALL_PROXY-} ]]; then
    local _warden_word _warden_direct=(--noproxy "$(_warden_no_proxy)")
    for _warden_word; do
      if [[ $_warden_word == -x* || $_warden_word == --proxy ]]; then _warden_direct=(); fi
    done
    set -- "${_warden_direct[@]}" "$@"
  fi
  curl -q -sS "$@"
}

# _warden_copying file command...: keeps a copy of the output, for the runner to find the secrets in.
_warden_copying() {
  # The plan's own function may keep state, which a pipeline would lose.
  if [[ $2 == _warden_custom_curl ]]; then "${@:2}" && return || return; fi
  "${@:2}" | PATH=$_warden_tools command tee "$1"
  return "${PIPESTATUS[0]}"
}

_warden_load_custom() {
  local _warden_path=${WARDEN_AUTH_CUSTOM-}
  if [[ $_warden_path == "${_warden_custom_loaded-none}" ]]; then return 0; fi
  [[ $_warden_path == /* ]] || _warden_path=$PROJECT_ROOT/$_warden_path
  [[ -f $_warden_path ]] || { echo 'warden: the custom strategy needs WARDEN_AUTH_CUSTOM to name a file' >&2 && return 1; }
  # shellcheck source=/dev/null
  source "$_warden_path"
  _warden_custom_loaded=$WARDEN_AUTH_CUSTOM
}

# curl takes -q only as its first argument, which is the plan's to choose here. So it is shown an empty .curlrc.
_warden_custom_curl() {
  _warden_load_custom || return
  : >|"${_warden_channel%/*}/.curlrc"
  CURL_HOME=${_warden_channel%/*} no_proxy=$(_warden_no_proxy) _warden_authed_curl_custom_impl "$@"
}

# _warden_custom_signin user password
_warden_custom_signin() {
  local _warden_reply
  warden_signout
  if _warden_load_custom && _warden_signin_custom_impl "$1" "$2"; then
    _warden_ask_in_session signed-in
  else
    warden_signout
    _warden_error 'the sign-in failed'
  fi
}
