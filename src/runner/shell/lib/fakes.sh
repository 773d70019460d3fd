# The runner serves the fakes, and the build adds the functions. The JSON checks read what a fake has got.
{ source "${BASH_SOURCE[0]%/*}/api.sh"; } 2>/dev/null
