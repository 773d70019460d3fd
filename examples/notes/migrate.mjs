// Applies the files of migrations/ that the database has not had yet.
import { readdirSync, readFileSync } from 'node:fs';
import { pool } from './database.mjs';

const client = await pool.connect();
await client.query('begin; create table if not exists migrations (name text primary key)');
for (const name of readdirSync('migrations').sort()) {
  const { rowCount } = await client.query('insert into migrations values ($1) on conflict do nothing', [name]);
  if (rowCount === 0) continue;
  await client.query(readFileSync(`migrations/${name}`, 'utf8'));
  console.log(`applied ${name}`);
}
await client.query('commit');
client.release();
await pool.end();
