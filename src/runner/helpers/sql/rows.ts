// Runs a helper's SQL: in the runner, or with the plan's own psql where only psql can.

import { readFileSync } from 'node:fs';
import { HelperError, messageOf } from '../../../base/errors.ts';
import { IdleConnection } from '../../../base/postgres/idle-connection.ts';
import { asLibpqEnvironment, connectionOf } from '../../../base/postgres/url.ts';
import { shellQuote, toBytes } from '../../../base/text.ts';
import { perContext } from '../core/context.ts';
import type { Invocation } from '../core/declare.ts';
import { Queries, type Query, urlIn } from './queries.ts';

/** Matches a command of psql's own, or a COPY that uses the sender's input or output. */
const NEEDS_PSQL = /^\s*\\|\bcopy\b[^;]*\b(from\s+stdin|to\s+stdout)\b/i;
/** Unlike a newline, this character tells several rows from one value of several lines. */
const BETWEEN_ROWS = '\x1e';

const queriesOf = perContext((context) => {
  const { environment, plan } = context.parts;
  const queries = new Queries(environment.machine, plan?.connection ?? new IdleConnection());
  context.closed.addEventListener('abort', () => queries.close());
  return queries;
});

/** Returns the rows as `psql -At` prints them. */
export async function rowsOf(
  query: Pick<Query, 'sql' | 'parameters' | 'isLast'>,
  invocation: Invocation,
): Promise<string[]> {
  const { sql, parameters } = query;
  const { request, context } = invocation;
  if (!sql.trim()) throw new HelperError('there is no SQL; give it as an argument, such as "$(cat file.sql)"');
  if (parameters.length === 0 && NEEDS_PSQL.test(sql.replace(/'[^']*'/g, ''))) return byPsql(sql, invocation);
  const notices: string[] = [];
  try {
    const onNotice = (line: string): void => void notices.push(line);
    const signal = context.signalOf(request);
    return await queriesOf(context).rows({ ...query, variables: request.variables(), signal, onNotice });
  } finally {
    if (notices.length > 0)
      await context.runInShell(request, toBytes(`builtin printf '%s\\n' ${notices.map(shellQuote).join(' ')} >&2`));
  }
}

/** psql gets the connection in variables, since it takes fewer URLs than warden does. */
async function byPsql(sql: string, { request, context }: Invocation): Promise<string[]> {
  const variables = request.variables();
  let given: string[];
  try {
    given = Object.entries(asLibpqEnvironment(connectionOf(urlIn(variables), variables))).flatMap(([name, text]) =>
      text ? `${name}=${shellQuote(text)}` : [],
    );
  } catch (error) {
    throw new HelperError(messageOf(error));
  }
  queriesOf(context).close();
  const printed = context.replies.newFile();
  const said = context.replies.newFile();
  const words = ['psql', '-XqwtA', '-v', 'ON_ERROR_STOP=1', '-R', BETWEEN_ROWS, '-c', sql];
  const command = `${given.join(' ')} ${words.map(shellQuote).join(' ')} >|${shellQuote(printed)} 2>|${shellQuote(said)}`;
  const status = await context.runInShell(request, toBytes(command));
  if (status !== 0) throw new HelperError(readFileSync(said, 'utf8').trim() || `psql ended with status ${status}`);
  const rows = readFileSync(printed, 'utf8');
  return rows ? rows.replace(/\n$/, '').split(BETWEEN_ROWS) : [];
}
