# The bash end of the channel to the runner; src/events/frames.ts describes the frames.
# Sending uses builtins only, so an assertion starts no process.

_warden_channel=${_warden_channel:-${WARDEN_CHANNEL-}}
_warden_tag=${_warden_channel##*/}
_warden_serial=${_warden_serial:-0}
# Characters that surely fit one atomic write: 1,024 bytes on Linux, 512 elsewhere.
if [[ $OSTYPE == linux* ]]; then _warden_inline=240; else _warden_inline=110; fi

# Sets _warden_file to a private path that no other process of the run uses.
_warden_new_file() {
  _warden_file=$_warden_channel.$BASHPID.$((++_warden_serial)).${EPOCHREALTIME-$SECONDS}
}

# _warden_send kind where a b c
_warden_send() {
  local _warden_text=$2$3$4$5 _warden_file
  # printf flushes at a newline and when its buffer fills, which would tear a frame.
  if [[ ${#_warden_text} -gt $_warden_inline || $_warden_text == *$'\n'* ]]; then
    _warden_new_file
    builtin printf '%s\0' "$@" >|"$_warden_file" || :
    set -- file '' "${_warden_file##*/}" '' ''
  fi
  builtin printf '\036%s\0%s\0%s\0%s\0%s\0%s\0' "$_warden_tag" "$@" >>"$_warden_channel" || _warden_lost
}

# A result that cannot be delivered must not look like a pass.
_warden_lost() {
  echo 'warden: cannot reach the runner; this helper works only inside a plan' >&2
  kill -s TERM $$
  builtin exit 70
}

# _warden_ask question a b: waits for the runner, sets _warden_reply, and returns 1 for a "no".
_warden_ask() {
  local _warden_file _warden_spins=0
  _warden_new_file
  _warden_send ask "${_warden_file##*/}" "$1" "${2-}" "${3-}"
  # The answer usually comes sooner than sleep could start.
  until [[ -e $_warden_file ]]; do
    if ((++_warden_spins > 400)); then
      [[ -e $_warden_channel ]] || _warden_lost
      command -p sleep 0.002
    fi
  done
  LC_ALL=C IFS='' builtin read -r -d '' _warden_reply <"$_warden_file" || :
  [[ $_warden_reply == y* ]] && _warden_reply=${_warden_reply:1}
}

# Sets _warden_where to the plan's lines on the call stack, innermost first.
_warden_locate() {
  local _warden_depth
  _warden_where=''
  for ((_warden_depth = 1; _warden_depth < ${#BASH_SOURCE[@]}; _warden_depth++)); do
    if [[ ${BASH_SOURCE[_warden_depth]} == "$_warden_channel.sh" ]]; then
      _warden_where+="${BASH_LINENO[_warden_depth - 1]} "
    fi
  done
}

# _warden_report kind [a] [b] [c]: sends a message with its place in the plan.
_warden_report() {
  _warden_locate
  _warden_send "$1" "$_warden_where" "${2-}" "${3-}" "${4-}"
}

# Has the runner mask these values from now on.
_warden_conceal() {
  local _warden_value
  for _warden_value; do
    if [[ $_warden_value && $_warden_channel ]]; then _warden_ask secret "$_warden_value"; fi
  done
}

# Bash calls this in a subshell, so the report gets out whatever is redirected.
command_not_found_handle() {
  if [[ $_warden_channel ]]; then _warden_report unknown "$1"; fi
  builtin printf '%s: line %s: %s: command not found\n' "${BASH_SOURCE[1]-bash}" "${BASH_LINENO[0]}" "$1" >&2
  return 127
}
