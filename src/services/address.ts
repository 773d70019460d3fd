import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { UserError } from '../base/errors.ts';
import type { Variables } from '../base/settings.ts';
import { escapeRegExp } from '../base/text.ts';
import { connectionOf, withServer } from '../database/url.ts';
import type { ServiceSpec } from './graph.ts';

const DEFAULT_PORTS: Record<string, number> = { 'http:': 80, 'https:': 443, 'redis:': 6379, 'rediss:': 6379 };
const LOOPBACK = ['localhost', '127.0.0.1', '[::1]', '0.0.0.0'];
/** Below the range from which systems give ports to outgoing connections. */
const PORTS = { from: 20_000, count: 12_000 };

/** Where a service other than Postgres is. */
export function parseAddress(
  service: Pick<ServiceSpec, 'name' | 'address' | 'isBuiltIn'>,
  url: string,
): { url: URL; host: string; port: number } {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (!parsed?.hostname || !(DEFAULT_PORTS[parsed.protocol] || (parsed.port && !service.isBuiltIn))) {
    const example = service.name === 'redis' ? 'redis://127.0.0.1:6379' : 'http://127.0.0.1:3000';
    throw new UserError(`${service.address} must be an address such as ${example}, not '${url}'`);
  }
  return {
    url: parsed,
    host: parsed.hostname.replace(/^\[|\]$/g, ''),
    port: Number(parsed.port || DEFAULT_PORTS[parsed.protocol]),
  };
}

/** Undefined for a service that has no address. */
export function targetOf(service: ServiceSpec, variables: Variables): { host: string; port: number } | undefined {
  const url = variables[service.address];
  if (!url) return undefined;
  const { host, port } = service.name === 'postgres' ? connectionOf(url, variables) : parseAddress(service, url);
  return { host, port };
}

/** A service's address on another port of this machine. It keeps the rest of the address that is set, if one is. */
export function addressAt(service: ServiceSpec, port: number, variables: Variables): string {
  if (service.name === 'postgres') return `postgres://postgres@127.0.0.1:${port}/postgres`;
  const given = variables[service.address];
  if (!given) return `${service.name === 'redis' ? 'redis' : 'http'}://127.0.0.1:${port}`;
  const { url } = parseAddress(service, given);
  url.host = `${LOOPBACK.includes(url.hostname) ? url.hostname : '127.0.0.1'}:${port}`;
  return given.endsWith('/') ? url.href : url.href.replace(/\/$/, '');
}

/** A port that nothing listens on. A UDP socket of the same number keeps other runs from taking it meanwhile. */
export async function reservePort(): Promise<{ port: number; release(): void }> {
  for (let tries = 0; tries < 200; tries++) {
    const port = PORTS.from + Math.floor(Math.random() * PORTS.count);
    const [claim, trial] = [createSocket('udp4'), createServer()];
    try {
      await once(claim.bind({ port, address: '127.0.0.1', exclusive: true }).unref(), 'listening');
      await once(trial.listen(port, '127.0.0.1'), 'listening');
      await once(trial.close(), 'close');
      return { port, release: () => void claim.close() };
    } catch {
      claim.close();
    }
  }
  throw new UserError(`found no free port from ${PORTS.from} to ${PORTS.from + PORTS.count}`);
}

/** The variables that lead libpq to the database of a URL. */
export function libpqVariables(url: string, variables: Variables): Variables {
  const { host, port, user, password, database } = connectionOf(url, variables);
  return {
    PGHOST: host,
    PGHOSTADDR: undefined,
    PGSERVICE: undefined,
    PGPORT: String(port),
    PGUSER: user,
    PGPASSWORD: password,
    PGDATABASE: database,
  };
}

/** Points a setting that was made from an old address, such as `$SERVER_URL/sign-in`, at the new one. */
export function readdresser(
  graph: readonly ServiceSpec[],
  before: Variables,
  addresses: Variables,
): (value: string) => string {
  const rules = graph.flatMap((service): ((value: string) => string)[] => {
    const [from, to] = [before[service.address], addresses[service.address]];
    if (!from || !to || from === to) return [];
    if (service.name === 'postgres')
      return [
        (value) => value.replace(/postgres(ql)?(\+\w+)?:\/\/[^\s"']+/g, (url) => retargeted(url, from, to, before)),
      ];
    const { url, port } = parseAddress(service, from);
    const hosts = (LOOPBACK.includes(url.hostname) ? LOOPBACK : [url.hostname]).map(escapeRegExp).join('|');
    const old = new RegExp(`(?<![\\w.-])(${hosts})(:${port}(?!\\d)${url.port ? '' : '|(?![\\w.:-])'})`, 'g');
    // An address with no port is a bare host name, which also stands in settings that are no addresses.
    return [
      (value) => (url.port || value.includes(`${url.protocol}//`) ? value.replace(old, new URL(to).host) : value),
    ];
  });
  return (value) => rules.reduce((text, rule) => rule(text), value);
}

/** Any database of the old server is looked for on the new one. */
function retargeted(url: string, from: string, to: string, variables: Variables): string {
  const serverOf = (address: string): string => {
    const { host, port } = connectionOf(address, variables);
    return `${LOOPBACK.includes(host) ? '' : host} ${port}`;
  };
  try {
    if (serverOf(url) !== serverOf(from)) return url;
    const [{ user, database }, target] = [connectionOf(url, variables), connectionOf(to, variables)];
    return withServer(url, { ...target, user, database, sslrootcert: target.parameters.sslrootcert });
  } catch {
    // It only looks like a URL.
    return url;
  }
}
