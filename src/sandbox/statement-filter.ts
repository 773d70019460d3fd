// Keeps a client's statements to its own database. A changed name would not do, since DROP DATABASE works from any.
import { Transform, type TransformCallback } from 'node:stream';
import { type Bytes, fromBytes, toBytes } from '../base/text.ts';
import { packet } from './postgres-wire.ts';

export interface Names {
  /** The sandbox's database. */
  own: string;
  /** Every name that leads there. */
  all: readonly string[];
}

const HEADER = 5;
const [QUERY, PARSE] = ['Q', 'P'].map((type) => type.charCodeAt(0));
const WORTH_READING = /database|pg_stat_activity/i;
/** Comments, strings, dollar-quoted bodies, quoted names, words, and any other character. */
const TOKEN =
  /--[^\n\r]*|\/\*|\b[eE]'(?:[^'\\]+|\\.|'')*'|'[^']*'|(\$(?:[A-Za-z_\x80-\xff][\w\x80-\xff]*)?\$).*?\1|(?:"[^"]*")+|[\w$\x80-\xff]+|\S/gs;
const NAME = '((?:"[^"]*")+|[^\\s;,\']+)';
const ABOUT_A_DATABASE = new RegExp(
  `^(?:(create|drop|alter) database (?:if exists )?|(?:comment|security label|grant|revoke|alter (?:role|user)) (?:.* )?(?:on|in) database )${NAME}(.*)`,
  'is',
);
const IN_A_BODY = new RegExp(
  `\\b(?:alter|drop|create|(?:grant|revoke|comment|security\\s+label|alter\\s+(?:role|user))\\s(?:[^;]{0,300}?\\s)?(?:on|in))\\s+database\\s+(?:if\\s+exists\\s+)?${NAME}?`,
  'gi',
);
const CHANGES_THE_CATALOG = /\b(?:update|delete\s+from)\s+(?:only\s+)?(?:"?pg_catalog"?\s*\.\s*)?"?pg_database\b/i;
const ENDS_SESSIONS = /^(?=.*\bpg_(?:terminate|cancel)_backend\b)(?=.*\bpg_stat_activity\b)/is;
const OWN_ACTIVITY =
  'with pg_stat_activity as (select * from pg_catalog.pg_stat_activity where datname = current_database()) ';

/** Takes what a client sends after its first packet. Only SQL is held whole; rows of a COPY pass as they come. */
export class StatementFilter extends Transform {
  private held: Buffer[] = [];
  private heldBytes = 0;
  private wanted = HEADER;
  private passing = 0;

  constructor(private readonly names: Names) {
    super();
  }

  override _transform(chunk: Buffer, _: string, done: TransformCallback): void {
    this.held.push(chunk);
    this.heldBytes += chunk.length;
    if (this.passing === 0 && this.heldBytes < this.wanted) {
      done();
      return;
    }
    const bytes = this.held.length === 1 ? chunk : Buffer.concat(this.held);
    let [sent, at] = [0, this.passing];
    for (this.wanted = HEADER; at + HEADER <= bytes.length; ) {
      const end = at + 1 + Math.max(4, bytes.readUInt32BE(at + 1));
      if (bytes[at] === QUERY || bytes[at] === PARSE) {
        if (end > bytes.length) {
          this.wanted = end - at;
          break;
        }
        const changed = this.changed(bytes.subarray(at, end));
        if (changed) {
          this.push(Buffer.concat([bytes.subarray(sent, at), changed]));
          sent = end;
        }
      }
      at = end;
    }
    this.passing = Math.max(0, at - bytes.length);
    this.held = at < bytes.length ? [bytes.subarray(at)] : [];
    this.heldBytes = this.held[0]?.length ?? 0;
    done(null, Math.min(at, bytes.length) > sent ? bytes.subarray(sent, at) : undefined);
  }

  private changed(message: Buffer): Buffer | undefined {
    const start = message[0] === PARSE ? message.indexOf(0, HEADER) + 1 : HEADER;
    const end = message.indexOf(0, start);
    const sql = message.toString('latin1', start, end);
    const safe = WORTH_READING.test(sql) ? safeForm(sql, this.names) : sql;
    if (safe === sql) return undefined;
    return packet(message.toString('latin1', 0, 1), message.subarray(HEADER, start), safe, message.subarray(end));
  }
}

/** A refusal is a statement that raises the error, so that the server keeps the client's transaction in step. */
export function safeForm(sql: Bytes, names: Names): Bytes {
  const statements = statementsOf(sql);
  for (const { code, at, end } of statements) {
    const refusal = refusalOf(code, sql.slice(at, end), names);
    if (!refusal) continue;
    const message = toBytes(
      `${refusal.message}. This sandbox has one database; a plan that needs more belongs in WARDEN_SHARED`,
    );
    return `do $warden$ begin raise exception using errcode = '${refusal.code}', message = '${message.replace(/[$\\]/g, '?').replaceAll("'", "''")}'; end $warden$`;
  }
  // The usual step before a drop would end the connections to the user's own database.
  return statements
    .filter(({ code }) => /^select /i.test(code) && ENDS_SESSIONS.test(code))
    .reduceRight(
      (text, { at, end }) =>
        text.slice(0, at) +
        OWN_ACTIVITY +
        text.slice(at, end).replace(/\bpg_catalog\.(?=pg_stat_activity)/gi, '') +
        text.slice(end),
      sql,
    );
}

function refusalOf(code: Bytes, text: Bytes, { own, all }: Names): { code: string; message: string } | undefined {
  const refused = (name: string): { code: string; message: string } => ({
    code: '42501',
    message: `warden refuses this statement about the database "${name}"`,
  });
  const [, verb = '', written, rest = ''] = ABOUT_A_DATABASE.exec(code) ?? [];
  if (written) {
    const name = nameOf(written);
    if (/create/i.test(verb) && all.includes(name))
      return { code: '42P04', message: `database "${name}" already exists` };
    return name !== own || /drop/i.test(verb) || /^ (,|rename\b)/i.test(rest) ? refused(name) : undefined;
  }
  const hasBody = /^(do|create (or replace )?(function|procedure)|select .*\bdblink)/is.test(code);
  const runs = hasBody ? text : code;
  const isKeptToOwn = /^select /i.test(code) || /current_(database|catalog)/i.test(runs);
  if (CHANGES_THE_CATALOG.test(runs) || (ENDS_SESSIONS.test(runs) && !isKeptToOwn))
    return { code: '42501', message: 'warden refuses this statement, which could reach other databases' };
  if (!hasBody) return undefined;
  for (const [, inner] of text.matchAll(IN_A_BODY)) {
    const isBuilt = inner === undefined || /^"?%/.test(inner);
    if (isBuilt ? !/current_(database|catalog)/i.test(text) : nameOf(inner) !== own)
      return refused(inner ? nameOf(inner) : '?');
  }
  return undefined;
}

function nameOf(written: Bytes): string {
  return fromBytes(
    written.startsWith('"')
      ? written.slice(1, -1).replaceAll('""', '"')
      : written.replace(/[A-Z]/g, (letter) => letter.toLowerCase()),
  );
}

/** `code` is a statement's tokens with single spaces between them, and without its comments and strings. */
function statementsOf(sql: Bytes): { code: Bytes; at: number; end: number }[] {
  const statements = [{ words: [] as Bytes[], at: 0, end: 0 }];
  TOKEN.lastIndex = 0;
  for (let match = TOKEN.exec(sql); match; match = TOKEN.exec(sql)) {
    const [token] = match;
    const current = statements.at(-1) as (typeof statements)[number];
    if (token === '/*') TOKEN.lastIndex = endOfComment(sql, TOKEN.lastIndex);
    else if (token === ';') statements.push({ words: [], at: 0, end: 0 });
    else if (!token.startsWith('--')) {
      if (current.words.push(match[1] || token.endsWith("'") ? "''" : token) === 1) current.at = match.index;
      current.end = TOKEN.lastIndex;
    }
  }
  return statements.map(({ words, at, end }) => ({ code: words.join(' '), at, end }));
}

/** Comments nest. */
function endOfComment(sql: Bytes, from: number): number {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = from;
  for (let depth = 1; depth > 0; ) {
    const mark = marks.exec(sql);
    if (!mark) return sql.length;
    depth += mark[0] === '/*' ? 1 : -1;
  }
  return marks.lastIndex;
}
