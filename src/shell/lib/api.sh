# Requests as the signed-in user, and checks of their responses. The runner does the work, in src/helpers/.
# shellcheck disable=SC2154
{ source "${BASH_SOURCE[0]%/*}/auth.sh"; } 2>/dev/null

# _warden_request request method url json [name=value...]: prints what the runner answers.
_warden_request() {
  local _warden_reply
  _warden_sending "$1" "method=$2" "url=$3" ${4:+"json=$4"} "${@:5}" || _warden_error "${_warden_reply:1}" || return
  builtin printf '%s' "$_warden_reply"
}

# warden_http method url [json] [-- curl args...]
warden_http() {
  { local -; set +x; } 2>/dev/null
  local _warden_method=${1-} _warden_url=${2-} _warden_json='' _warden_problem=''
  if (($# > 2)) && [[ $3 != -- ]]; then _warden_json=$3 && shift; fi
  if [[ $# -lt 2 || -z $_warden_url || -z $_warden_method || $_warden_method == *[!A-Za-z]* || ${3---} != -- ||
    ($_warden_json == -?(-)[A-Za-z]* && $_warden_json != *$'\n'*) ]]; then
    _warden_problem='warden_http takes a method, a URL, perhaps JSON, and perhaps -- and arguments for curl'
  elif [[ -z ${SERVER_URL-} && $_warden_url != *://* ]]; then
    _warden_problem="warden_http needs SERVER_URL for the path $_warden_url"
  fi
  if [[ $_warden_problem ]]; then
    # No later check may read the response before this one.
    _warden_new_id
    warden_fail _usage "$_warden_problem"
    return
  fi
  set -- "${@:4}"
  _warden_request http "$_warden_method" "$_warden_url" "$_warden_json" "${@/#/option=}"
}

# warden_status_eq id expected
warden_status_eq() {
  { local -; set +x; } 2>/dev/null
  (($# == 2)) || _warden_call takes 2 2 'warden_status_eq takes an id and a status' $# || return 0
  _warden_reading counted status-eq "name=$1" "expected=$2"
}

# warden_header_eq id expected name
warden_header_eq() {
  { local -; set +x; } 2>/dev/null
  (($# == 3)) || _warden_call takes 3 3 'warden_header_eq takes an id, a value and the name of a header' $# || return 0
  _warden_reading counted header-eq "name=$1" "expected=$2" "header=$3"
}

# _warden_with_filter least most usage filter args...: leaves the arguments before any --arg in _warden_words, and
# what the filter may read in _warden_fields. `filter` is its place among them, from 0.
_warden_with_filter() {
  local _warden_usage=("${@:1:3}") _warden_filter=$4
  shift 4
  _warden_words=() _warden_fields=()
  while (($#)) && [[ $1 != --arg || ${#_warden_words[@]} -lt ${_warden_usage[0]} ]]; do _warden_words+=("$1") && shift; done
  while (($# >= 3)) && [[ $1 == --arg ]]; do _warden_fields+=("arg=$2" "arg=$3") && shift 3; done
  if (($#)); then warden_fail _usage '--arg takes a name and a value, and comes last' && return 1; fi
  _warden_call takes "${_warden_usage[@]}" ${#_warden_words[@]} || return
  _warden_filter=${_warden_words[_warden_filter]-.}
  _warden_fields+=("filter=$_warden_filter")
  if [[ $_warden_filter == *env* || $_warden_filter == *ENV* ]]; then _warden_add_environment; fi
}

# warden_json_eq id expected filter [json]
warden_json_eq() {
  { local - _warden_words _warden_fields=("filter=${3-}"); set +x; } 2>/dev/null
  # The usual call needs no more reading.
  if [[ $# != 3 || $3 == *env* || $3 == *ENV* ]]; then
    _warden_with_filter 3 4 'warden_json_eq takes an id, a value, a filter and perhaps JSON' 2 "$@" || return 0
  fi
  _warden_reading counted json-eq "name=$1" "expected=$2" ${_warden_words[3]+"json=$4"} "${_warden_fields[@]}"
}

# warden_json_like id pattern [filter]
warden_json_like() {
  { local -; set +x; } 2>/dev/null
  _warden_fits like "$@"
}

# warden_json_has id pattern [filter]
warden_json_has() {
  { local -; set +x; } 2>/dev/null
  _warden_fits has "$@"
}

_warden_fits() {
  local _warden_words _warden_fields
  _warden_with_filter 2 3 "warden_json_$1 takes an id, a pattern and perhaps a filter" 2 "${@:2}" || return 0
  _warden_reading counted "json-$1" "name=$2" "pattern=$3" "${_warden_fields[@]}"
}

# warden_json filter [json]
warden_json() {
  { local - _warden_words _warden_fields; set +x; } 2>/dev/null
  _warden_with_filter 1 2 'warden_json takes a filter and perhaps JSON' 0 "$@" || return
  _warden_read json "filter=$1" ${_warden_words[1]+"json=$2"} "${_warden_fields[@]}"
}

# warden_object name=text name:=json...
warden_object() {
  { local - _warden_reply; set +x; } 2>/dev/null
  _warden_call ask object "${@/#/field=}" && builtin printf '%s' "$_warden_reply"
}

# warden_stream url regex [seconds]
warden_stream() {
  { local -; set +x; } 2>/dev/null
  _warden_call takes 2 3 'warden_stream takes a URL, a regular expression and perhaps seconds' $# || return
  _warden_request http-stream GET "$1" '' "regex=$2" "seconds=${3:-30}"
}

warden_status() {
  { local -; set +x; } 2>/dev/null
  _warden_read status
}

# warden_header name
warden_header() {
  { local -; set +x; } 2>/dev/null
  _warden_call takes 1 1 'warden_header takes a name' $# && _warden_read header "header=$1"
}

# Adds the exported variables to _warden_fields, for a filter that may read them.
_warden_add_environment() {
  local - _warden_name _warden_all
  set +u
  _warden_call list_variables
  for _warden_name in "${_warden_all[@]}"; do
    if [[ ${!_warden_name@a} == *x* ]]; then _warden_fields+=("variable=$_warden_name=${!_warden_name}"); fi
  done
}

warden_body() {
  { local -; set +x; } 2>/dev/null
  _warden_read body
}

# _warden_read request [name=value...]: prints a part of the last response.
_warden_read() {
  local _warden_reply
  _warden_reading ask "$@" || _warden_error "${FUNCNAME[1]}${2:+ ${2#*=}}: ${_warden_reply:1}" || return
  builtin printf '%s' "$_warden_reply"
}

# warden_api_get url
warden_api_get() {
  { local -; set +x; } 2>/dev/null
  _warden_request http-body GET "$1" ''
}

# warden_api_post url json
warden_api_post() {
  { local -; set +x; } 2>/dev/null
  _warden_request http-body POST "$1" "${2-}"
}

# warden_api_status method url [json]
warden_api_status() {
  { local -; set +x; } 2>/dev/null
  _warden_request http-status "$1" "$2" "${3-}"
}

# warden_api_status_eq id expected method url [json]
warden_api_status_eq() {
  { local - _warden_reply; set +x; } 2>/dev/null
  _warden_call takes 4 5 'warden_api_status_eq takes an id, a status, a method, a URL and perhaps JSON' $# || return 0
  if _warden_sending http-status-eq "name=$1" "expected=$2" "method=$3" "url=$4" ${5:+"json=$5"}; then
    WARDEN_PASS=$((WARDEN_PASS + 1))
  else
    WARDEN_FAIL=$((WARDEN_FAIL + 1))
  fi
}

# warden_api_json_path url filter
warden_api_json_path() {
  { local - _warden_words _warden_fields; set +x; } 2>/dev/null
  _warden_with_filter 2 2 'warden_api_json_path takes a URL and a filter' 1 "$@" || return
  _warden_request http-values GET "$1" '' "${_warden_fields[@]}"
}
