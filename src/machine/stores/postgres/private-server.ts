// An empty PostgreSQL for one command. It listens only on a socket in its own data folder.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../../../base/errors.ts';
import { SANDBOX_FOLDER } from '../../../base/liveness.ts';
import type { Locale } from '../../../base/postgres/locale.ts';
import type { Variables } from '../../../base/settings.ts';
import { cell } from '../../../base/text.ts';
import type { Home } from '../../../project/home/locate.ts';
import { until } from '../../process/processes.ts';
import { openStorage } from '../../process/storage.ts';
import { makeCluster, USUAL_LOCALE } from './cluster.ts';
import { DISPOSABLE_SETTINGS } from './config.ts';
import { findPostgres, isReadyIn, serverCommand } from './programs.ts';

const ADMIN = 'postgres';
const READY_MS = 60_000;

export interface PrivatePostgres {
  url: string;
  stop(): Promise<void>;
}

export async function startPrivatePostgres(
  home: Home,
  variables: Variables,
  { locale = USUAL_LOCALE, major }: { locale?: Locale; major?: number },
): Promise<PrivatePostgres> {
  const { execa } = await import('execa');
  const isSealed = existsSync(SANDBOX_FOLDER);
  const programs = await findPostgres(variables, major);
  const storage = openStorage(home);
  const folder = storage.path('postgres');
  await makeCluster({ folder, programs, admin: ADMIN, locale, isSealed, variables });

  const settings = [...DISPOSABLE_SETTINGS, 'listen_addresses=', `unix_socket_directories=${folder}`, 'port=5432'];
  const [program = '', ...args] = serverCommand(join(programs.bin, 'postgres'), folder, isSealed, settings);
  const env = { PATH: variables.PATH, LD_LIBRARY_PATH: variables.LD_LIBRARY_PATH, LC_ALL: 'C' };
  // A measurement still reads the corpus while it winds down after Ctrl-C, so the server is in a group of its own.
  const server = execa(program, args, {
    env,
    extendEnv: false,
    cwd: '/',
    stdin: 'ignore',
    detached: true,
    reject: false,
  });
  if (server.pid) storage.adoptGroup(server.pid);
  const stop = async (): Promise<void> => {
    server.kill('SIGQUIT');
    await server;
    storage.remove();
  };

  await until(() => isReadyIn(folder) || server.nodeChildProcess.exitCode !== null, READY_MS);
  if (isReadyIn(folder)) return { url: `postgres://${ADMIN}@${encodeURIComponent(folder)}:5432/postgres`, stop };
  await stop();
  throw new UserError(`a private PostgreSQL did not start: ${cell((await server).stderr)}`);
}
