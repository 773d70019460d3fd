// Reads the addresses of `WARDEN_FAKES`.

import { UserError } from '../../base/errors.ts';
import type { Variables } from '../../base/settings.ts';
import type { Address } from '../addresses/protocol.ts';
import { isSameAddress, modelAddresses } from '../addresses/reachable.ts';

const USUAL_PORTS = { http: 80, https: 443, smtp: 25, smtps: 465 };
const HOST = /^([\w-]+\.)*[\w-]+$|^\[[\da-f:]+\]$/;

export interface FakeAddress extends Address {
  scheme: keyof typeof USUAL_PORTS;
  /** The origin is the address as messages show it, such as `https://api.pay.example`. */
  origin: string;
  /** Some mail clients fail if a server offers a sign-in and they have no password. */
  offersSignIn: boolean;
}

/** `taken` has the addresses that something else of the config stands at, with the settings that name them. */
export function readFakes(entries: readonly string[], taken: readonly [setting: string, Address][]): FakeAddress[] {
  const fakes: FakeAddress[] = [];
  for (const entry of entries) {
    const fake = fakeAddressOf(entry);
    if (!fake)
      throw new UserError(
        `WARDEN_FAKES has '${entry.replace(/[^/]*@/, '')}', and each entry is one host after http://, https://, smtp:// or smtps://`,
      );
    const [setting] = taken.find(([, address]) => isSameAddress(address, fake)) ?? [];
    if (setting) throw new UserError(`${fake.origin} is in both WARDEN_FAKES and ${setting}; take it out of one`);
    const earlier = fakes.find((one) => isSameAddress(one, fake));
    if (!earlier) fakes.push(fake);
    else if (earlier.scheme !== fake.scheme)
      throw new UserError(`WARDEN_FAKES has ${earlier.origin} and ${fake.origin}, which are at one port`);
  }
  return fakes;
}

/** A fake stands for a whole host, so any user or path in the URL is passed over. */
export function fakeAddressOf(text: string): FakeAddress | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const scheme = url?.protocol.slice(0, -1) as FakeAddress['scheme'];
  const name = url?.hostname.toLowerCase() ?? '';
  if (!url || !Object.hasOwn(USUAL_PORTS, scheme) || !HOST.test(name) || url.port === '0') return undefined;
  return {
    scheme,
    host: name.replace(/^\[|\]$/g, ''),
    port: Number(url.port) || USUAL_PORTS[scheme],
    origin: `${scheme}://${url.host.toLowerCase()}`,
    offersSignIn: url.searchParams.get('auth') !== 'off',
  };
}

export function isForMail({ scheme }: FakeAddress): boolean {
  return scheme.startsWith('smtp');
}

/** A plan that carries `needs-model` reaches the real judge, so it gets no fake there. */
export function exceptTheJudge(fakes: readonly FakeAddress[], variables: Variables): FakeAddress[] {
  const real = modelAddresses(variables);
  return fakes.filter((fake) => !real.some((address) => isSameAddress(address, fake)));
}
