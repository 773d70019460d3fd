# Drops the plan's mark. A warden command inside a plan has shells that end by themselves, and are not its leftovers.
builtin ulimit -S -x hard 2>/dev/null
