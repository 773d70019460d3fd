# A warden command inside a plan has helper shells that end by themselves. They are no leftovers of that plan.
builtin ulimit -S -x hard 2>/dev/null
