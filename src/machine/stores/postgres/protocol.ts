// PostgreSQL's addresses, which are read as libpq reads them.

import { connectionOf, POSTGRES_SCHEME, withServer } from '../../../base/postgres/url.ts';
import type { Variables } from '../../../base/settings.ts';
import type { Protocol } from '../../addresses/protocol.ts';
import { LOOPBACK_NAMES } from '../../addresses/protocol.ts';

const URL_IN_TEXT = new RegExp(String.raw`\b${POSTGRES_SCHEME}[^\s"']+`, 'g');
/** The classes of the errors for a refused login, and for a database that does not exist. */
const ANSWERING = /^(28|3D)/;

export const POSTGRES_PROTOCOL: Protocol = {
  logsBareConnections: true,

  targetOf(url, variables) {
    const { host, port } = connectionOf(url, variables);
    return { host, port };
  },

  urlAt: (port) => `postgres://postgres@127.0.0.1:${port}/postgres`,

  readdresser: (from, to, variables) => (value) =>
    value.replace(URL_IN_TEXT, (url) => retargeted(url, from, to, variables)),

  async askIfReady(url, variables) {
    const { Database, Unreachable } = await import('../../../base/postgres/connect.ts');
    const database = new Database(url, variables);
    try {
      await database.connect();
      await database.close();
      return {};
    } catch (error) {
      if (!(error instanceof Unreachable)) throw error;
      return { problem: error.problem, isAnswering: error.codes.some((code) => ANSWERING.test(code)) };
    }
  },
};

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

export function wantsTls(url: string, variables: Variables): boolean {
  const { sslmode = '', sslrootcert } = connectionOf(url, variables).parameters;
  return sslmode ? !/^(disable|allow)$/.test(sslmode) : sslrootcert === 'system';
}

/** Points a URL of any database on the `from` server at the `to` server. Other URLs are returned unchanged. */
function retargeted(url: string, from: string, to: string, variables: Variables): string {
  const serverOf = (address: string): string => {
    const { host, port } = connectionOf(address, variables);
    return `${LOOPBACK_NAMES.includes(host) ? '' : host} ${port}`;
  };
  try {
    if (serverOf(url) !== serverOf(from)) return url;
    const { user, database } = connectionOf(url, variables);
    const target = connectionOf(to, variables);
    return withServer(url, { ...target, user, database, sslrootcert: target.parameters.sslrootcert });
  } catch {
    // The text only looks like a URL.
    return url;
  }
}
