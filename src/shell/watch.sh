# Loaded for a plan that sets variables with the names of secrets, listed in _warden_watched.
# Their values reach the runner before the plan's next command can print them.

declare -gA _warden_seen=()

_warden_watch() {
  local _warden_name
  # shellcheck disable=SC2154
  for _warden_name in "${_warden_watched[@]}"; do
    if [[ ${!_warden_name-} != "${_warden_seen[$_warden_name]-}" ]]; then
      _warden_seen[$_warden_name]=${!_warden_name-}
      _warden_conceal "${!_warden_name-}"
    fi
  done
}
# Passing $_ on keeps its value.
trap '{ _warden_watch "$_"; } 2>/dev/null' DEBUG
