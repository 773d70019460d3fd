// As in many apps, the .env file wins over the environment. In a sealed sandbox that does no harm.
import { readFileSync } from 'node:fs';
import { parseEnv } from 'node:util';
import pg from 'pg';

export const settings = parseEnv(readFileSync('.env', 'utf8'));
export const pool = new pg.Pool({ connectionString: settings.DATABASE_URL });
export const rowsOf = async (sql, ...values) => (await pool.query(sql, values)).rows;
