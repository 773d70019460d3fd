source "$WARDEN_LIB/db.sh"

# expect name wanted got
expect() {
  if [[ $3 == "$2" ]]; then warden_pass "$1"; else warden_fail "$1" "expected $2, got $3"; fi
}

# api method path [json]: prints the status and the body.
api() {
  node -e 'const [method, url, body] = process.argv.slice(1);
    fetch(url, { method, body }).then(async (reply) => console.log(reply.status, await reply.text()))' "$1" "$SERVER_URL$2" "${@:3}"
}
