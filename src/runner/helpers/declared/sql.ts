// These helpers run queries against DATABASE_URL.

import { HelperError, messageOf } from '../../../base/errors.ts';
import { plural } from '../../../base/text.ts';
import type { CheckInvocation, Declaration, Invocation } from '../core/declare.ts';
import { check, command, differing } from '../core/declare.ts';
import { optional, rest, TEXT, VALUE } from '../core/parameters.ts';
import type { Reply } from '../core/replies.ts';
import { DATABASE } from '../core/shell-facts.ts';
import { rowsOf } from '../sql/rows.ts';

const QUERY = { sql: TEXT, parameter: rest(TEXT, 0) };
const ON_POSTGRES = { shell: DATABASE, label: 'needs-postgres' } as const;

export const SQL_HELPERS: Declaration[] = [
  check({
    ...ON_POSTGRES,
    name: 'warden_sql_eq',
    parameters: { id: TEXT, expected: VALUE, ...QUERY },
    summary: 'The query gives one row, which `psql -At` would print as the expected text',
    find: async ({ expected, sql, parameter }, invocation) =>
      differing(expected, await oneRow(sql, parameter, invocation)),
  }),
  command({
    ...ON_POSTGRES,
    name: 'warden_psql_one',
    parameters: QUERY,
    summary: 'Prints one value, or nothing for no row. Several rows are an error',
    logsErrors: true,
    explain: (cause) => `warden_psql_one failed: ${cause}`,
    run: ({ sql, parameter }, invocation) => printValue(sql, parameter, invocation),
  }),
  command({
    ...ON_POSTGRES,
    name: 'warden_psql_count',
    parameters: { table: TEXT, where: optional(TEXT) },
    summary: 'Prints the count',
    logsErrors: true,
    explain: (cause) => `warden_psql_count failed: ${cause}`,
    run: ({ table, where }, invocation) => printValue(`select count(*) from ${rowsIn(table, where)}`, [], invocation),
  }),
  command({
    ...ON_POSTGRES,
    name: 'warden_psql_exec',
    parameters: QUERY,
    summary: 'Runs statements, or one with parameters',
    logsErrors: true,
    explain: (cause) => `warden_psql_exec failed: ${cause}`,
    async run({ sql, parameter }, invocation) {
      await rowsOf({ sql, parameters: parameter, isLast: true }, invocation);
    },
  }),
  check({
    ...ON_POSTGRES,
    name: 'warden_psql_row_exists',
    parameters: { id: TEXT, table: TEXT, where: TEXT },
    summary: 'Exactly one row matches',
    async find({ table, where }, invocation) {
      const rows = rowsIn(table, where);
      const count = await oneRow(`select count(*) from ${rows}`, [], invocation);
      return count === '1' ? undefined : { detail: `expected exactly one row in ${rows}, found ${count}` };
    },
  }),
];

function rowsIn(table: string, where: string | undefined): string {
  return where ? `${table} where ${where}` : table;
}

async function printValue(sql: string, parameters: string[], invocation: Invocation): Promise<Reply> {
  const [row, ...more] = await rowsOf({ sql, parameters }, invocation);
  if (more.length > 0) throw new HelperError(`the query returned several rows: ${sql}`);
  return invocation.context.replies.printing(Buffer.from(row ? `${row}\n` : ''));
}

async function oneRow(sql: string, parameters: string[], invocation: CheckInvocation): Promise<string> {
  const values = parameters.map((one, at) => `$${at + 1} = ${one}`);
  invocation.show(() => ({ kind: 'query', title: 'The query', text: [sql, ...values].join('\n') }));
  try {
    const rows = await rowsOf({ sql, parameters }, invocation);
    if (rows.length === 1) return rows[0] as string;
    throw new HelperError(`it gives ${rows.length === 0 ? 'no row' : `${plural(rows.length, 'row')}, and not one`}`);
  } catch (error) {
    throw new HelperError(`the query failed: ${messageOf(error)}`);
  }
}
