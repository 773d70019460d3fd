# Shows the runner the variables that may hold secrets. The runner decides which do.
# shellcheck disable=SC2154

# _warden_on_secret name...: runs after an assignment to these variables.
_warden_on_secret() {
  local - _warden_name _warden_key _warden_keys _warden_item
  set +u
  for _warden_name; do
    if [[ -R $_warden_name ]]; then eval "_warden_name=\${!$_warden_name}"; fi
    [[ $_warden_name && $_warden_name != *[!A-Za-z0-9_]* ]] || continue
    eval "_warden_keys=(\"\${!${_warden_name}[@]}\")"
    for _warden_key in "${_warden_keys[@]}"; do
      eval "_warden_item=\${${_warden_name}[\$_warden_key]}"
      _warden_on_item "$_warden_name" "$_warden_key" "$_warden_item"
    done
  done
}

# _warden_on_item name key value...: runs after an assignment to some items of an array.
_warden_on_item() {
  local _warden_value
  _warden_has_hint "$1 $2" || return 0
  for _warden_value in "${@:3}"; do
    if [[ $_warden_value ]]; then _warden_send variable "name=$1" "key=$2" "value=$_warden_value"; fi
  done
}

# HINT_OF_SECRET in src/base/secrets/rules.ts has the same list of words.
_warden_has_hint() {
  case ${1,,} in *key* | *token* | *secret* | *pass* | *pwd* | *credential* | *jwt* | *cookie* | *bearer* | *authorization*) ;; *) return 1 ;; esac
}

# Runs after a command that takes a variable's name from this text.
_warden_on_named() { if _warden_has_hint "$*"; then _warden_find_secrets; fi; }

# compgen would list the names, but some builds of bash leave it out.
# shellcheck disable=SC2016
builtin printf -v _warden_listing ' "${!%s@}"' {A..Z} {a..z} _

# Leaves the names of all variables in _warden_all.
_warden_list_variables() { eval "_warden_all=($_warden_listing)"; }

_warden_find_secrets() {
  local - _warden_name _warden_all
  set +u
  _warden_list_variables
  for _warden_name in "${_warden_all[@]}"; do
    [[ $_warden_name != _warden_* && $_warden_name != BASH_* ]] || continue
    if [[ ${!_warden_name@a} == *A* ]] || _warden_has_hint "$_warden_name"; then _warden_on_secret "$_warden_name"; fi
  done
}
