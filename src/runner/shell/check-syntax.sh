# Reads NUL-terminated paths on stdin. For each, it prints bash's syntax errors and then a NUL.
# A subshell that stops executing parses a file as `bash -n` does, without starting a program.

source "${BASH_SOURCE[0]%/*}/require-bash.sh"
source "${BASH_SOURCE[0]%/*}/unmark.sh"
# Plans may turn extglob on before they use it.
shopt -s extglob
# Every script starts with `source PRELUDE`, so this function stops it from executing at its first command.
source() { set -n; }
while IFS='' read -r -d '' script; do
  # shellcheck source=/dev/null
  (. "$script") 2>&1
  printf '\0'
done
