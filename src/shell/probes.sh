# What each probe does. src/run/script/ decides where they go, and plan.sh calls _warden_on_ACTION argument status.
# shellcheck disable=SC2154

# _warden_depart kind status: reports the call stack, from which the runner tells what did not run.
_warden_depart() {
  local _warden_depth _warden_stack=''
  for ((_warden_depth = 1; _warden_depth < ${#BASH_SOURCE[@]}; _warden_depth++)); do
    [[ ${BASH_SOURCE[_warden_depth]} == "$_warden_shell"/* ]] ||
      _warden_stack+="${BASH_LINENO[_warden_depth - 1]} ${FUNCNAME[_warden_depth - 1]} ${BASH_SOURCE[_warden_depth]}"$'\037'
  done
  _warden_report "$1" "$2" "$_warden_stack"
}

# Before `exec PROGRAM` and `builtin exit`.
_warden_on_leave() {
  _warden_unfinished=''
  if [[ $BASHPID == "$_warden_pid" ]]; then _warden_depart exec 0; fi
}

_warden_on_redirecting() { _warden_report redirecting "$1"; }
_warden_on_redirected() { _warden_send redirected '' "$1" '' ''; }
_warden_on_opened() { if [[ $2 == 0 ]]; then _warden_on_redirected "$1"; fi; }
_warden_on_background() { _warden_report background "$!" "$1" "${BASH_SOURCE[3]}"; }
_warden_on_pipeline() { _warden_report background "$!" "$1 $(jobs -p %%)" "${BASH_SOURCE[3]}"; }
_warden_on_relay() { _warden_report relay "$BASHPID"; }

# An error in an expansion ends a subshell, with 1 or 127. Its parent cannot tell that from a false test.
_warden_on_subshell() {
  # Under lastpipe the end of a pipeline is no subshell, and the EXIT trap there is the plan's.
  if [[ $1 == *last ]] && shopt -q lastpipe; then return; fi
  _warden_unfinished=$BASHPID _warden_subshell=("${1%% *}" "${BASH_SOURCE[3]}")
  trap '{ _warden_subshell_ended $? "$BASH_COMMAND"; } 2>/dev/null' EXIT
}

_warden_on_finished() { if [[ $_warden_unfinished == "$BASHPID" ]]; then _warden_unfinished=''; fi; }

_warden_subshell_ended() {
  if [[ $_warden_unfinished == "$BASHPID" && ($1 == 1 || $1 == 127) && $- != *e* && $2 != return* ]]; then
    _warden_report dropped subshell "${_warden_subshell[@]}"
  fi
}

# Wraps the code of an eval in a block that ends in a probe. Under set -x it does not, since the trace would show it.
# Nor does it after a failed command: an empty eval gives status 0, but the probe would keep the failure.
_warden_on_eval() {
  _warden_head=() _warden_tail=()
  [[ $1 == *x* || $2 != 0 ]] && return
  _warden_evals[${#FUNCNAME[@]}]=open
  # shellcheck disable=SC2016
  _warden_head=('{') _warden_tail=($'\n''_warden_probe $? = 0 evaluated "$_" && : "$_"; }')
}

_warden_on_evaluated() { _warden_evals[${#FUNCNAME[@]}]=''; }

_warden_on_after_eval() {
  if [[ ${_warden_evals[${#FUNCNAME[@]}]} && $2 != 0 ]]; then _warden_report dropped eval "$1" "${BASH_SOURCE[3]}"; fi
  _warden_evals[${#FUNCNAME[@]}]=''
}

# Reads the word of a `source` command, and sets _warden_path to the file's copy with probes, if it gets one.
_warden_on_source() {
  local _warden_word _warden_found _warden_rest=$PATH:
  IFS='' builtin read -r -d '' _warden_word
  _warden_word=${_warden_word%$'\n'}
  _warden_path=$_warden_word _warden_found=$_warden_word
  while [[ $_warden_word != */* && $_warden_rest ]]; do
    if [[ -f ${_warden_rest%%:*}/$_warden_word ]]; then _warden_found=${_warden_rest%%:*}/$_warden_word && break; fi
    _warden_rest=${_warden_rest#*:}
  done
  if [[ ! -r $_warden_found || -d $_warden_found ]]; then
    [[ $1 == tested ]] || _warden_report missing "$_warden_word"
  elif [[ -f $_warden_found && $_warden_found != /dev/* && $_warden_found != /proc/* ]]; then
    [[ $_warden_found == */* ]] && _warden_word=$_warden_found
    [[ $_warden_found == /* ]] || _warden_found=$PWD/$_warden_found
    _warden_ask source "$_warden_found" || return
    _warden_path=$_warden_reply
    # The copy reads its own name from this variable.
    builtin printf -v "_warden_source_${_warden_path##*[!0-9]}" %s "$_warden_word"
  fi
}

_warden_on_sourced() {
  # shellcheck source=/dev/null
  if [[ $_warden_reclaims ]]; then source "$_warden_shell/lib/assert.sh" --again; fi
  _warden_find_secrets
}

# After an assignment to this variable. The runner decides whether it holds a secret.
_warden_on_secret() {
  local _warden_items="$1[@]" _warden_name=$1 _warden_value
  [[ -R $1 ]] && eval "_warden_name=\${!$1}"
  for _warden_value in "${!_warden_items}"; do
    if [[ $_warden_value ]]; then _warden_send variable '' "$_warden_name" "$_warden_value" ''; fi
  done
}

_warden_has_hint() {
  case ${1,,} in *key* | *token* | *secret* | *pass* | *pwd* | *credential*) ;; *) return 1 ;; esac
}

# After a command that takes a variable's name from this text.
_warden_on_named() { if _warden_has_hint "$1"; then _warden_find_secrets; fi; }

# compgen would list the names, but some builds of bash leave it out.
# shellcheck disable=SC2016
builtin printf -v _warden_listing ' "${!%s@}"' {A..Z} {a..z} _

_warden_find_secrets() {
  local - _warden_name _warden_names
  set +u
  eval "_warden_names=($_warden_listing)"
  for _warden_name in "${_warden_names[@]}"; do
    if [[ $_warden_name != _warden_* ]] && _warden_has_hint "$_warden_name"; then _warden_on_secret "$_warden_name"; fi
  done
}
