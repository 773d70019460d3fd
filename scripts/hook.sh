#!/usr/bin/env bash
# This is the pre-commit hook. pre-commit puts the system's `nodejs` first on PATH as `node`, even where the
# user's own `node` is newer, so the hook takes the first Node that can start warden.
set -euo pipefail
warden=$(dirname "$0")/../dist/warden.cjs

IFS=$'\n'
for node in $(type -ap node); do
  "$node" "$warden" --version &>/dev/null && break
done
exec "$node" "$warden" check-tiers "$@"
