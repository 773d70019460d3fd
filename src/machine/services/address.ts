// Where a home's services are.

import { isEmbedded } from '../../base/postgres/embedded.ts';
import type { Variables } from '../../base/settings.ts';
import type { Address } from '../addresses/protocol.ts';
import type { ServiceSpec } from './graph.ts';

/** Undefined for a service that has no address. */
export function targetOf({ address, protocol }: ServiceSpec, variables: Variables): Address | undefined {
  const url = variables[address];
  return url ? protocol.targetOf(url, variables) : undefined;
}

/** Gives the usual address to each of these stores for which the home has no address, or an embedded one. */
export function storeAddresses(services: readonly ServiceSpec[], variables: Variables): Variables {
  const isLacking = (url: string | undefined): boolean => !url || isEmbedded(url);
  return Object.fromEntries(
    services.flatMap(({ store, address }) =>
      store && isLacking(variables[address]) ? [[address, store.usualUrl]] : [],
    ),
  );
}

/** Points a setting that was made from an old address, such as `$SERVER_URL/sign-in`, at the new one. */
export function readdresser(
  graph: readonly ServiceSpec[],
  before: Variables,
  addresses: Variables,
): (value: string) => string {
  const rules = graph.flatMap(({ address, protocol }) => {
    const from = before[address];
    const to = addresses[address];
    return from && to && from !== to ? protocol.readdresser(from, to, before) : [];
  });
  return (value) => rules.reduce((text, rule) => rule(text), value);
}
