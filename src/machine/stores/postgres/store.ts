import { rmSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { realPath } from '../../../base/links.ts';
import { SANDBOX_CLUSTER } from '../../../base/postgres/connection.ts';
import { inUserHome } from '../../../base/postgres/libpq-files.ts';
import { connectionOf, POSTGRES_SCHEME, withServer } from '../../../base/postgres/url.ts';
import { shellQuote } from '../../../base/text.ts';
import type { Store } from '../interface/store.ts';
import { findPostgres, isReadyIn, pastDebianWrapper, serverCommand } from './programs.ts';
import { libpqVariables, POSTGRES_PROTOCOL, wantsTls } from './protocol.ts';

/** libpq looks for a socket in one of these, by the system that it was built for. */
const SOCKET_FOLDERS = ['/run/postgresql', '/tmp'];

export const POSTGRES: Store = {
  ...POSTGRES_PROTOCOL,
  name: 'postgres',
  title: 'Postgres',
  label: 'needs-postgres',
  address: 'DATABASE_URL',
  usualUrl: 'postgres://postgres@127.0.0.1:5432/postgres',
  setUp: 'WARDEN_POSTGRES_SETUP',
  // WARDEN_POSTGRES_START starts the user's own server.
  takesStartCommand: false,

  isAddress: (url) => new RegExp(`^(${POSTGRES_SCHEME}|postgres.*://)`).test(url),

  aliasesOf(url, variables) {
    const { host, port, parameters } = connectionOf(url, variables);
    const folders = new Set([...SOCKET_FOLDERS, host].filter(isAbsolute).map(realPath));
    return {
      hosts: parameters.host && !isAbsolute(parameters.host) ? [parameters.host] : [],
      sockets: Array.from(folders, (folder) => join(folder, `.s.PGSQL.${port}`)),
    };
  },

  wantsTls,

  trustFiles(url, variables) {
    const { sslrootcert } = connectionOf(url, variables).parameters;
    return [...(sslrootcert ? [sslrootcert] : []), inUserHome(variables, '.postgresql/root.crt')];
  },

  clientVariables(url, variables, moved) {
    if (!moved) return libpqVariables(url, variables);
    const { user, database } = connectionOf(url, variables);
    const { port, password, trusted } = moved;
    const own = withServer(url, { host: '127.0.0.1', port, user, database, password, sslrootcert: trusted });
    return { DATABASE_URL: own, ...libpqVariables(own, variables) };
  },

  // With a host given, all that Debian's wrapper does is choose the newest version.
  quickerPath: (path, { PGHOST }) => (PGHOST ? pastDebianWrapper(path) : path),

  findServer: async (variables) => (await findPostgres(variables)).version,

  plan: async (request) => (await import('./new-postgres.ts')).NewPostgres.plan(request),

  startIn({ data, hosts, sockets, machine, variables, url, isSealed }, { program }) {
    const { port } = connectionOf(url, variables);
    const folder = machine.pathOf(data);
    // A server that was killed leaves its locks, and the process that they name may be another one here.
    for (const lock of ['postmaster.pid', `.s.PGSQL.${port}.lock`]) rmSync(join(folder, lock), { force: true });
    // warden's own socket is in the data folder, which no other user can enter.
    const socketFolders = [data, ...sockets.map((socket) => dirname(socket))];
    const words = serverCommand(program, data, isSealed, [
      `port=${port}`,
      `listen_addresses=${hosts.join(',')}`,
      `unix_socket_directories=${socketFolders.map((one) => `"${one}"`).join(',')}`,
      `cluster_name=${SANDBOX_CLUSTER}`,
    ]);
    return {
      // The server would take some of its clients' variables for its own defaults. On macOS it exits unless its
      // environment names a locale that the machine has.
      start: `unset "\${!PG@}"; cd /; LC_ALL=C exec ${words.map(shellQuote).join(' ')}`,
      isReady: () => isReadyIn(folder),
    };
  },
};
