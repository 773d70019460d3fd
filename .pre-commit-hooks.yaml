- id: warden-check-tiers
  name: warden check-tiers
  description: Checks the tier and requires of the plans among the staged files.
  entry: bash -c 'exec bash "$NODE_PATH/warden/scripts/hook.sh" "$@"' warden
  language: node
  files: '(?i)(^|/)plans/.*\.md$'
  require_serial: true
