# JSON requests as the signed-in user.
{ source "${BASH_SOURCE[0]%/*}/auth.sh"; } 2>/dev/null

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
warden_api_get() {
  { local -; set +x; } 2>/dev/null
  (_warden_api GET "$1" '')
}

# warden_api_post url json
warden_api_post() {
  { local -; set +x; } 2>/dev/null
  (_warden_api POST "$1" "${2-}")
}

# warden_api_status method url [json]
warden_api_status() {
  { local -; set +x; } 2>/dev/null
  (_warden_api "$1" "$2" "${3-}" -o /dev/null -w '%{http_code}')
}

# warden_api_status_eq id expected method url [json]
warden_api_status_eq() {
  { local -; set +x; } 2>/dev/null
  local _warden_code _warden_file _warden_body=''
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
  printf '%s' "$_warden_body" | jq -r "($2)? | select(. != null)"
}
