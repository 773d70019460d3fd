import type { Variables } from '../../base/settings.ts';
import { isEmbedded } from '../../database/embedded.ts';
import type { ServiceSpec } from '../../services/graph.ts';

const USUAL: Variables = {
  postgres: 'postgres://postgres@127.0.0.1:5432/postgres',
  redis: 'redis://127.0.0.1:6379',
};

/** An address for each of these stores that the home gives none. */
export function storeAddresses(services: readonly ServiceSpec[], variables: Variables): Variables {
  const lacks = (url: string | undefined): boolean => !url || isEmbedded(url);
  return Object.fromEntries(
    services.flatMap(({ name, address }) => (USUAL[name] && lacks(variables[address]) ? [[address, USUAL[name]]] : [])),
  );
}
