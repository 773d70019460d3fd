import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { inject } from 'vitest';

const urlOf = (name) => `postgres://postgres@127.0.0.1:${inject('postgresPort')}/${name}`;

export async function query(url, sql) {
  const client = new pg.Client({ connectionString: url });
  await client.connect();
  try {
    return (await client.query(sql)).rows;
  } finally {
    await client.end();
  }
}

/** Creates a new database on the test server. */
export async function database(sql = '', suffix = '_test') {
  const name = `d${randomUUID().slice(0, 8)}${suffix}`;
  await query(urlOf('postgres'), `create database ${name}`);
  await query(urlOf(name), sql);
  return { name, url: urlOf(name), query: (text) => query(urlOf(name), text) };
}
