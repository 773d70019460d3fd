import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, cpSync, mkdtempSync, readdirSync, readlinkSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, describe, inject, onTestFinished } from 'vitest';
import { query } from '../../support/database.ts';
import { plan } from '../../support/files.ts';
import { project, ROOT } from '../../support/project.ts';
import { testWith, which } from '../../support/tools.ts';
import { onServer, SERVER } from '../services/support.ts';

export const withBox = testWith('bwrap', 'curl', 'git');
export const withPostgres = testWith('bwrap', 'postgres', 'psql', 'curl');
export const SQL = 'source "$WARDEN_LIB/db.sh"';
export const usesPostgres = (code, tier = 'needs-postgres') =>
  plan(`${SQL}\n${code}`, tier, tier === 'needs-postgres' ? [] : ['needs-postgres']);
export const numbered = (count, text) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`plans/${at}.md`, text]));

/** Makes a home whose config asks for sandboxes. */
export const sealed = (config, files, env) =>
  project({ ...SERVER, 'warden.config.sh': `WARDEN_ISOLATE=1\n${config}`, ...files }, env);

/** Makes a home that asks for sandboxes, and a role and a database that stand for the user's own. */
export async function isolated(files, { config = '', rights = '', env, make = sealed } = {}) {
  const name = `r${randomUUID().slice(0, 8)}`;
  await onServer(`create role ${name} login ${rights}`);
  await onServer(`create database ${name} owner ${name}`);
  const url = `postgres://${name}@127.0.0.1:${inject('postgresPort')}/${name}`;
  await query(url, "create table rows as select 'own' as text");
  const home = make(config, files, { DATABASE_URL: url, ...env });
  return Object.assign(home, { name, url, ownRows: () => query(url, 'select * from rows') });
}

/** Defines tests once for this user and, under root, once more for another. They get that user's `sealed`. */
export function forEachUser(define) {
  describe('as this user', () => define(sealed));
  if (process.getuid() !== 0) return;
  describe('as a user who is not root', () => {
    let copy;
    afterAll(() => copy && rmSync(copy, { recursive: true }));
    define((config, files, env) => {
      // That user may not be able to read this checkout, or this Node.
      if (!copy) {
        copy = mkdtempSync('/tmp/warden-copy-');
        cpSync(join(ROOT, 'dist'), join(copy, 'dist'), { recursive: true });
        cpSync(process.execPath, join(copy, 'bin/node'));
        execFileSync('chmod', ['-R', 'a+rX', copy]);
      }
      const home = sealed(config, files, { PATH: `${copy}/bin:/usr/bin:/bin`, ...env });
      const asNobody = `chown -R 65534:65534 ${home.scratch}; exec setpriv --reuid=65534 --regid=65534 --clear-groups "$@"`;
      home.command.splice(0, 2, 'sh', '-c', asNobody, 'sh', join(copy, 'bin/node'), join(copy, 'dist/warden.cjs'));
      return home;
    });
  });
}

/** Puts a script in the place of bwrap. It finds the real one in `$real`. */
export function withBwrap(home, script) {
  home.write({ '../../bin/bwrap': `#!/bin/bash\nreal=${which('bwrap')}\n${script}` });
  chmodSync(`${home.scratch}/bin/bwrap`, 0o755);
  home.env.PATH = `${home.scratch}/bin:${home.env.PATH}`;
  return home;
}

/** Gives a home a bwrap that the kernel refuses. */
export function withoutSealing(home, more = { WARDEN_UNSEALED: '1' }) {
  Object.assign(home.env, more);
  return withBwrap(home, 'echo "bwrap: No permissions to create new namespace" >&2; exit 1');
}

/** Starts a server that stands for one of the user's own. */
export async function listener(where = { port: 0, host: '127.0.0.1' }) {
  const requests = [];
  const server = createServer(({ url }, reply) => reply.end(`outside ${requests.push(url)}`)).listen(where);
  await once(server, 'listening');
  onTestFinished(() => server.close());
  return { port: server.address().port, requests };
}

/** Makes a folder that is neither in the project nor in its `$HOME`. */
export function elsewhere(parent = '/tmp') {
  const folder = mkdtempSync(join(parent, 'warden-elsewhere-'));
  chmodSync(folder, 0o777);
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Runs the command that `--keep` has printed, with this input. */
export function openKept(home, stdout, input) {
  const [, folder] = /Open it with: warden up --kept (\S+)/.exec(stdout);
  onTestFinished(() => rmSync(join(folder, '..'), { recursive: true, force: true }));
  return home.warden(['up', '--kept', folder], { input });
}

/** Finds a project's processes through /proc, since the pids that a sandbox reports mean nothing outside it. */
export function processesIn({ root }) {
  return readdirSync('/proc').filter((pid) => {
    try {
      return /^\d/.test(pid) && readlinkSync(`/proc/${pid}/cwd`) === root;
    } catch {
      return false;
    }
  });
}
