# This file must stay readable for bash 3.2, which macOS ships.
if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] < 404)); then
  echo "$BASH_VERSION"
  exit 44
fi
