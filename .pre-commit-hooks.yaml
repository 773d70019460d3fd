- id: warden-check-tiers
  name: warden check-tiers
  description: Checks the tier and requires of the plans among the staged files.
  entry: warden check-tiers
  language: node
  files: '(?i)(^|/)plans/.*\.md$'
  require_serial: true
