# JSON requests as the signed-in user.
source "${BASH_SOURCE[0]%/*}/auth.sh"

# _warden_api method url json [curl args...]
_warden_api() {
  local _warden_args=(-g "${@:4}" "$2")
  # With -X HEAD curl would wait for a body.
  if [[ ${1^^} == HEAD ]]; then _warden_args+=(--head); else _warden_args+=(-X "${1^^}"); fi
  if [[ $3 ]]; then
    warden_authed_curl "${_warden_args[@]}" -H 'Content-Type: application/json' --data-binary @- < <(printf '%s' "$3")
  else
    warden_authed_curl "${_warden_args[@]}"
  fi
}

# warden_api_get url
warden_api_get() (_warden_api GET "$1" '')

# warden_api_post url json
warden_api_post() (_warden_api POST "$1" "${2-}")

# warden_api_status method url [json]
warden_api_status() (_warden_api "$1" "$2" "${3-}" -o /dev/null -w '%{http_code}')

# warden_api_status_eq id expected method url [json]
warden_api_status_eq() {
  local _warden_code
  _warden_code=$(warden_api_status "$3" "$4" "${5-}") || _warden_code="no complete answer (curl status $?)"
  if [[ $_warden_code == "$2" ]]; then
    warden_pass "$1" "$3 $4 answered $2"
  else
    warden_fail "$1" "$3 $4: expected $2, got $_warden_code"
  fi
}

# warden_api_json_path url jq-path
warden_api_json_path() {
  local _warden_body
  _warden_body=$(warden_api_get "$1") || return
  printf '%s' "$_warden_body" | jq -r "($2)? | select(. != null)"
}
