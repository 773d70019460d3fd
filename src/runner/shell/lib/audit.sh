# This file is another name for assert.sh.
{ source "${BASH_SOURCE[0]%/*}/assert.sh"; } 2>/dev/null
