# These helpers drive a browser through agent-browser, whose session lasts from one plan to the next.

# npx and the package's own launcher each add a Node start to every call, so its program is called directly.
_warden_browser() {
  local _warden_program
  for _warden_program in "$PROJECT_ROOT"/node_modules/agent-browser/bin/agent-browser-{linux,linux-musl,darwin}-{x64,arm64}; do
    # The package has a program for each platform, and only the one for this platform runs.
    if [[ -x $_warden_program ]] && "$_warden_program" --version &>/dev/null; then
      "$_warden_program" "$@"
      return $?
    fi
  done
  if [[ -x $PROJECT_ROOT/node_modules/.bin/agent-browser ]]; then
    "$PROJECT_ROOT/node_modules/.bin/agent-browser" "$@"
  elif command -v agent-browser >/dev/null; then
    agent-browser "$@"
  else
    npx agent-browser "$@"
  fi
}

# Prints a JavaScript expression for any text, so that the text cannot become code.
_warden_js_text() {
  printf 'new TextDecoder().decode(Uint8Array.from(atob("%s"), c => c.charCodeAt(0)))' \
    "$(printf '%s' "$1" | base64 | tr -d '\n')"
}

# _warden_step_failed what: keeps a picture of the page, for whoever reads the failure.
# shellcheck disable=SC2154
_warden_step_failed() {
  local _warden_file
  _warden_new_file
  if _warden_browser screenshot "$_warden_file.png" &>/dev/null; then
    warden_attach "$_warden_file.png" screenshot.png || :
  fi
  _warden_call error "${FUNCNAME[1]} failed: $1"
}

warden_browser_wait() {
  _warden_browser wait "$1" --state attached --timeout "${2:-8000}" >/dev/null || _warden_step_failed "$1 did not appear"
}

warden_browser_open() {
  _warden_browser open "$1" >/dev/null || _warden_step_failed "$1 did not open" || return
  warden_browser_wait "${2:-body}" "${3:-8000}"
}

warden_browser_fill() {
  _warden_browser fill "$1" "$2" >/dev/null || _warden_step_failed "$1 could not be filled"
}

warden_browser_click() {
  _warden_browser click "$1" >/dev/null || _warden_step_failed "$1 could not be clicked"
}

# warden_browser_login url user password [ms]: succeeds once the password field has gone.
warden_browser_login() {
  local _warden_password='input[type=password]'
  warden_secret "$3"
  warden_browser_open "$1" "$_warden_password" "${4:-8000}" || return
  # The page may have other fields and buttons, such as those of a search.
  local _warden_form='form:has(input[type=password]) ' _warden_user
  warden_browser_query_exists "$_warden_form" || _warden_form=''
  _warden_user="$_warden_form:is(input[type=email], input[name=email])"
  warden_browser_query_exists "$_warden_user" || _warden_user="$_warden_form:is(input[type=text], input:not([type]))"
  {
    _warden_browser fill "$_warden_user" "$2" &&
      _warden_browser fill "$_warden_password" "$3" &&
      if warden_browser_query_exists "${_warden_form}[type=submit]"; then
        _warden_browser click "${_warden_form}[type=submit]"
      else
        _warden_browser press Enter
      fi &&
      _warden_browser wait "$_warden_password" --state hidden --timeout "${4:-8000}"
  } >/dev/null || _warden_step_failed 'the form could not be sent, or its password field stayed'
}

# warden_browser_eval_true expression: only the value true is true, not "true" or 1.
warden_browser_eval_true() {
  [[ $(printf '%s' "$1" | _warden_browser eval --stdin) == true ]]
}

warden_browser_query_exists() {
  warden_browser_eval_true "document.querySelector($(_warden_js_text "$1")) !== null"
}

warden_browser_text_exists() {
  warden_browser_eval_true "document.body.innerText.includes($(_warden_js_text "$1"))"
}
