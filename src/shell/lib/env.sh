{ source "${BASH_SOURCE[0]%/*}/assert.sh"; } 2>/dev/null

# warden_load_env [files=ENV_FILES]
warden_load_env() {
  { local -; set +x; } 2>/dev/null
  local _warden_path _warden_reply _warden_status=0
  set +u
  if (($# == 0)); then
    if declare -p ENV_FILES &>/dev/null; then set -- "${ENV_FILES[@]}"; else set -- .env; fi
  fi
  for _warden_path; do
    [[ $_warden_path == /* ]] || _warden_path=$PROJECT_ROOT/$_warden_path
    [[ -f $_warden_path ]] || continue
    # The runner reads the file, and answers with export commands or with what is wrong.
    if _warden_call ask dotenv "path=$_warden_path"; then
      eval "$_warden_reply"
    else
      warden_fail _syntax "${_warden_reply:1}"
      _warden_status=1
    fi
  done
  _warden_call find_secrets
  # shellcheck source=/dev/null
  if [[ ${WARDEN_SANDBOX_FILE-} ]]; then source "$WARDEN_SANDBOX_FILE"; fi
  return "$_warden_status"
}
