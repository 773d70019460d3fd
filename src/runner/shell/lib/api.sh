# Requests as the signed-in user, and checks of their responses. The build adds the functions.
{ source "${BASH_SOURCE[0]%/*}/auth.sh"; } 2>/dev/null
