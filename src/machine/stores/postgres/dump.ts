// Copies the user's database into the sandboxes' server.

import { UserError } from '../../../base/errors.ts';
import type { Connection } from '../../../base/postgres/connection.ts';
import { asLibpqEnvironment } from '../../../base/postgres/url.ts';
import type { Variables } from '../../../base/settings.ts';
import { indent } from '../../../base/text.ts';
import { findProgram } from '../../process/programs.ts';
import { adviceOnExtension } from './programs.ts';

export interface Copy {
  bin: string;
  from: Connection;
  to: Connection;
  variables: Variables;
  signal: AbortSignal;
}

/** Errors are ignored while the roles are made, since some of them already exist. */
export function copyRoles(copy: Copy): Promise<void> {
  return pipe(copy, ['pg_dumpall', '--roles-only', '--no-role-passwords', `--database=${copy.from.database}`], []);
}

/**
 * Subscriptions are left out since they would connect to their publisher, and tablespaces since they are folders of the
 * user's server.
 */
export function copyDatabase(copy: Copy): Promise<void> {
  return pipe(copy, ['pg_dump', '--no-subscriptions', '--no-tablespaces'], ['--set=ON_ERROR_STOP=1']);
}

async function pipe(
  { bin, from, to, variables, signal }: Copy,
  [dump = '', ...args]: string[],
  options: string[],
): Promise<void> {
  const { execa } = await import('execa');
  const { PATH, HOME, LD_LIBRARY_PATH, PROJECT_ROOT: cwd } = variables;
  const common = { cwd, extendEnv: false, reject: false, cancelSignal: signal, buffer: { stdout: false } } as const;
  const envOf = (connection: Connection): Variables => ({
    PATH,
    HOME,
    LD_LIBRARY_PATH,
    ...asLibpqEnvironment(connection),
  });
  const find = (program: string): string => findProgram(program, [bin]) ?? program;
  const reading = execa(find(dump), ['--no-password', ...args], { ...common, env: envOf(from), stdin: 'ignore' });
  const written = await reading.pipe(find('psql'), ['-Xq', ...options], {
    ...common,
    env: envOf(to),
    stdout: 'ignore',
  });
  if (written.failed) reading.kill();
  const failure = [written, await reading].find(({ failed }) => failed);
  if (!failure) return;
  const said = failure.stderr || (failure.shortMessage ?? '');
  const mismatch = said.includes('version mismatch')
    ? "Install the programs of your server's major version."
    : undefined;
  const lines = [
    `cannot copy the database ${from.database} for the sandboxes:`,
    indent(said, '  '),
    adviceOnExtension(said) ?? mismatch,
    'Or set WARDEN_POSTGRES_SETUP to a command that fills an empty one.',
  ];
  throw new UserError(lines.filter(Boolean).join('\n'));
}
