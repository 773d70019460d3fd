# Queries against DATABASE_URL. An error prints no value, and fails the plan unless the plan handles it.
# shellcheck disable=SC2154
{ source "${BASH_SOURCE[0]%/*}/assert.sh"; } 2>/dev/null

_warden_psql() {
  if [[ -z ${DATABASE_URL-} ]]; then
    # shellcheck disable=SC2016
    echo 'warden: DATABASE_URL is not set; source "$WARDEN_ENV_FILE" first, or set it in the config' >&2
    return 2
  fi
  # psql does not take a driver's name, as in postgresql+asyncpg://.
  local _warden_url=$DATABASE_URL
  if [[ ${_warden_url%%:*} == *+* ]]; then _warden_url=postgres:${_warden_url#*:}; fi
  psql -X -q -w -tA -v ON_ERROR_STOP=1 -d "$_warden_url" "${@:2}" -c "$1"
}

# warden_sql_eq id expected sql [parameter...]
warden_sql_eq() {
  { local -; set +x; } 2>/dev/null
  _warden_call takes 3 $# 'warden_sql_eq takes an id, a value, a query and its parameters' $# || return 0
  local _warden_name _warden_fields=("variable=DATABASE_URL=${DATABASE_URL-}" "variable=HOME=${HOME-}" "variable=PWD=$PWD" "variable=NODE_EXTRA_CA_CERTS=${NODE_EXTRA_CA_CERTS-}")
  for _warden_name in "${!PG@}"; do _warden_fields+=("variable=$_warden_name=${!_warden_name-}"); done
  for _warden_name in "${@:4}"; do _warden_fields+=("parameter=$_warden_name"); done
  _warden_counted sql-eq "name=$1" "expected=$2" "sql=$3" "${_warden_fields[@]}"
}

# _warden_reporting command...: shows what it says on stderr, which is also the message if it fails.
_warden_reporting() {
  local _warden_file _warden_status=0 _warden_said
  _warden_new_file
  "$@" 2>|"$_warden_file" || _warden_status=$?
  IFS='' builtin read -r -d '' _warden_said <"$_warden_file" || :
  builtin printf '%s' "$_warden_said" >&2
  ((_warden_status == 0)) || _warden_call error "${FUNCNAME[1]} failed: ${_warden_said%$'\n'}" "$_warden_status"
}

_warden_psql_one() {
  local _warden_rows
  # A separator other than newline tells several rows from one value of several lines.
  _warden_rows=$(_warden_psql "$1" -R $'\036') || return
  if [[ $_warden_rows == *$'\036'* ]]; then
    echo "the query returned several rows: $1" >&2
    return 1
  fi
  if [[ $_warden_rows ]]; then printf '%s\n' "$_warden_rows"; fi
}

# warden_psql_one sql
warden_psql_one() {
  { local -; set +x; } 2>/dev/null
  _warden_reporting _warden_psql_one "$1"
}

# warden_psql_count table [where]
warden_psql_count() {
  { local -; set +x; } 2>/dev/null
  _warden_reporting _warden_psql_one "select count(*) from $1${2:+ where $2}"
}

# warden_psql_exec sql
warden_psql_exec() {
  { local -; set +x; } 2>/dev/null
  _warden_reporting _warden_psql "$1" >/dev/null
}

# warden_psql_row_exists id table where
warden_psql_row_exists() {
  { local -; set +x; } 2>/dev/null
  local _warden_answer
  if ! _warden_answer=$(_warden_psql_one "select count(*) from $2${3:+ where $3}" 2>&1); then
    printf '%s\n' "$_warden_answer" >&2
    warden_fail "$1" "$_warden_answer"
    return
  fi
  # Any notices come before the count.
  _warden_answer=${_warden_answer##*$'\n'}
  if [[ $_warden_answer == 1 ]]; then
    warden_pass "$1"
  else
    warden_fail "$1" "expected exactly one row in $2 where $3, found $_warden_answer"
  fi
}
