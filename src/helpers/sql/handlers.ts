import { readFileSync } from 'node:fs';
import { messageOf } from '../../base/errors.ts';
import { plural, shellQuote, toBytes } from '../../base/text.ts';
import type { Request } from '../../events/request.ts';
import type { Caller, Handler } from '../caller.ts';
import { check, differing, type Show } from '../check.ts';
import { Unanswerable } from '../unanswerable.ts';
import { urlIn } from './queries.ts';

/** A command of psql's own, or a COPY that uses the sender's input or output. */
const NEEDS_PSQL = /^\s*\\|\bcopy\b[^;]*\b(from\s+stdin|to\s+stdout)\b/i;
/** Unlike a newline, it tells several rows from one value of several lines. */
const BETWEEN_ROWS = '\x1e';

export const equals: Handler = (request, caller) =>
  check(request, caller, async (show) => differing(request.text('expected'), await oneRow(request, caller, show)));

export const hasOneRow: Handler = (request, caller) =>
  check(request, caller, async (show) => {
    const count = await oneRow(request, caller, show);
    return count === '1'
      ? undefined
      : { detail: `expected exactly one row in ${request.text('rows')}, found ${count}` };
  });

export const value: Handler = async (request, caller) => {
  const [row, ...more] = await rowsOf(request, caller);
  if (more.length > 0) throw new Unanswerable(`the query returned several rows: ${request.text('sql')}`);
  return caller.replies.printing(Buffer.from(row ? `${row}\n` : ''));
};

export const execute: Handler = async (request, caller) => {
  await rowsOf(request, caller, true);
  return '';
};

async function oneRow(request: Request, caller: Caller, show: Show): Promise<string> {
  const values = request.all('parameter').map((one, at) => `$${at + 1} = ${one}`);
  show(() => ({ kind: 'query', title: 'The query', text: [request.text('sql'), ...values].join('\n') }));
  try {
    const rows = await rowsOf(request, caller);
    if (rows.length === 1) return rows[0] as string;
    throw new Unanswerable(`it gives ${rows.length === 0 ? 'no row' : `${plural(rows.length, 'row')}, and not one`}`);
  } catch (error) {
    throw new Unanswerable(`the query failed: ${messageOf(error)}`);
  }
}

async function rowsOf(request: Request, caller: Caller, isLast: boolean = false): Promise<string[]> {
  const [sql, parameters] = [request.text('sql'), request.all('parameter')];
  if (!sql.trim()) throw new Unanswerable('there is no SQL; give it as an argument, such as "$(cat file.sql)"');
  if (parameters.length === 0 && NEEDS_PSQL.test(sql.replace(/'[^']*'/g, ''))) return byPsql(request, caller);
  const signal = caller.signalOf(request);
  const notices: string[] = [];
  try {
    const onNotice = (line: string): void => void notices.push(line);
    return await caller.queries.rows({ sql, parameters, variables: request.variables(), signal, isLast, onNotice });
  } finally {
    if (notices.length > 0)
      await caller.replies.errand(
        request,
        toBytes(`builtin printf '%s\\n' ${notices.map(shellQuote).join(' ')} >&2`),
        signal,
      );
  }
}

/** psql gets the connection in variables, since it takes fewer URLs than warden does. */
async function byPsql(request: Request, caller: Caller): Promise<string[]> {
  const { asLibpqEnvironment, connectionOf } = await import('../../database/url.ts');
  const { replies, queries } = caller;
  const variables = request.variables();
  let given: string[];
  try {
    given = Object.entries(asLibpqEnvironment(connectionOf(urlIn(variables), variables))).flatMap(([name, text]) =>
      text ? `${name}=${shellQuote(text)}` : [],
    );
  } catch (error) {
    throw new Unanswerable(messageOf(error));
  }
  queries.close();
  const [printed, said] = [replies.newFile(), replies.newFile()];
  const words = [
    'psql',
    '-X',
    '-q',
    '-w',
    '-tA',
    '-v',
    'ON_ERROR_STOP=1',
    '-R',
    BETWEEN_ROWS,
    '-c',
    request.text('sql'),
  ];
  const command = `${given.join(' ')} ${words.map(shellQuote).join(' ')} >|${shellQuote(printed)} 2>|${shellQuote(said)}`;
  const status = await replies.errand(request, toBytes(command), caller.signalOf(request));
  if (status !== 0) throw new Unanswerable(readFileSync(said, 'utf8').trim() || `psql ended with status ${status}`);
  const rows = readFileSync(printed, 'utf8');
  return rows ? rows.replace(/\n$/, '').split(BETWEEN_ROWS) : [];
}
