# janitor.sh DIR MARKS: outlives a runner that is killed outright, to end its processes and remove DIR,
# which holds secrets. MARKS starts the mark of each of those processes.
# Stdin closes when the runner dies. Its lines are "+ GROUP", "- GROUP", "x NAME" to remove from DIR at once,
# "^ COMMAND" to run first, "! COMMAND" to run last, and "done".

source "${BASH_SOURCE[0]%/*}/unmark.sh"
shopt -s extglob
groups=() first=: last=:
# Programs such as Go leave folders that their owner may not write to.
remove() { rm -rf -- "$1" || { chmod -R u+rwX -- "$1" && rm -rf -- "$1"; }; }

while read -r change argument; do
  case $change in
    +) groups[argument]=-$argument ;;
    -) unset 'groups[argument]' ;;
    x) remove "${1:?}/${argument:?}" ;;
    ^) first=$argument ;;
    !) last=$argument ;;
    done) exit 0 ;;
  esac
done

# Signals the runner's groups and marked processes, and sets `found` if there were any.
signal_all() {
  local marked
  mapfile -t marked < <(grep -slE "^Max file locks +${marks}[0-9]{7} " /proc/[0-9]*/limits | cut -d/ -f3)
  for target in "${groups[@]}" "${marked[@]}"; do kill -s "$1" -- "$target" && found=$1; done
}

marks=$2
eval "$first"
# The last command needs one file, which src/records/trail/late-secrets.ts describes.
rm -rf -- "${1:?}"/!(late-secrets)
rmdir -- "$1"
signal_all TERM
eval "$last"
remove "$1"
for ((tick = 0; tick < 30; tick++)); do
  found=''
  signal_all 0
  [[ $found ]] || exit 0
  sleep 0.1
done
signal_all KILL
