# What the runner has to know of a shell, to make a request for it or to find its last response.
# shellcheck disable=SC2154

_warden_has_session=yes

# _warden_in_session request [name=value...]: asks, with the variables that a session depends on.
_warden_in_session() {
  _warden_call ask "$@" "cwd=$PWD" ${SERVER_URL:+"base=$SERVER_URL"} \
    ${_warden_session:+"session=$_warden_session"} ${_warden_changes:+"changes=$_warden_changes"} \
    ${WARDEN_AUTH_STRATEGY:+"strategy=$WARDEN_AUTH_STRATEGY"} ${WARDEN_AUTH_ORIGIN:+"origin=$WARDEN_AUTH_ORIGIN"} \
    ${WARDEN_AUTH_TOKEN:+"token=$WARDEN_AUTH_TOKEN"} ${WARDEN_AUTH_BASIC:+"basic=$WARDEN_AUTH_BASIC"} \
    ${WARDEN_AUTH_COOKIE_JAR:+"jar=$WARDEN_AUTH_COOKIE_JAR"} ${WARDEN_AUTH_HEADER:+"key-header=$WARDEN_AUTH_HEADER"}
}

# The same, for a request that becomes the last one. src/helpers/http/exchanges.ts says how these ids are used.
_warden_sending() {
  local _warden_after=${_warden_seen-}
  local _warden_proxy=${http_proxy-}${https_proxy-}${HTTPS_PROXY-}${all_proxy-}${ALL_PROXY-}
  _warden_new_id
  _warden_in_session "$@" "id=$_warden_seen" "after=$_warden_after" "from=$BASHPID $$ ${!-}" \
    ${_warden_argument:+"argument=$_warden_argument"} ${_warden_proxy:+proxy=yes}
}

# _warden_reading counted|ask request [name=value...]: for a helper that reads the last response.
_warden_reading() {
  _warden_call "$@" "after=${_warden_seen-}" "from=$BASHPID $$ ${!-}" ${_warden_argument:+"argument=$_warden_argument"}
}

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
