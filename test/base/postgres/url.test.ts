import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, inject, onTestFinished, test } from 'vitest';
import { Database } from '../../../src/base/postgres/connect.ts';
import { connectionOf, inDatabase, withServer } from '../../../src/base/postgres/url.ts';
import { corpusSql } from '../../support/corpus.ts';
import { database, query } from '../../support/database.ts';
import { startPostgres } from '../../support/postgres-server.ts';
import { project } from '../../support/project.ts';
import { testWith } from '../../support/tools.ts';

const WHO = `select concat_ws(' ', current_database(), current_user, current_setting('search_path'), ssl) as who
  from pg_stat_ssl where pid = pg_backend_pid()`;

/** Returns the user and the database that warden reaches with this URL, and checks that psql reaches the same. */
async function reached(url, variables) {
  const env = { PATH: process.env.PATH, ...variables };
  const byPsql = spawnSync('psql', ['-XwtA', '-d', url, '-c', WHO], { env, encoding: 'utf8' }).stdout.trim();
  let byWarden = '';
  try {
    const connection = new Database(url, variables);
    await connection.connect();
    byWarden = (await connection.query(WHO))[0].who;
    await connection.close();
  } catch (error) {
    expect(error.exitCode).toBe(2);
  }
  expect([url, byWarden]).toEqual([url, byPsql]);
  return byWarden;
}

testWith('postgres', 'psql')('every spelling of a URL reaches what psql reaches', async () => {
  const { name } = await database();
  const port = inject('postgresPort');
  const HOME = project().scratch;
  const odd = `${name} é+#/?`;
  await query(`postgres://postgres@127.0.0.1:${port}/postgres`, `create database "${odd}"`);
  writeFileSync(join(HOME, '.pg_service.conf'), `[other]\ndbname=x\n[app]\nport=${port}\ndbname=${name}\n`);
  const server = `postgres@127.0.0.1:${port}`;
  for (const [url, variables, expected = name] of [
    [`postgresql://${server}/postgres?dbname=${name}`],
    [`postgres://${server}?dbname=postgres&dbname=${name}&`],
    [`postgres://nobody@127.0.0.2:1/${name}?host=127.0.0.1&port=${port}&user=postgres`],
    [`postgres://postgres@localhost:${port}/${name}?hostaddr=127.0.0.1&options=-c%20search_path%3Dx`],
    ['postgres://', { PGHOST: '127.0.0.1', PGPORT: `${port}`, PGUSER: 'postgres', PGDATABASE: name }],
    [`postgres://${server}/${name}`, { PGPORT: '1', PGDATABASE: 'postgres', PGOPTIONS: '-c search_path=y' }],
    ['postgres://postgres@127.0.0.1?service=app', { PGDATABASE: 'postgres' }],
    [`postgres://${server}/`, {}, 'postgres'],
    [`postgres://${server}/${name}%20é+#%2F%3F`, {}, odd],
    [inDatabase(`postgres://postgres@/a?host=127.0.0.1&db%6Eame=b&port=${port}`, odd), {}, odd],
    ...['allow', 'prefer', 'disable'].map((mode) => [`postgres://${server}/${name}?sslmode=${mode}`]),
  ]) {
    expect(await reached(url, { HOME, ...variables })).toContain(`${expected} postgres `);
  }
  for (const end of ['?sslmode=require', '?ssl=true', '?sslmode=on', '?dbname', '%zz', '%00', '?service=none'])
    expect(await reached(`postgres://${server}/${name}${end}`, { HOME })).toBe('');
});

testWith(
  'postgres',
  'psql',
  'openssl',
)('each sslmode and password source does what it does for psql', async () => {
  const HOME = project().scratch;
  const certify = (name) => {
    const request = `req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout ${name}.key -out ${name}.crt`;
    execFileSync('openssl', request.split(' '), { cwd: HOME, stdio: 'ignore' });
    return Object.fromEntries(['key', 'crt'].map((end) => [`${name}.${end}`, readFileSync(`${HOME}/${name}.${end}`)]));
  };
  certify('stranger');
  const rules = ['hostssl all sealed all trust', 'hostnossl all plain all trust', 'host all postgres all trust'];
  const { port, stop } = await startPostgres({
    settings: ['ssl=on'],
    files: { ...certify('server'), 'pg_hba.conf': [...rules, 'host all locked all scram-sha-256'].join('\n') },
  });
  onTestFinished(stop);
  const url = (user, end = '', host = '127.0.0.1') => `postgres://${user}@${host}:${port}/postgres?${end}`;
  await query(url('postgres'), "create user sealed; create user plain; create user locked password 'p:@+w'");

  const outcomes = async (user, root, host) => {
    let letters = '';
    for (const mode of ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'])
      letters += (await reached(url(user, `sslmode=${mode}`, host), { HOME, PGSSLROOTCERT: root })).at(-1) ?? '-';
    return letters;
  };
  expect(await outcomes('postgres')).toBe('fftt--');
  expect(await outcomes('sealed')).toBe('-ttt--');
  expect(await outcomes('plain')).toBe('fff---');
  expect(await outcomes('postgres', `${HOME}/server.crt`)).toBe('ffttt-');
  expect(await outcomes('postgres', `${HOME}/server.crt`, 'localhost')).toBe('fftttt');
  expect(await outcomes('postgres', `${HOME}/stranger.crt`, 'localhost')).toBe('fff---');

  expect(await reached(url('locked'), { HOME })).toBe('');
  expect(await reached(url('locked:wrong', 'password=p:%40+w'), { HOME })).toContain('locked');
  expect(await reached(url('locked'), { HOME, PGPASSWORD: 'p:@+w' })).toContain('locked');
  writeFileSync(`${HOME}/.pgpass`, `*:1:*:*:wrong\n127.0.0.1:*:*:locked:p\\:@+w\n`, { mode: 0o600 });
  expect(await reached(url('locked'), { HOME })).toContain('locked');
});

testWith('postgres')('a restore wipes the database that dbname names', async () => {
  const [a, b] = await Promise.all([database('create table kept ()'), database()]);
  const home = project({ 'plans/.keep': '', '../seed': corpusSql() }, { DATABASE_URL: `${a.url}?dbname=${b.name}` });
  expect((await home.warden('db restore --destructive seed')).stdout).toContain(`tables in database ${b.name}`);
  expect(await a.query('table kept')).toEqual([]);
  expect(await b.query('table signals')).toHaveLength(20);
});

test('a URL for another server keeps only its driver and its other options', () => {
  const server = { host: 'h', port: 3, user: 'u@', password: 'p/', database: 'c' };
  expect(withServer('postgresql+asyncpg://a:b@[::1]:1/a?dbname=b&x=y&port=2', server)).toBe(
    'postgresql+asyncpg://u%40:p%2F@h:3/c?x=y',
  );
});

test('a URL that cannot be used is refused without showing its password', () => {
  for (const url of ['postgres://u:se@cret@h/a', 'postgres://u:secret/x@h/a', 'mysql://u:secret@h/a'])
    expect(() => connectionOf(url, {})).toThrow(/^DATABASE_URL cannot be used(?!.*cret)/);
  for (const url of ['postgres://a,b/x', 'postgres://a:1,b:2/x'])
    expect(() => connectionOf(url, {})).toThrow('several hosts');
});
