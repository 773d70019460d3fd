# A plan's bash starts while the plan before it still runs, and waits here for the runner's word.
builtin read -r _ || builtin exit
exec </dev/null
SECONDS=0
