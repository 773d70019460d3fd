# These helpers make requests as the signed-in user, and check the responses. The build adds the functions.
{ source "${BASH_SOURCE[0]%/*}/auth.sh"; } 2>/dev/null
