#!/usr/bin/env bash
# Runs a throwaway PostgreSQL server on $PORT, and removes its data when it ends.
set -eu
# Debian keeps the server's programs off PATH.
for folder in /usr/lib/postgresql/*/bin; do PATH=$PATH:$folder; done

data=$(mktemp -d /tmp/postgres.XXXXXX)
trap 'rm -rf "$data"' EXIT
# The server gets the same signal. This lets it end before its data goes.
trap : TERM

# PostgreSQL refuses to run as root.
as_user=()
if ((EUID == 0)); then
  chown nobody "$data"
  as_user=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
fi
cd "$data"
"${as_user[@]}" initdb -D . -U postgres -A trust -E UTF8 --no-locale --no-sync >/dev/null
"${as_user[@]}" postgres -D . -p "$PORT" -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off
