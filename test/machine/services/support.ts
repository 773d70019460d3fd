import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inject } from 'vitest';
import { query } from '../../support/database.ts';
import { isAlive } from '../../support/processes.ts';

/** This server notes its pid, and answers with the name of its database and its Redis. */
export const SERVER = {
  '../server.cjs': `require('fs').appendFileSync('.warden/logs/pids', process.pid + '\\n');
console.log('listening with', process.env.A_TOKEN);
require('http').createServer((_, reply) => reply.end(process.env.DATABASE_URL + ' ' + process.env.REDIS_URL)).listen(process.env.PORT, '127.0.0.1');`,
};

export function pidsOf({ root }) {
  return existsSync(join(root, '.warden/logs/pids'))
    ? readFileSync(join(root, '.warden/logs/pids'), 'utf8').trim().split('\n')
    : [];
}

export const livePids = (home) => pidsOf(home).filter(isAlive);

export const onServer = (sql) => query(`postgres://postgres@127.0.0.1:${inject('postgresPort')}/postgres`, sql);
