# The bash end of the channel to the runner. src/events/ describes the frames and the messages.
# Sending uses builtins only, so an assertion starts no process.

_warden_shell=${BASH_SOURCE[0]%/*}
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
  builtin printf '\036%s\0%s\0%s\0%s\0%s\0%s\0' "$_warden_tag" "$@" >>"$_warden_channel" || _warden_call lost
}

# _warden_report kind [a] [b] [c]: sends a message with the plan's lines on the call stack, innermost first.
_warden_report() {
  local _warden_depth _warden_where=''
  for ((_warden_depth = 1; _warden_depth < ${#BASH_SOURCE[@]}; _warden_depth++)); do
    if [[ ${BASH_SOURCE[_warden_depth]} == "$_warden_channel.sh" ]]; then
      _warden_where+="${BASH_LINENO[_warden_depth - 1]} "
    fi
  done
  _warden_send "$1" "$_warden_where" "${2-}" "${3-}" "${4-}"
}

# _warden_call name [args...]: runs _warden_NAME. Many plans need none of those, so they load on first use.
_warden_call() {
  [[ ${_warden_has_all-} == "$$" ]] || _warden_load_all
  "_warden_$1" "${@:2}"
}

_warden_load_all() {
  local -
  set +a
  # shellcheck source=on-demand.sh
  source "$_warden_shell/on-demand.sh"
}

# Bash calls this in a subshell, so the report gets out whatever is redirected.
command_not_found_handle() {
  { set +x; } 2>/dev/null
  if [[ $_warden_channel ]]; then _warden_report unknown-command "$1"; fi
  builtin printf '%s: line %s: %s: command not found\n' "${BASH_SOURCE[1]-bash}" "${BASH_LINENO[0]}" "$1" >&2
  return 127
}
