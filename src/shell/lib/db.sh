# Queries against DATABASE_URL. An error prints no value, and fails the plan unless the plan handles it.
# shellcheck disable=SC2154
{ source "${BASH_SOURCE[0]%/*}/assert.sh"; } 2>/dev/null

# _warden_query counted|ask request sql [name=value...]: adds the variables that say where the database is.
_warden_query() {
  local _warden_name _warden_fields=()
  for _warden_name in DATABASE_URL HOME PWD ${NODE_EXTRA_CA_CERTS:+NODE_EXTRA_CA_CERTS} "${!PG@}"; do
    _warden_fields+=("variable=$_warden_name=${!_warden_name-}")
  done
  _warden_call "$1" "$2" "sql=$3" "${@:4}" "${_warden_fields[@]}"
}

# _warden_psql request sql [parameter...]: prints what the runner answers.
_warden_psql() {
  local _warden_reply _warden_parameters=("${@:3}")
  if _warden_query ask "$1" "$2" "${_warden_parameters[@]/#/parameter=}"; then
    builtin printf '%s' "$_warden_reply"
  else
    builtin printf '%s\n' "${_warden_reply:1}" >&2
    _warden_error "${FUNCNAME[1]} failed: ${_warden_reply:1}"
  fi
}

# warden_sql_eq id expected sql [parameter...]
warden_sql_eq() {
  { local - _warden_parameters=("${@:4}"); set +x; } 2>/dev/null
  (($# >= 3)) || _warden_call takes 3 $# 'warden_sql_eq takes an id, a value, a query and its parameters' $# || return 0
  _warden_query counted sql-eq "$3" "name=$1" "expected=$2" "${_warden_parameters[@]/#/parameter=}"
}

# warden_psql_one sql [parameter...]
warden_psql_one() {
  { local -; set +x; } 2>/dev/null
  _warden_psql sql-value "${1-}" "${@:2}"
}

# warden_psql_count table [where]
warden_psql_count() {
  { local -; set +x; } 2>/dev/null
  _warden_psql sql-value "select count(*) from $1${2:+ where $2}"
}

# warden_psql_exec sql [parameter...]
warden_psql_exec() {
  { local -; set +x; } 2>/dev/null
  _warden_psql sql-exec "${1-}" "${@:2}"
}

# warden_psql_row_exists id table where
warden_psql_row_exists() {
  { local -; set +x; } 2>/dev/null
  _warden_query counted sql-one-row "select count(*) from $2${3:+ where $3}" "name=$1" "rows=$2${3:+ where $3}"
}
