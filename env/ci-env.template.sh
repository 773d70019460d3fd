# With the secrets file, this makes $WARDEN_ENV_FILE, which plans source. It may use the secrets.
# Fill in only what is unset, so that the caller and CI can choose. DATABASE_URL has no default
# here, since 16-corpus-evals wipes the database that it names. For example:
#   export SERVER_URL="${SERVER_URL:-http://127.0.0.1:3000}"

export WARDEN_NLI_MODEL="${WARDEN_NLI_MODEL:-anthropic/claude-haiku-4.5}"
