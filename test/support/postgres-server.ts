// Starts one throwaway PostgreSQL server for the whole test run.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { freePort, untilOutput } from './processes.ts';

/** Debian keeps the server's programs off PATH. */
export function postgresFolder() {
  const debian = '/usr/lib/postgresql';
  const versions = existsSync(debian) ? readdirSync(debian).sort((a, b) => b - a) : [];
  const folders = [...process.env.PATH.split(delimiter), ...versions.map((version) => join(debian, version, 'bin'))];
  return folders.find((folder) => ['initdb', 'postgres'].every((program) => existsSync(join(folder, program))));
}

/** `files` go into the server's data folder. */
export async function startPostgres({ settings: more = [], files = {} } = {}) {
  const bin = postgresFolder();
  const dir = mkdtempSync('/tmp/warden-postgres-');
  // PostgreSQL refuses to run as root.
  const id = (flag) => Number(execFileSync('id', [flag, 'nobody']));
  const user = process.getuid() === 0 ? { uid: id('-u'), gid: id('-g') } : {};
  if (user.uid) chownSync(dir, user.uid, user.gid);
  const options = { ...user, cwd: dir, env: { PATH: process.env.PATH, LC_ALL: 'C' } };
  execFileSync(join(bin, 'initdb'), ['-D', dir, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-sync'], options);
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(dir, name), content, { mode: 0o600 });
    if (user.uid) chownSync(join(dir, name), user.uid, user.gid);
  }
  const port = await freePort();
  const settings = ['listen_addresses=127.0.0.1', 'unix_socket_directories=', 'fsync=off', ...more];
  const args = ['-D', dir, '-p', String(port), ...settings.flatMap((setting) => ['-c', setting])];
  const server = spawn(join(bin, 'postgres'), args, { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
  await untilOutput(server.stderr, /ready to accept connections/);
  return {
    port,
    async stop() {
      server.kill('SIGQUIT');
      await once(server, 'exit');
      rmSync(dir, { recursive: true });
    },
  };
}

export default async function setup(project) {
  if (!postgresFolder()) return undefined;
  const { port, stop } = await startPostgres();
  project.provide('postgresPort', port);
  return stop;
}
