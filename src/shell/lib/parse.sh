{ source "${BASH_SOURCE[0]%/*}/assert.sh"; } 2>/dev/null

# warden_count_results log status
warden_count_results() {
  { local -; set +x; } 2>/dev/null
  # The runner writes this plan's log, and may be a few results behind.
  if [[ $1 -ef ${WARDEN_LOG-} ]]; then _warden_call ask sync; fi
  LC_ALL=C grep -a -c -e "^WARDEN_RESULT $2 " -- "$1" || (($? == 1))
}
