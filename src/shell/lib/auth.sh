# The session that all HTTP helpers share. It lives in the runner; src/helpers/http/ has that half.
# shellcheck disable=SC2154
{
  source "${BASH_SOURCE[0]%/*}/assert.sh"
  source "${BASH_SOURCE[0]%/*}/../session.sh"
} 2>/dev/null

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

# warden_signin user password
warden_signin() {
  { local -; set +x; } 2>/dev/null
  local _warden_reply _warden_key=${WARDEN_AUTH_TOKEN_ENV:-AUTH_API_KEY}
  local _warden_fields=("user=${1-}" "password=${2-}" "url=${WARDEN_AUTH_SIGNIN_URL-}")
  _warden_call conceal "${2-}"
  case ${WARDEN_AUTH_STRATEGY-} in
    custom)
      warden_signout
      if ! { _warden_load_custom && _warden_signin_custom_impl "${1-}" "${2-}"; }; then
        warden_signout
        _warden_error 'the sign-in failed'
        return
      fi
      _warden_in_session sign-in
      return
      ;;
    api-key) _warden_in_session sign-in "key-name=$_warden_key" "key=${!_warden_key-}" ;;
    basic-auth) _warden_in_session sign-in "${_warden_fields[@]}" ;;
    *)
      _warden_sending sign-in "${_warden_fields[@]}" "token-path=${WARDEN_AUTH_TOKEN_PATH-}" \
        "user-field=${WARDEN_AUTH_USERNAME_FIELD-}" "password-field=${WARDEN_AUTH_PASSWORD_FIELD-}"
      ;;
  esac || _warden_gives_up "${_warden_reply:1}"
}

# warden_signin_as slot
warden_signin_as() {
  { local -; set +x; } 2>/dev/null
  local _warden_user=WARDEN_USERS_${1-}_email _warden_password=WARDEN_USERS_${1-}_password
  [[ ${1-} =~ ^[A-Za-z0-9_]+$ && ${!_warden_user-} ]] ||
    _warden_call error "no user in slot '${1-}'; set $_warden_user and $_warden_password" || return
  warden_signin "${!_warden_user}" "${!_warden_password-}"
}

warden_signout() {
  { local - _warden_reply; set +x; } 2>/dev/null
  _warden_in_session sign-out || _warden_error "warden_signout: ${_warden_reply:1}"
}

warden_token() {
  { local - _warden_reply; set +x; } 2>/dev/null
  _warden_in_session news
  builtin printf '%s' "${WARDEN_AUTH_TOKEN-}"
}

# warden_as name
warden_as() {
  { local - _warden_reply; set +x; } 2>/dev/null
  if [[ $# != 1 || -z $1 ]]; then warden_fail _usage 'warden_as takes the name of a session' && return 1; fi
  _warden_in_session as "name=$1"
}

# warden_set_header name value
warden_set_header() {
  { local - _warden_reply; set +x; } 2>/dev/null
  _warden_call takes 2 2 'warden_set_header takes a name and a value' $# || return
  _warden_in_session set-header "name=$1" "value=$2" || _warden_error "warden_set_header: ${_warden_reply:1}"
}

# warden_cookie name
warden_cookie() {
  { local - _warden_reply; set +x; } 2>/dev/null
  _warden_call takes 1 1 'warden_cookie takes a name' $# || return
  _warden_in_session cookie "name=$1" || _warden_error "warden_cookie $1: ${_warden_reply:1}" || return
  builtin printf '%s' "$_warden_reply"
}

# warden_authed_curl args...
warden_authed_curl() {
  { local - _warden_reply _warden_own=("$@"); set +x; } 2>/dev/null
  _warden_sending authed-curl "${@/#/option=}" || _warden_error "warden_authed_curl: ${_warden_reply:1}" || return
  return "$_warden_reply"
}
