# Each function returns 0 when the service is ready, and 1 after that many seconds.
# shellcheck disable=SC2154
{ source "${BASH_SOURCE[0]%/*}/auth.sh"; } 2>/dev/null

_warden_is_seconds() {
  [[ $1 =~ ^[0-9]+([.][0-9]+)?$ ]] || _warden_call gives_up "the time to wait is a number of seconds, not '$1'" 2
}

# _warden_wait seconds pattern probe...: runs the probe until its first line matches. The polling
# has a process of its own, so the deadline holds while a probe hangs.
_warden_wait() (
  set +eu
  seconds=$1
  _warden_is_seconds "$seconds" || return
  # `read -t 0` would not read at all, so a wait of no time gets half a second.
  [[ $seconds == *[1-9]* ]] || seconds=0.5
  exec 3< <(_warden_poll "${@:2}" 2>/dev/null)
  poller=$!
  read -r -t "$seconds" -u 3 && return 0
  kill "$poller" 2>/dev/null
  read -r -t 1 -u 3
  _warden_call gives_up "${FUNCNAME[1]} gave up on ${*:4} after $1 s"
)

_warden_poll() {
  trap 'kill $! 2>/dev/null; builtin exit 1' TERM
  while :; do
    exec 4< <("${@:2}")
    IFS='' read -r -u 4 answer
    [[ $answer =~ $1 ]] && break
    sleep 0.05
  done
  echo ready
}

_warden_probe_port() { : <>"/dev/tcp/$1/$2" && echo open; }
_warden_probe_pg() { LC_ALL=C exec pg_isready -h "$1" -p "$2" -U "$3"; }
_warden_probe_redis() {
  { printf 'PING\r\n' >&5 && read -r -u 5 && echo "$REPLY"; } 5<>"/dev/tcp/$1/$2"
}

_warden_needs() {
  command -v "$1" >/dev/null && return
  _warden_call gives_up "${FUNCNAME[1]} needs $1, which is not on PATH"
}

warden_wait_port() {
  _warden_wait "${3:-30}" '^open' _warden_probe_port "$1" "$2"
}

warden_wait_pg() {
  _warden_needs pg_isready &&
    _warden_wait "${4:-30}" 'accepting connections' _warden_probe_pg "${1:-127.0.0.1}" "${2:-5432}" "${3:-postgres}"
}

# warden_wait_redis [host] [port] [seconds]; a server that asks for a password is up.
warden_wait_redis() {
  _warden_wait "${3:-30}" '^([+]PONG|-NOAUTH)' _warden_probe_redis "${1:-127.0.0.1}" "${2:-6379}"
}
