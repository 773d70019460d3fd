# janitor.sh DIR: outlives a runner that is killed outright, to end its plans and remove DIR,
# which holds secrets. Stdin has "+ GROUP" and "- GROUP" lines, and closes when the runner dies.

groups=()
while read -r change group; do
  if [[ $change == + ]]; then groups[group]=-$group; else unset 'groups[group]'; fi
done
rm -rf -- "$1"
kill -s TERM -- "${groups[@]}" 2>/dev/null
for ((tick = 0; tick < 30; tick++)); do
  kill -s 0 -- "${groups[@]}" 2>/dev/null || exit 0
  sleep 0.1
done
kill -s KILL -- "${groups[@]}" 2>/dev/null
