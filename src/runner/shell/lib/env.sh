warden_load_env() {
  local _warden_path _warden_status=0
  set +u
  if (($# == 0)); then
    if [[ ${WARDEN_ENV_EXAMPLE-} ]]; then _warden_ask dotenv-example; fi
    if declare -p ENV_FILES &>/dev/null; then set -- "${ENV_FILES[@]}"; else set -- .env; fi
  fi
  for _warden_path; do
    [[ $_warden_path == /* ]] || _warden_path=$PROJECT_ROOT/$_warden_path
    [[ -f $_warden_path ]] || continue
    # The runner reads the file, and answers with export commands or with what is wrong.
    _warden_ask dotenv "path=$_warden_path" || _warden_status=1
  done
  _warden_call find_secrets
  # shellcheck source=/dev/null
  if [[ ${WARDEN_SANDBOX_FILE-} ]]; then source "$WARDEN_SANDBOX_FILE"; fi
  return "$_warden_status"
}
