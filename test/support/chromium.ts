/** Without these flags, Chromium calls home at every start. */
export const QUIET_CHROMIUM = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
  '--no-first-run',
  ...(process.getuid() === 0 ? ['--no-sandbox'] : []),
];
