#!/usr/bin/env bash
# Lints every shell file, and the bash of the shipped plans at its markdown line numbers.
set -euo pipefail
cd "$(dirname "$0")/.."
shellcheck --shell=bash --external-sources --source-path=SCRIPTDIR \
  src/runner/shell/*.sh src/runner/shell/lib/*.sh src/runner/shell/bin/* scripts/*.sh env/*.sh .ci/*
for plan in plans/*.md examples/*/.warden/plans/*.md; do
  awk '/^```/ { inside = ($0 == "```bash"); print ""; next } { print inside ? $0 : "" }' "$plan" |
    shellcheck --shell=bash --exclude=SC1090,SC1091,SC2016 - || { echo "in $plan" >&2; exit 1; }
done
