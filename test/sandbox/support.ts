import { randomUUID } from 'node:crypto';
import { chmodSync, readdirSync, readlinkSync } from 'node:fs';
import { inject } from 'vitest';
import { onServer, SERVER } from '../services/support.ts';
import { query } from '../support/database.ts';
import { plan } from '../support/files.ts';
import { project } from '../support/project.ts';
import { testWith } from '../support/tools.ts';

export const withPostgres = testWith('bwrap', 'postgres', 'psql', 'curl');
export const SQL = 'source "$WARDEN_LIB/db.sh"';
export const usesPostgres = (code, tier = 'needs-postgres') =>
  plan(`${SQL}\n${code}`, tier, tier === 'needs-postgres' ? [] : ['needs-postgres']);
export const NAMES_ITS_DATABASE = 'warden_pass "$(warden_psql_one "select current_database()")"';

/** A home whose role and database are its own, so that it sees no other test's sandboxes. */
export async function isolated(files, { config = '', rights = 'createdb', env } = {}) {
  const name = `r${randomUUID().slice(0, 8)}`;
  await onServer(`create role ${name} login ${rights}`);
  await onServer(`create database ${name} owner ${name}`);
  const url = `postgres://${name}@127.0.0.1:${inject('postgresPort')}/${name}`;
  await query(url, "create table rows as select 'own' as text");
  const home = project(
    { ...SERVER, 'warden.config.sh': `WARDEN_ISOLATE=1\n${config}`, ...files },
    { DATABASE_URL: url, ...env },
  );
  const sandboxes = async () =>
    (await onServer(`select datname from pg_database where datdba = '${name}'::regrole and datname <> '${name}'`)).map(
      ({ datname }) => datname,
    );
  return { ...home, name, url, sandboxes, ownRows: () => query(url, 'select * from rows') };
}

/** Gives a home a bwrap that the kernel refuses. */
export function withoutSealing(home, more = { WARDEN_UNSEALED: '1' }) {
  home.write({ '../../bin/bwrap': '#!/bin/sh\necho "bwrap: No permissions to create new namespace" >&2; exit 1' });
  chmodSync(`${home.scratch}/bin/bwrap`, 0o755);
  Object.assign(home.env, { PATH: `${home.scratch}/bin:${home.env.PATH}`, ...more });
  return home;
}

/** The processes that work in a project. The ids that a sandbox reports mean nothing outside it. */
export function processesIn({ root }) {
  return readdirSync('/proc').filter((pid) => {
    try {
      return /^\d/.test(pid) && readlinkSync(`/proc/${pid}/cwd`) === root;
    } catch {
      return false;
    }
  });
}
