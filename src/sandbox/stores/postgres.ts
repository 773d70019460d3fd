import { readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ifPresent } from '../../base/files.ts';
import { shellQuote } from '../../base/text.ts';
import { SANDBOX_CLUSTER } from '../../database/connection.ts';
import { connectionOf } from '../../database/url.ts';
import type { ServiceSpec } from '../../services/graph.ts';
import type { JobEnvironment } from '../../services/job-environment.ts';
import type { StoreSite } from '../interior.ts';
import type { Snapshot } from '../snapshot.ts';
import { asServerUser } from './postgres-programs.ts';

export function ownPostgres(
  { data, hosts, socketFolders }: StoreSite,
  { variables, enclosure }: JobEnvironment,
  { contents, isSealed }: Snapshot,
): Pick<ServiceSpec, 'start' | 'isReady'> {
  const { port } = connectionOf(variables.DATABASE_URL ?? '', variables);
  const pidFile = join(enclosure.pathOf(data), 'postmaster.pid');
  // A server that was killed leaves these, and the process that they name may be another one here.
  for (const lock of [pidFile, join(enclosure.pathOf(data), `.s.PGSQL.${port}.lock`)]) rmSync(lock, { force: true });
  const settings = {
    port,
    listen_addresses: hosts.join(','),
    // warden's own socket is in the data folder, which no other user can enter.
    unix_socket_directories: [data, ...socketFolders].map((folder) => `"${folder}"`).join(','),
    cluster_name: SANDBOX_CLUSTER,
  };
  const words = [
    ...asServerUser(isSealed),
    join(contents.postgres?.bin ?? '', 'postgres'),
    ...['-D', data],
    ...Object.entries(settings).flatMap(([name, value]) => ['-c', `${name}=${value}`]),
  ];
  return {
    // The server would take some of its clients' variables for its own defaults.
    // On macOS it exits unless its environment names a locale that the machine has.
    start: `unset "\${!PG@}"; cd /; LC_ALL=C exec ${words.map(shellQuote).join(' ')}`,
    isReady: () => isReadyIn(dirname(pidFile)),
  };
}

export function isReadyIn(dataFolder: string): boolean {
  return /^ready/m.test(ifPresent(() => readFileSync(join(dataFolder, 'postmaster.pid'), 'latin1')) ?? '');
}
