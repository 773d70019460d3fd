# This is the BASH_ENV of a `bash -c` whose code assigns the secrets named in _warden_watched. It shows them to the
# runner before each command. An EXIT trap would keep that shell from handing its process to its last command.
# shellcheck disable=SC2154,SC2064

_warden_start=$_
BASH_ENV=$_warden_bash_env
# shellcheck source=/dev/null
if [[ $BASH_ENV ]]; then source "$BASH_ENV"; else unset BASH_ENV; fi
source "${BASH_SOURCE[0]%/*}/lib/assert.sh"
trap "{ _warden_call on_secret $_warden_watched \"\$_\"; } 2>/dev/null" DEBUG
unset _warden_watched _warden_bash_env
: "$_warden_start"
