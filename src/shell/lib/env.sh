{ source "${BASH_SOURCE[0]%/*}/assert.sh"; } 2>/dev/null

# warden_load_env [files=ENV_FILES]
warden_load_env() {
  { local -; set +x; } 2>/dev/null
  local _warden_path _warden_text _warden_is_whole _warden_reply _warden_status=0
  set +u
  if (($# == 0)); then
    if declare -p ENV_FILES &>/dev/null; then set -- "${ENV_FILES[@]}"; else set -- .env; fi
  fi
  for _warden_path; do
    [[ $_warden_path == /* ]] || _warden_path=$PROJECT_ROOT/$_warden_path
    [[ -f $_warden_path ]] || continue
    _warden_is_whole=''
    if _warden_text=$(LC_ALL=C sed -e $'1s/^\357\273\277//' -e $'s/\r$//' "$_warden_path") &&
      "$BASH" -O extglob -n <<<"$_warden_text" 2>/dev/null; then
      # Another name for a shared address, such as DIRECT_URL, has to lead to the sandbox too.
      if [[ ${WARDEN_SANDBOX_FILE-} && $_warden_channel ]] && _warden_call ask readdress "$_warden_text"; then
        _warden_text=$_warden_reply
      fi
      _warden_export_all
      set +a
    fi
    # Bash's own message would quote the line, which may hold a secret.
    if [[ -z $_warden_is_whole ]]; then
      warden_fail _syntax "$_warden_path does not load cleanly; look for an unclosed quote, or a \$ that needs quoting"
      _warden_status=1
    fi
  done
  _warden_call find_secrets
  # shellcheck source=/dev/null
  if [[ ${WARDEN_SANDBOX_FILE-} ]]; then source "$WARDEN_SANDBOX_FILE"; fi
  return "$_warden_status"
}

# An error abandons the block, so its `return` is never reached.
_warden_export_all() {
  set -a
  _warden_is_whole=returned
  eval "{ $_warden_text"$'\n\n''return 0; }' 2>/dev/null
  _warden_is_whole=''
}
