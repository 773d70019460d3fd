# launcher.sh DIR: starts one script at a time for the runner, since a fork of Node costs several times one of bash.
# For each line "NAME MARK" it runs DIR/NAME.sh with its output in the FIFO DIR/NAME, and prints its pid, then its status.
# The script has this shell's input and output as descriptors 58 and 59, for waitForTurn in
# src/machine/process/launcher.ts.

source "${BASH_SOURCE[0]%/*}/require-bash.sh"
source "${BASH_SOURCE[0]%/*}/unmark.sh"
if [[ ${WARDEN_PLAN_BASH_ENV-} ]]; then export BASH_ENV=$WARDEN_PLAN_BASH_ENV; fi
unset WARDEN_PLAN_BASH_ENV

while IFS=' ' builtin read -r _warden_name _warden_mark; do
  # An empty line was meant for a script that ended before its turn.
  [[ $_warden_name ]] || continue
  # Job control gives the script a process group of its own, and leaves SIGINT as it is.
  set -m
  {
    # src/machine/process/processes.ts says what the mark is for.
    builtin ulimit -S -x "$_warden_mark"
    WARDEN_CHANNEL=$1/$_warden_name exec -a bash "$BASH" "$1/$_warden_name.sh" 58<&0 59>&1 </dev/null >"$1/$_warden_name" 2>&1
  } &
  set +m
  builtin echo "$!"
  builtin wait "$!"
  builtin echo "$?"
done
