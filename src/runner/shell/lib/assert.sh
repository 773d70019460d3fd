# Loads the helpers for assertions, observations and state. A plan has them already, so sourcing this again is free.
# A shell other than bash skips this file, and finds the programs in bin/ instead.
{
  if [ "${BASH_VERSION-}" ] && [[ ${_warden_loaded-} != "$$" || ${1-} == --again ]]; then
    _warden_loaded=$$
    source "${BASH_SOURCE[0]%/*}/../channel.sh"
    source "${BASH_SOURCE[0]%/*}/../always.sh"
    # shellcheck source=/dev/null
    [[ $_warden_channel ]] || source "${BASH_SOURCE[0]%/*}/../find-channel.sh"
    # An exported helper has sourced this, and is about to record.
    [[ ${FUNCNAME[1]-} != warden_* ]] || _warden_in_child
  fi
} 2>/dev/null
