# Loaded for a plan that may set variables with the names of secrets. Their values reach the runner
# before the plan's next command can print them. _warden_watched starts with the names in its text.

declare -gA _warden_seen=()
# Without -T the trap does not fire in functions, so the assertions there look for themselves.
[[ $- == *T* ]] || _warden_before=_warden_watch
# shellcheck disable=SC2016
printf -v _warden_listing ' "${!%s@}"' {A..Z}
# Expanding the template gives all the watched values at once, so most commands cost one comparison.
_warden_template='' _warden_values=none _warden_loading=0

# A file or an eval can set names that the plan's text does not show.
_warden_find_secrets() {
  local _warden_name _warden_names
  eval "_warden_names=($_warden_listing)"
  for _warden_name in "${_warden_names[@]}"; do
    case $_warden_name in
      WARDEN_AUTH_*_FIELD) ;;
      *_KEY | *_TOKEN | *_SECRET | *PASSWORD*) [[ ${_warden_seen[$_warden_name]+known} ]] || _warden_watched+=("$_warden_name") ;;
    esac
  done
}

_warden_watch() {
  local _warden_name
  _warden_template=''
  for _warden_name in "${_warden_watched[@]}"; do
    _warden_template+="\${$_warden_name-}|"
    if [[ ${!_warden_name-} != "${_warden_seen[$_warden_name]-none}" ]]; then
      _warden_seen[$_warden_name]=${!_warden_name-}
      _warden_conceal "${!_warden_name-}"
    fi
  done
  ((_warden_loading)) || _warden_values=${_warden_template@P}
}

_warden_step() {
  # Under -T the trap also fires inside our own helpers, where there is nothing to see.
  # shellcheck disable=SC2154
  if [[ ${BASH_SOURCE[1]-} == "$_warden_shell"/* ]]; then return 0; fi
  # A sourced file has run to its end once the next command is at its caller's depth.
  if ((${#BASH_SOURCE[@]} <= _warden_loading)); then
    _warden_find_secrets
    _warden_loading=0
  fi
  case $BASH_COMMAND in
    'source '* | '. '* | 'eval '*\$\(* | 'export '[\$\"\`]*)
      ((_warden_loading)) || _warden_loading=${#BASH_SOURCE[@]} _warden_values=none
      ;;
  esac
  _warden_watch
}
# Passing $_ on keeps its value.
trap '{ [[ ${_warden_template@P} == "$_warden_values" && $BASH_COMMAND != @(source|.|eval|export)\ * ]] || _warden_step "$_"; } 2>/dev/null' DEBUG
