import { readFileSync } from 'node:fs';
import pg from 'pg';
import { corpusSql } from '../test/support/corpus.ts';
import { startJudge } from '../test/support/judge-server.ts';
import { postgresFolder, startPostgres } from '../test/support/postgres-server.ts';
import { folder } from './harness.ts';

export class Missing extends Error {}

let server;
let databases = 0;
const judges = [];

async function query(name, sql) {
  const client = new pg.Client(`postgres://postgres@127.0.0.1:${server.port}/${name}`);
  await client.connect();
  await client.query(sql);
  await client.end();
}

export async function databaseWith(sql) {
  if (!postgresFolder()) throw new Missing('a PostgreSQL server');
  server ??= await startPostgres();
  const name = `corpus${databases++}_test`;
  await query('postgres', `create database ${name}`);
  await query(name, sql);
  return `postgres://postgres@127.0.0.1:${server.port}/${name}`;
}

export async function judgeThat(play) {
  return judges[judges.push(await startJudge(play)) - 1];
}

/** A home with a plan, and the options that run it uncapped against a database of these declarations. */
export async function measuring(lines, judgeEnv, plan = 'plans/26-cr-25-alce-citation-floor.md') {
  const env = {
    ...judgeEnv,
    DATABASE_URL: await databaseWith(corpusSql(lines)),
    WARDEN_CR25_MAX_DECLS: String(lines.length),
    WARDEN_CR25_REBIND: '1',
  };
  return { cwd: folder({ 'plans/26.md': readFileSync(plan) }), env, gives: /3 passed, 0 failed, 0 skipped/ };
}

export async function stopServices() {
  for (const judge of judges) judge.close();
  await server?.stop();
}
