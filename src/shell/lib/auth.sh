# Signing in, by WARDEN_AUTH_STRATEGY. Credentials go to curl through pipes and private files, where ps
# cannot see them.
# shellcheck disable=SC2154
{ source "${BASH_SOURCE[0]%/*}/assert.sh"; } 2>/dev/null

_warden_auth_error() {
  echo "warden: $1" >&2
  _warden_problem=$1
  return 1
}

# Adds a JSON string to _warden_body.
_warden_add_string() {
  local text=${1//\\/\\\\} code escape character
  text=${text//\"/\\\"}
  for ((code = 1; code < 32; code++)); do
    [[ $text == *[[:cntrl:]]* ]] || break
    printf -v escape '\\u%04x' "$code"
    printf -v character %b "$escape"
    text=${text//"$character"/"$escape"}
  done
  _warden_body+=\"$text\"$2
}

# _warden_post_credentials user password [curl args...]: sets _warden_body and _warden_code.
_warden_post_credentials() {
  [[ ${WARDEN_AUTH_SIGNIN_URL-} ]] || _warden_auth_error 'set WARDEN_AUTH_SIGNIN_URL to sign in' || return
  _warden_body='{'
  _warden_add_string "${WARDEN_AUTH_USERNAME_FIELD:-email}" : && _warden_add_string "$1" ,
  _warden_add_string "${WARDEN_AUTH_PASSWORD_FIELD:-password}" : && _warden_add_string "$2" '}'
  _warden_body=$(
    curl -sS -g -w '\n%{http_code}' -H 'Content-Type: application/json' ${WARDEN_AUTH_ORIGIN:+-H} \
      ${WARDEN_AUTH_ORIGIN:+"Origin: $WARDEN_AUTH_ORIGIN"} "${@:3}" --data @- --url "$WARDEN_AUTH_SIGNIN_URL" <<<"$_warden_body"
  ) || _warden_auth_error "sign-in at $WARDEN_AUTH_SIGNIN_URL got no complete answer (curl status $?)" || return
  _warden_code=${_warden_body##*$'\n'}
  _warden_body=${_warden_body%$'\n'*}
  [[ $_warden_code == 2?? || $_warden_code == 30[23] ]] ||
    _warden_auth_error "sign-in as $1 was rejected with HTTP $_warden_code"
}

# Masks the jar's cookies, and returns 1 if it has none. Short ones are preferences, not tokens.
_warden_conceal_cookies() {
  local line found=1
  [[ -f $WARDEN_AUTH_COOKIE_JAR ]] || return 1
  while IFS='' read -r line; do
    [[ $line == *$'\t'* ]] || continue
    found=0
    line=${line##*$'\t'}
    if ((${#line} >= 8)); then _warden_call conceal "$line"; fi
  done <"$WARDEN_AUTH_COOKIE_JAR"
  return "$found"
}

_warden_signin_cookie() {
  local _warden_file
  if [[ ${WARDEN_AUTH_COOKIE_JAR-} ]]; then
    [[ $WARDEN_AUTH_COOKIE_JAR == /* ]] || WARDEN_AUTH_COOKIE_JAR=$PWD/$WARDEN_AUTH_COOKIE_JAR
    _warden_report discard "path=$WARDEN_AUTH_COOKIE_JAR"
  else
    _warden_new_file
    WARDEN_AUTH_COOKIE_JAR=$_warden_file
  fi
  export WARDEN_AUTH_COOKIE_JAR
  (umask 077 && : >|"$WARDEN_AUTH_COOKIE_JAR") || return
  _warden_post_credentials "$1" "$2" -c "$WARDEN_AUTH_COOKIE_JAR" || return
  _warden_conceal_cookies || _warden_auth_error "sign-in as $1 answered HTTP $_warden_code but set no cookie"
}

_warden_signin_bearer() {
  local path=${WARDEN_AUTH_TOKEN_PATH:-.token} _warden_reply
  _warden_post_credentials "$1" "$2" || return
  WARDEN_AUTH_TOKEN=''
  if _warden_call ask json "filter=($path) // empty" "json=$_warden_body"; then WARDEN_AUTH_TOKEN=${_warden_reply%$'\n'}; fi
  [[ $WARDEN_AUTH_TOKEN ]] || _warden_auth_error "sign-in as $1 answered HTTP $_warden_code with no token at $path"
}

_warden_signin_key() {
  local _warden_name=${WARDEN_AUTH_TOKEN_ENV:-AUTH_API_KEY}
  WARDEN_AUTH_TOKEN=${!_warden_name-}
  [[ $WARDEN_AUTH_TOKEN ]] || _warden_auth_error "the api-key strategy needs a key in $_warden_name"
}

_warden_basic_token() { printf '%s' "$WARDEN_AUTH_BASIC" | base64 | tr -d '\n'; }

_warden_load_custom() {
  local _warden_path=${WARDEN_AUTH_CUSTOM-}
  if [[ $_warden_path == "${_warden_custom_loaded-none}" ]]; then return 0; fi
  [[ $_warden_path == /* ]] || _warden_path=$PROJECT_ROOT/$_warden_path
  [[ -f $_warden_path ]] || _warden_auth_error 'the custom strategy needs WARDEN_AUTH_CUSTOM to name a file' || return
  # shellcheck source=/dev/null
  source "$_warden_path"
  _warden_custom_loaded=$WARDEN_AUTH_CUSTOM
}

_warden_signin_by_strategy() {
  case ${WARDEN_AUTH_STRATEGY:-cookie-session} in
    cookie-session | jwt-cookie) _warden_signin_cookie "$@" ;;
    jwt-bearer) _warden_signin_bearer "$@" ;;
    api-key) _warden_signin_key ;;
    basic-auth) export WARDEN_AUTH_BASIC=$1:$2 && _warden_call conceal "$(_warden_basic_token)" ;;
    custom) _warden_load_custom && _warden_signin_custom_impl "$@" ;;
    *) _warden_auth_error "WARDEN_AUTH_STRATEGY is '$WARDEN_AUTH_STRATEGY'; use cookie-session, jwt-cookie, jwt-bearer, api-key, basic-auth or custom" ;;
  esac
}

# warden_signin user password
warden_signin() {
  { local -; set +x; } 2>/dev/null
  local _warden_body _warden_code _warden_problem='the sign-in failed'
  _warden_call conceal "${2-}"
  # WARDEN_AUTH_TOKEN_ENV may name the very variable that signing out clears.
  [[ ${WARDEN_AUTH_STRATEGY-} == api-key ]] || warden_signout
  if ! _warden_signin_by_strategy "${1-}" "${2-}"; then
    warden_signout
    _warden_call error "$_warden_problem"
    return
  fi
  _warden_signed_out=''
  export WARDEN_AUTH_TOKEN
  _warden_call conceal "${WARDEN_AUTH_TOKEN-}"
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
  { local - _warden_file; set +x; } 2>/dev/null
  case ${WARDEN_AUTH_COOKIE_JAR-} in
    '') ;;
    "$_warden_channel.$BASHPID."*) rm -f -- "$WARDEN_AUTH_COOKIE_JAR" && WARDEN_AUTH_COOKIE_JAR='' ;;
    # A parent shell's jar stays signed in for that shell.
    "$_warden_channel".*) WARDEN_AUTH_COOKIE_JAR='' ;;
    *) rm -f -- "$WARDEN_AUTH_COOKIE_JAR" ;;
  esac
  WARDEN_AUTH_TOKEN='' WARDEN_AUTH_BASIC='' _warden_signed_out=1
  _warden_new_file
  _warden_jar=$_warden_file
}

warden_token() {
  { local -; set +x; } 2>/dev/null
  printf '%s' "${WARDEN_AUTH_TOKEN-}"
}

_warden_has_session() { [[ ${WARDEN_AUTH_STRATEGY:-cookie-session} == *cookie* && -f ${WARDEN_AUTH_COOKIE_JAR-} ]]; }

_warden_curl_with_cookies() {
  local status=0
  curl -sS -b "$WARDEN_AUTH_COOKIE_JAR" -c "$WARDEN_AUTH_COOKIE_JAR" \
    ${WARDEN_AUTH_ORIGIN:+-H} ${WARDEN_AUTH_ORIGIN:+"Origin: $WARDEN_AUTH_ORIGIN"} "$@" || status=$?
  _warden_conceal_cookies || :
  return "$status"
}

# warden_authed_curl args...: plain curl while nobody is signed in.
warden_authed_curl() {
  { local -; set +x; } 2>/dev/null
  local _warden_header=''
  case ${WARDEN_AUTH_STRATEGY:-cookie-session} in
    cookie-session | jwt-cookie)
      if _warden_has_session; then _warden_curl_with_cookies "$@"; return; fi
      ;;
    custom)
      if [[ -z ${_warden_signed_out-} ]]; then _warden_load_custom && _warden_authed_curl_custom_impl "$@"; return; fi
      ;;
    jwt-bearer) _warden_header=${WARDEN_AUTH_TOKEN:+Authorization: Bearer $WARDEN_AUTH_TOKEN} ;;
    api-key) _warden_header=${WARDEN_AUTH_TOKEN:+${WARDEN_AUTH_HEADER:-X-API-Key}: $WARDEN_AUTH_TOKEN} ;;
    basic-auth) _warden_header=${WARDEN_AUTH_BASIC:+Authorization: Basic $(_warden_basic_token)} ;;
  esac
  local _warden_file=$_warden_channel.$BASHPID.header
  builtin printf '%s' "${_warden_header//[$'\r\n']/}" >|"$_warden_file"
  curl -sS -H "@$_warden_file" "$@"
}
