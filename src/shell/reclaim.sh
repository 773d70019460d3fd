# Loaded into the child shells of a plan when the project still has the bash warden's lib/assert.sh.
# Sourcing that file by its path replaces the recording functions; this puts ours back.

# shellcheck source=/dev/null
if [[ -f ${WARDEN_BASH_ENV-} ]]; then source "$WARDEN_BASH_ENV"; fi

_warden_shell=${BASH_SOURCE[0]%/*}

_warden_reclaim() {
  if [[ $1 == 'source '* || $1 == '. '* ]]; then
    # shellcheck source=lib/assert.sh
    source "$_warden_shell/lib/assert.sh" --again
  fi
}
trap '_warden_reclaim "$BASH_COMMAND"' RETURN
