# This is the bash end of the channel to the runner. src/machine/channel/ describes the frames, and
# src/runner/helpers/serve.ts lists the requests.
# Sending uses builtins only, so an assertion starts no process.

_warden_shell=${BASH_SOURCE[0]%/*}
_warden_channel=${_warden_channel:-${WARDEN_CHANNEL-}}
_warden_tag=$'\036'${_warden_channel##*/}
_warden_serial=${_warden_serial:-0}
# A plan may change PATH, and under nix the standard programs are on no other path.
_warden_tools=${_warden_tools:-$PATH:/usr/bin:/bin}
# This many characters surely fit one atomic write, which is 1,024 bytes on Linux and 512 elsewhere.
if [[ $OSTYPE == linux* ]]; then _warden_inline=230; else _warden_inline=100; fi

# Sets _warden_file to a private path that no other process of the run uses.
_warden_new_file() {
  _warden_file=$_warden_channel.$BASHPID.$((++_warden_serial)).${EPOCHREALTIME-$SECONDS}
}

# Gives this shell, and what it starts from now on, a new place among the plan's HTTP requests.
_warden_new_id() { export _warden_seen=$BASHPID.$((++_warden_serial)).${EPOCHREALTIME-$SECONDS}; }

# _warden_send request [name=value...]: adds the call stack, in which a bar stands for the plan's own file.
_warden_send() {
  local IFS=' ' _warden_file _warden_whole _warden_files=("${BASH_SOURCE[@]/#"$_warden_channel.sh"/|}")
  set -- "$@" "lines=${BASH_LINENO[*]}" "files=${_warden_files[*]/#[!|]*/-}" ${WARDEN_TRY:+"try=$WARDEN_TRY"}
  # printf flushes at a newline and when its buffer fills, which would tear a frame. So such a request goes in a file.
  # The limit allows for four bytes in a character, and most text has one.
  _warden_whole=$*
  if [[ ${#_warden_whole} -gt $_warden_inline && (${#_warden_whole} -gt 4*$_warden_inline || $_warden_whole == *[![:ascii:]]*) ||
    $_warden_whole == *$'\n'* ]]; then
    _warden_new_file
    builtin printf '%s\0' "$@" '' >|"$_warden_file" || :
    set -- file "name=${_warden_file##*/}"
  fi
  builtin printf '%s\0' "$_warden_tag" "$@" '' >>"$_warden_channel" || _warden_call lost
}

# _warden_ask request [name=value...]: waits for the runner, and sets _warden_reply. It fails for a "no".
_warden_ask() {
  local _warden_verdict _warden_file=$_warden_channel.$BASHPID.$((++_warden_serial)).${EPOCHREALTIME-$SECONDS}
  # The plan's own shell has a FIFO to itself, on which a short answer comes whole. If a trap cuts that wait short, the
  # answer may still be there, so the line stays marked as taken and the shell goes by the bell from then on.
  if [[ $BASHPID == "${_warden_line-}" && -p $_warden_channel.line ]]; then
    _warden_line=''
    _warden_send "$@" "reply=${_warden_file##*/}" line=yes
    IFS='' TMOUT='' builtin read -r -d '' _warden_reply <"$_warden_channel.line" || _warden_call lost
    _warden_line=$BASHPID _warden_verdict=${_warden_reply:0:1} _warden_reply=${_warden_reply:1}
    [[ $_warden_verdict == y ]] || { [[ -z $_warden_verdict ]] && _warden_call read_answer; }
  else
    _warden_send "$@" "reply=${_warden_file##*/}"
    _warden_call read_answer
  fi
}

# _warden_call name [args...]: runs _warden_NAME. Many plans need none of those functions, so they load on first use.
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

# Every probe that src/runner/instrument/ puts in a script calls this, as `-c "exit $?" action [args...] "$_"`.
# In a shell without this function the probes call sh, which keeps the status too.
_warden_hook=_warden_probe _warden_open=(0) _warden_pipes=0
_warden_probe() {
  local - _warden_statuses=("${PIPESTATUS[@]}") _warden_status=${2#exit } _warden_index
  set +aux
  [[ ${_warden_has_all-} == "$$" ]] || [[ $3 == end_plan && $_warden_status == 0 ]] || _warden_load_all
  if [[ $2 == *'#'* ]]; then _warden_take_statuses "$2"; fi
  # The command after a probe evaluates this, to get its PIPESTATUS back.
  _warden_pipes=0
  for _warden_index in "${!_warden_statuses[@]}"; do
    _warden_pipes+=",PIPESTATUS[$_warden_index]=${_warden_statuses[_warden_index]}"
  done
  "_warden_on_$3" "${@:4:$#-4}"
  return "$_warden_status"
}

# _warden_pass_on format output status site: passes on the output of a $(…) that gives a check its value.
# In a shell without this function, printf does that.
_warden_value=_warden_pass_on _warden_ok=('')
_warden_pass_on() {
  { local -; set +x; } 2>/dev/null
  if [[ -z $2 ]]; then _warden_call trace silent "site=$4" "status=$3"; fi
  builtin printf '%s' "$2"
  return "$3"
}

# Passes on the output of a <(…) that a check's command reads. In a shell without this function, cat does that.
_warden_input=_warden_pass_input_on
_warden_pass_input_on() {
  { set +ex; } 2>/dev/null
  _warden_call relay_input
}

# Bash calls this in a subshell, so the report gets out whatever is redirected. Child shells inherit it.
command_not_found_handle() {
  {
    set +ux
    # shellcheck source=lib/assert.sh
    if [[ -z $_warden_shell && -e $WARDEN_CHANNEL ]]; then source "$WARDEN_LIB/assert.sh"; fi
    if [[ $_warden_channel ]]; then _warden_call trace not-found "name=$1"; fi
  } 2>/dev/null
  builtin printf '%s: line %s: %s: command not found\n' "${BASH_SOURCE[1]-$0}" "${BASH_LINENO[0]}" "$1" >&2
  return 127
}
