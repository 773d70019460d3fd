# All HTTP helpers share one session. It lives in the runner, and the build adds most of its functions.
# shellcheck disable=SC2154

_warden_has_session=yes

warden_signin_as() {
  local _warden_user=WARDEN_USERS_${1}_email _warden_password=WARDEN_USERS_${1}_password
  [[ $1 =~ ^[A-Za-z0-9_]+$ && ${!_warden_user-} ]] ||
    _warden_call error "no user in slot '$1'; set $_warden_user and $_warden_password" || return
  warden_signin "${!_warden_user}" "${!_warden_password-}"
}
