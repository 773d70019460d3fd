# Finds the channel for a shell whose environment was cleared, as by `env -i`, in its parents' environments in /proc.

_warden_parent=$PPID
while [[ -z $_warden_channel && -r /proc/$_warden_parent/environ ]]; do
  while IFS='' read -r -d '' _warden_entry; do
    if [[ $_warden_entry == WARDEN_CHANNEL=* ]]; then _warden_channel=${_warden_entry#*=}; fi
  done <"/proc/$_warden_parent/environ"
  _warden_entry=$(<"/proc/$_warden_parent/stat") || break
  IFS=' ' read -r _ _warden_parent _ <<<"${_warden_entry##*) }"
done
_warden_tag=$'\036'${_warden_channel##*/}

# If no parent leads to the plan, a result is printed as a WARDEN_RESULT line, as any other program would print it.
if [[ -z $_warden_channel ]]; then
  _warden_send() {
    case $1 in
      pass | fail | skip)
        set -- "$1" "${2#name=}" "${3#detail=}"
        builtin printf 'WARDEN_RESULT %s %s %s\n' "$1" "${2//[[:space:]]/_}" "${3//$'\n'/ }"
        ;;
      variable | warden_secret) ;;
      *) _warden_call lost ;;
    esac
  }
fi
