# Requests as the signed-in user, and checks of their responses.
# shellcheck disable=SC2154
{ source "${BASH_SOURCE[0]%/*}/auth.sh"; } 2>/dev/null

# _warden_api method url json [curl args...]
_warden_api() {
  local _warden_args=(-g "${@:4}" --url "$2") _warden_file
  # With -X HEAD curl would wait for a body, and with -X POST it would post again after a redirect.
  case ${1^^} in
    HEAD) _warden_args+=(--head) ;;
    POST) [[ $3 || " ${*:4}" == *\ -[dF]* || " ${*:4}" == *\ --@(data|form|json)* ]] || _warden_args+=(-X POST) ;;
    *) _warden_args+=(-X "${1^^}") ;;
  esac
  if [[ $3 ]]; then
    if [[ ${_warden_sent-} ]]; then _warden_file=$_warden_sent; else _warden_new_file; fi
    builtin printf '%s' "$3" >|"$_warden_file"
    [[ " ${*:4}" == *[Cc]ontent-[Tt]ype:* ]] || _warden_args+=(-H 'Content-Type: application/json')
    _warden_args+=(--data-binary "@$_warden_file")
  fi
  warden_authed_curl "${_warden_args[@]}"
}

# warden_http method url [json] [-- curl args...]
warden_http() {
  { local -; set +x; } 2>/dev/null
  local _warden_method=${1-} _warden_url=${2-} _warden_json='' _warden_file _warden_status=0 _warden_cookies=()
  if (($# > 2)) && [[ $3 != -- ]]; then _warden_json=$3 && shift; fi
  _warden_new_file
  local _warden_sent=$_warden_file.sent
  if [[ $# -lt 2 || -z $_warden_url || $_warden_method != +([A-Za-z]) || ${3---} != -- ]]; then
    warden_fail _usage 'warden_http takes a method, a URL, perhaps JSON, and perhaps -- and arguments for curl'
    _warden_status=2
  elif [[ $_warden_url != +([A-Za-z])://* && -z ${SERVER_URL-} ]]; then
    warden_fail _usage "warden_http needs SERVER_URL for the path $_warden_url"
    _warden_status=2
  else
    [[ $_warden_url == +([A-Za-z])://* ]] || _warden_url=${SERVER_URL%/}/${_warden_url#/}
    _warden_has_session || _warden_cookies=(-b "${_warden_jar:=$_warden_channel.cookies}" -c "$_warden_jar")
    _warden_api "$_warden_method" "$_warden_url" "$_warden_json" --max-time 60 "${_warden_cookies[@]}" "${@:4}" \
      -o "$_warden_file.body" -D "$_warden_file.head" 2>|"$_warden_file.errors" || _warden_status=$?
  fi
  _warden_send request "file=$_warden_file" "after=${_warden_response-}" "pid=$BASHPID" "status=$_warden_status" \
    "method=${_warden_method^^}" "url=$_warden_url" "body=${_warden_json:0:20000}"
  _warden_response=$_warden_file
  # Under --fail, 22 is an answer.
  if [[ $_warden_status != @(0|22) && -e $_warden_file.errors ]]; then
    _warden_call error "$_warden_method $_warden_url got no complete answer: $(<"$_warden_file.errors")"
  fi
}

# warden_status_eq id expected
warden_status_eq() {
  { local -; set +x; } 2>/dev/null
  _warden_call takes 2 2 'warden_status_eq takes an id and a status' $# || return 0
  _warden_counted status-eq "name=$1" "expected=$2" "after=${_warden_response-}"
}

# warden_header_eq id expected name
warden_header_eq() {
  { local -; set +x; } 2>/dev/null
  _warden_call takes 3 3 'warden_header_eq takes an id, a value and the name of a header' $# || return 0
  _warden_counted header-eq "name=$1" "expected=$2" "header=$3" "after=${_warden_response-}"
}

# warden_json_eq id expected filter [json]
warden_json_eq() {
  { local -; set +x; } 2>/dev/null
  _warden_call takes 3 4 'warden_json_eq takes an id, a value, a filter and perhaps JSON' $# || return 0
  local _warden_fields
  _warden_environment_for "$3"
  _warden_counted json-eq "name=$1" "expected=$2" "filter=$3" "after=${_warden_response-}" ${4+"json=$4"} \
    "${_warden_fields[@]}"
}

# warden_json filter [json]
warden_json() {
  { local -; set +x; } 2>/dev/null
  _warden_call takes 1 2 'warden_json takes a filter and perhaps JSON' $# || return
  local _warden_fields
  _warden_environment_for "$1"
  _warden_read json "filter=$1" ${2+"json=$2"} "${_warden_fields[@]}"
}

# Sets _warden_fields to the exported variables, if this filter may read them.
_warden_environment_for() {
  local _warden_file _warden_name
  _warden_fields=()
  [[ $1 == *env* || $1 == *ENV* ]] || return 0
  _warden_new_file
  compgen -e >|"$_warden_file"
  while IFS='' builtin read -r _warden_name; do
    _warden_fields+=("variable=$_warden_name=${!_warden_name-}")
  done <"$_warden_file"
}

warden_body() {
  { local -; set +x; } 2>/dev/null
  _warden_read body
}

_warden_read() {
  local _warden_reply
  if _warden_call ask "$@" "after=${_warden_response-}"; then
    builtin printf '%s' "$_warden_reply"
  else
    _warden_error "${FUNCNAME[1]}${2:+ ${2#filter=}}: ${_warden_reply:1}"
  fi
}

# _warden_answered method url json [curl args...]
_warden_answered() { _warden_api "$@" || _warden_call error "$1 $2 got no complete answer (curl status $?)" $?; }

# warden_api_get url
warden_api_get() {
  { local -; set +x; } 2>/dev/null
  _warden_answered GET "$1" ''
}

# warden_api_post url json
warden_api_post() {
  { local -; set +x; } 2>/dev/null
  _warden_answered POST "$1" "${2-}"
}

# warden_api_status method url [json]
warden_api_status() {
  { local -; set +x; } 2>/dev/null
  _warden_answered "$1" "$2" "${3-}" -o /dev/null -w '%{http_code}'
}

# warden_api_status_eq id expected method url [json]
warden_api_status_eq() {
  { local -; set +x; } 2>/dev/null
  local _warden_code _warden_file _warden_body=''
  _warden_call takes 4 5 'warden_api_status_eq takes an id, a status, a method, a URL and perhaps JSON' $# || return 0
  _warden_new_file
  _warden_code=$(_warden_api "$3" "$4" "${5-}" -o "$_warden_file" -w '%{http_code}') ||
    _warden_code="no complete answer (curl status $?)"
  if [[ $_warden_code == "$2" ]]; then
    warden_pass "$1" "$3 $4 answered $2"
  else
    # The runner cuts the body after it has masked it, so that no secret is cut in two.
    if [[ -s $_warden_file && ${3^^} != HEAD ]]; then _warden_body=$(head -c 16384 "$_warden_file" | tr -d '\0'); fi
    WARDEN_FAIL=$((WARDEN_FAIL + 1))
    _warden_report fail "name=$1" "detail=$3 $4: expected $2, got $_warden_code" "body=$_warden_body"
  fi
  if [[ -e $_warden_file ]]; then : >|"$_warden_file"; fi
}

# warden_api_json_path url jq-path
warden_api_json_path() {
  { local -; set +x; } 2>/dev/null
  local _warden_body
  _warden_body=$(warden_api_get "$1") || return
  printf '%s' "$_warden_body" | jq -r "($2)? | select(. != null)" || _warden_call error "jq could not read $2 from $1" $?
}
