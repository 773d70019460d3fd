# bench.sh NAME [args...]: builds warden, and runs bench/NAME.ts.
set -e
bundle=node_modules/.cache/bench-$1.mjs
node scripts/build.mjs
esbuild "bench/$1.ts" --bundle --platform=node --packages=external --format=esm --log-level=warning --outfile="$bundle"
exec node "$bundle" "${@:2}"
