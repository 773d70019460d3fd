import { freePort } from '../../support/processes.ts';

export const FIRST = 'source "$WARDEN_LIB/fakes.sh"\n';

/** A sealed sandbox fakes any host. Elsewhere the same plans get loopback addresses. */
export async function fakedAddresses(isSealed) {
  const local = async (scheme) => `${scheme}://localhost:${await freePort()}`;
  const [PAY, HOOKS, SMTP, SMTPS] = isSealed
    ? ['https://api.pay.example', 'http://hooks.example', 'smtp://mail.example:587', 'smtps://mail.example:465']
    : await Promise.all(['https', 'http', 'smtp', 'smtps'].map(local));
  return `PAY=${PAY} HOOKS=${HOOKS} SMTP=${SMTP} SMTPS=${SMTPS}\nWARDEN_FAKES=($PAY $HOOKS $SMTP $SMTPS)\n`;
}
