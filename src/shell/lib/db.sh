# Queries against DATABASE_URL. An error shows psql's message, prints no value and returns non-zero.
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

# warden_psql_one sql
warden_psql_one() {
  { local -; set +x; } 2>/dev/null
  local _warden_rows
  # A separator other than newline tells several rows from one value of several lines.
  _warden_rows=$(_warden_psql "$1" -R $'\036') || return
  if [[ $_warden_rows == *$'\036'* ]]; then
    echo "warden_psql_one: the query returned several rows: $1" >&2
    return 1
  fi
  if [[ $_warden_rows ]]; then printf '%s\n' "$_warden_rows"; fi
}

# warden_psql_count table [where]
warden_psql_count() {
  { local -; set +x; } 2>/dev/null
  warden_psql_one "select count(*) from $1${2:+ where $2}"
}

# warden_psql_exec sql
warden_psql_exec() {
  { local -; set +x; } 2>/dev/null
  _warden_psql "$1" >/dev/null
}

# warden_psql_row_exists id table where
warden_psql_row_exists() {
  { local -; set +x; } 2>/dev/null
  local _warden_answer
  if ! _warden_answer=$(warden_psql_count "$2" "$3" 2>&1); then
    printf '%s\n' "$_warden_answer" >&2
    warden_fail "$1" "$_warden_answer"
    return 1
  fi
  # Any notices come before the count.
  _warden_answer=${_warden_answer##*$'\n'}
  if [[ $_warden_answer == 1 ]]; then
    warden_pass "$1"
  else
    warden_fail "$1" "expected exactly one row in $2 where $3, found $_warden_answer"
  fi
}
