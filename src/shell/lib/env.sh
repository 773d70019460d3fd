source "${BASH_SOURCE[0]%/*}/assert.sh"

# warden_load_env [files=ENV_FILES]
warden_load_env() {
  local - _warden_path _warden_text _warden_line
  set +ux
  if (($# == 0)); then
    if declare -p ENV_FILES &>/dev/null; then set -- "${ENV_FILES[@]}"; else set -- .env; fi
  fi
  for _warden_path; do
    [[ $_warden_path == /* ]] || _warden_path=$PROJECT_ROOT/$_warden_path
    [[ -f $_warden_path ]] || continue
    _warden_text=$(LC_ALL=C sed -e $'1s/^\357\273\277//' -e $'s/\r$//' "$_warden_path") || return
    set -a
    eval "$_warden_text"
    set +a
    [[ $_warden_channel ]] || continue
    while IFS='' read -r _warden_line; do
      if [[ $_warden_line =~ ^[[:space:]]*(export[[:space:]]+)?([A-Za-z_][A-Za-z0-9_]*)= ]]; then
        _warden_send variable '' "${BASH_REMATCH[2]}" "${!BASH_REMATCH[2]}" ''
      fi
    done <<<"$_warden_text"
    _warden_ask sync
  done
}
