# The names of the secrets. Copy this file to ~/.config/robin/warden-secrets.sh, or wherever
# WARDEN_SECRETS_FILE points, give it mode 600, and fill in the values there.

# For the judge. While it is empty, the measurement skips as pending.
export OPENROUTER_API_KEY=''
