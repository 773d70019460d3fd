# Each probe is a function _warden_on_ACTION, which _warden_probe in channel.sh calls. src/runner/instrument/ decides
# where the probes go.
# A site is the number by which the runner knows a command.
# shellcheck disable=SC2119,SC2120,SC2154

# _warden_trace kind [name=value...]: reports with the call stack, on which the runner follows a status outwards.
_warden_trace() {
  local _warden_depth _warden_frames=() _warden_size=${#BASH_SOURCE[@]} _warden_part=$'\037'
  # The top level of `bash -c` has no frame of its own.
  local _warden_last=$((_warden_size - 1 + 0${BASH_EXECUTION_STRING+1}))
  for ((_warden_depth = 1; _warden_depth <= _warden_last; _warden_depth++)); do
    [[ ${FUNCNAME[_warden_depth]-} == command_not_found_handle ]] ||
      [[ ${BASH_SOURCE[_warden_depth]-} == "$_warden_shell"/* && ${FUNCNAME[_warden_depth]-} != warden_* ]] ||
      _warden_frames+=("frame=${BASH_LINENO[_warden_depth - 1]}$_warden_part${FUNCNAME[_warden_depth - 1]}$_warden_part${_warden_at[_warden_size - _warden_depth]-}$_warden_part${BASH_SOURCE[_warden_depth]-}$_warden_part${FUNCNAME[_warden_depth]-}")
  done
  if [[ $0 != "$_warden_channel.sh" ]]; then _warden_frames+=("child=${BASH_EXECUTION_STRING-}"); fi
  "${_warden_sender:-_warden_send}" "$@" "${_warden_frames[@]}" "options=$SHELLOPTS" "cwd=$PWD"
}

# A probe that follows an assignment of warden's gets the statuses from before it, as `exit STATUS #PIPESTATUS`.
_warden_take_statuses() {
  _warden_status=${_warden_status%% *}
  set -- "${1#*#}"
  eval "_warden_statuses=(${1//[!0-9]/ })"
}

# An error that drops commands abandons their whole block, and so passes over the probe at its end.
# The array _warden_open notes which block each script has begun; src/runner/instrument/blocks.ts says how it gets there.
# A script may be running at several depths of the stack, so its slot is SCRIPT * 1000 + DEPTH. The depth is that of
# the script, which lies two or three frames below these functions. Slot 0 has the PIPESTATUS that the last block left.
# The next three functions run only after a status other than 0.
_warden_on_close() { _warden_open[$1 * 1000 + ${#BASH_SOURCE[@]} - 2]='' _warden_open[0]=$_warden_pipes; }

# _warden_on_open script [frames=2]: reports a block that was begun and never closed.
_warden_on_open() {
  local _warden_block=${_warden_open[$1 * 1000 + ${#BASH_SOURCE[@]} - ${2-2}]}
  if [[ $_warden_block ]]; then _warden_send dropped what=block "site=$_warden_block"; fi
}

_warden_on_end() {
  _warden_on_open "$1" 3
  _warden_open[0]=0
  # A wrapped eval fails inside its subshell, where the ERR trap would not have seen it.
  if [[ ${_warden_element-} == "$BASHPID $((${#BASH_SOURCE[@]} - 2))" ]]; then trap : ERR; fi
}

# _warden_depart kind status
_warden_depart() {
  if [[ ${_warden_jobs[*]-} ]]; then _warden_on_jobs ended; fi
  _warden_trace "$1" "status=$2"
}

# Runs before `exec PROGRAM` and `builtin exit`, which bypass the `exit` function of plan.sh.
_warden_on_leave() {
  _warden_unfinished=''
  if [[ $BASHPID == "$_warden_pid" ]]; then _warden_depart exec 0; fi
}

# _warden_on_opens site [operator word...]...: reports the first redirection that bash cannot open, and returns 1.
_warden_on_opens() {
  local _warden_site=$1 _warden_how _warden_words
  shift
  while (($#)); do
    _warden_how=$1 _warden_words=()
    while shift && (($#)) && [[ $1 != [\<\>] ]]; do _warden_words+=("$1"); done
    if ((${#_warden_words[@]} != 1)) || ! _warden_can_open "$_warden_how" "${_warden_words[0]}"; then
      _warden_trace unopened "site=$_warden_site" "name=${_warden_words[*]}"
      return 1
    fi
  done
}

_warden_can_open() {
  if [[ $2 == /dev/* ]]; then return 0; fi
  if [[ -z $2 || -d $2 ]]; then return 1; fi
  if [[ $1 == '<' ]]; then
    [[ -r $2 ]]
  elif [[ -e $2 ]]; then
    [[ -w $2 ]]
  else
    [[ $2 == */* ]] || set -- "$1" "./$2"
    [[ -d ${2%/*}/ && -w ${2%/*}/ ]]
  fi
}

# _warden_on_failed site [script word] [redirections...]: runs after a command whose status is not 0.
_warden_on_failed() {
  local _warden_site=$1 _warden_script=()
  if [[ $2 == script ]]; then _warden_script=("name=$3") && shift 2; fi
  if ((_warden_status == 1)) && ! _warden_on_opens "$_warden_site" "${@:2}"; then return; fi
  if ((_warden_status == 126 || _warden_status == 127 || ${#_warden_script[@]})); then
    _warden_trace failed "site=$_warden_site" "status=$_warden_status" "${_warden_script[@]}"
  fi
}

# Runs before a background job starts, and gives the job its own id so that its HTTP requests stay its own.
_warden_on_fork() {
  _warden_seen_before=${_warden_seen-}
  _warden_new_id
  _warden_send fork "id=$_warden_seen" "after=$_warden_seen_before" "from=$BASHPID $$ ${!-}"
}

# _warden_on_background site [pipeline]
_warden_on_background() {
  _warden_seen=${_warden_seen_before-}
  _warden_jobs[$!]=$BASHPID
  _warden_trace background "site=$1" "pid=$!" ${2:+"first=$(jobs -p %%)"}
}

# _warden_on_jobs all|ended|kill: reports the statuses of this shell's jobs, before a bare `wait` forgets them.
_warden_on_jobs() {
  local _warden_job _warden_file _warden_ended
  for _warden_job in "${!_warden_jobs[@]}"; do
    [[ ${_warden_jobs[_warden_job]} == "$BASHPID" ]] || continue
    # A job that is still running may be the one that the plan is about to kill, so its status says nothing.
    unset '_warden_jobs[_warden_job]'
    if [[ $1 != all ]] && kill -0 "$_warden_job"; then continue; fi
    _warden_new_file
    wait "$_warden_job" 2>|"$_warden_file" && _warden_ended=0 || _warden_ended=$?
    # Bash complains of a job that it has forgotten.
    if ((_warden_ended)) && [[ ! -s $_warden_file ]]; then _warden_send job "pid=$_warden_job" "status=$_warden_ended"; fi
    # A trapped signal has ended the wait.
    if ((_warden_ended > 128)) && kill -0 "$_warden_job"; then return; fi
  done
} 2>/dev/null

_warden_on_relay() { _warden_send relay "pid=$BASHPID"; }

# _warden_on_enter site [feed] [element] [last] [eval]: runs at the start of a subshell, whose parent would not learn
# why it ended.
_warden_on_enter() {
  local _warden_kinds=" $2 $3 $4 $5 "
  # Under lastpipe the end of a pipeline is no subshell, and the traps there are the plan's.
  if [[ $_warden_kinds == *' last '* ]] && shopt -q lastpipe; then return; fi
  _warden_unfinished=$BASHPID _warden_subshell=("$1" "$_warden_kinds")
  trap '{ _warden_subshell_ended $? "$BASH_COMMAND"; } 2>/dev/null' EXIT
  if [[ $_warden_kinds == *' element '* && $- == *E* ]]; then _warden_spare_err_trap; fi
}

# A simple command in a pipeline does not set off the ERR trap by itself, and must not once it is wrapped.
_warden_spare_err_trap() {
  local _warden_depth=$((${#BASH_SOURCE[@]} - 3))
  if [[ $_warden_kinds == *' eval '* ]]; then
    _warden_element="$BASHPID $_warden_depth"
  else
    eval "set -- $(trap -p ERR)"
    # shellcheck disable=SC2064
    if [[ $3 ]]; then trap "case \${#BASH_SOURCE[@]} in $_warden_depth) ;; *) $3"$'\n'"esac" ERR; fi
  fi
}

_warden_on_finished() { if [[ $_warden_unfinished == "$BASHPID" ]]; then _warden_unfinished=''; fi; }

_warden_subshell_ended() {
  local - _warden_is_cut=''
  set +ux
  if [[ $_warden_unfinished == "$BASHPID" && $2 != return* ]]; then _warden_is_cut=yes; fi
  # An error in an expansion ends a subshell with 1 or 127, which its parent cannot tell from a false test.
  if [[ $_warden_is_cut && ($1 == 1 || $1 == 127) && $- != *e* ]]; then
    _warden_send dropped what=subshell "site=${_warden_subshell[0]}"
  elif (($1)) && [[ ${_warden_subshell[1]} == *' feed '* || ($_warden_is_cut && $- == *e*) ]]; then
    _warden_trace ended "site=${_warden_subshell[0]}" "status=$1"
  fi
}

# shellcheck source=probes-code.sh
source "$_warden_shell/probes-code.sh"
# shellcheck source=probes-checks.sh
source "$_warden_shell/probes-checks.sh"
# shellcheck source=probes-secrets.sh
source "$_warden_shell/probes-secrets.sh"
