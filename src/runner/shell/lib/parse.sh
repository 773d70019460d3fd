warden_count_results() {
  # The runner writes this plan's log, and may be a few results behind.
  if [[ $1 -ef ${WARDEN_LOG-} ]]; then _warden_ask sync; fi
  LC_ALL=C grep -a -c -e "^WARDEN_RESULT $2 " -- "$1" || (($? == 1))
}
