import { once } from 'node:events';
import type { Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import copyStreams from 'pg-copy-streams';
import { messageOf, UserError } from '../../base/errors.ts';
import type { Database } from '../../base/postgres/connect.ts';
import { schemaCreatedBy } from './contents.ts';
import { adviceOnMissingType } from './extensions.ts';
import { NAME, starting, unquote } from './names.ts';
import type { Runnable } from './screen.ts';

const CREATE_EXTENSION = starting('create extension (?!if not exists )');
const SCHEMA_OWNER = starting(String.raw`(create schema (?:if not exists )?${NAME}) authorization ${NAME}\s*$`);
const DROP_SCHEMA = starting(String.raw`drop schema (?:if exists )?(${NAME})(?: cascade)?\s*$`);
const BATCH_LENGTH = 500_000;

/** Runs a dump's pieces inside the caller's transaction. */
export class Replay {
  private inserts?: { sql: string; first: number; last: number };
  private copy?: { stream: Writable; done: Promise<void>; rows: string; line: number };

  constructor(
    private readonly database: Database,
    /** The schemas that were there before the restore, and stay. */
    private readonly schemas: ReadonlySet<string>,
    private readonly source: string,
  ) {}

  async run(dump: AsyncIterable<Runnable[]>): Promise<void> {
    for await (const pieces of dump) {
      for (const piece of pieces) {
        if (piece.kind === 'row') (this.copy as { rows: string }).rows += `${piece.text}\n`;
        else if (piece.kind === 'rows-end') await this.sendRows(true);
        else if (piece.kind === 'copy') await this.startCopy(piece.text, piece.line);
        else await this.statement(piece.text, piece.line);
      }
      await this.sendRows(false);
    }
    await this.sendInserts();
  }

  private async statement(sql: string, line: number): Promise<void> {
    if (/^insert\s/i.test(sql)) {
      this.inserts = { sql: `${this.inserts?.sql ?? ''}${sql};\n`, first: this.inserts?.first ?? line, last: line };
      if (this.inserts.sql.length > BATCH_LENGTH) await this.sendInserts();
      return;
    }
    await this.sendInserts();
    // Dropping and making such a schema again would lose its grants.
    if (this.schemas.has(schemaCreatedBy(sql) ?? unquote(DROP_SCHEMA.exec(sql)?.[1] ?? ''))) return;
    await this.send(sql.replace(CREATE_EXTENSION, 'create extension if not exists ').replace(SCHEMA_OWNER, '$1'), line);
  }

  private async sendInserts(): Promise<void> {
    if (!this.inserts) return;
    const { sql, first, last } = this.inserts;
    this.inserts = undefined;
    await this.send(sql, first === last ? first : `${first}-${last}`);
  }

  private async send(sql: string, lines: number | string): Promise<void> {
    await this.database.query(sql).catch((error: unknown) => Promise.reject(this.error(lines, error)));
  }

  private async startCopy(sql: string, line: number): Promise<void> {
    // COPY would hang the embedded database.
    if (this.database.isEmbedded)
      throw this.error(
        line,
        'the embedded database cannot take COPY; make the dump with pg_dump --inserts, or use a real server',
      );
    await this.sendInserts();
    const stream = this.database.client.query(copyStreams.from(sql));
    const done = finished(stream);
    // A failure is thrown later, when `sendRows` awaits `done`.
    done.catch(() => {});
    this.copy = { stream, done, rows: '', line };
  }

  private async sendRows(isLast: boolean): Promise<void> {
    if (!this.copy) return;
    const { stream, done, rows, line } = this.copy;
    this.copy = isLast ? undefined : { ...this.copy, rows: '' };
    try {
      if (rows && !stream.write(rows)) await Promise.race([once(stream, 'drain'), done]);
      if (isLast) await (stream.end() && done);
    } catch (error) {
      throw this.error(line, error);
    }
  }

  private error(lines: number | string, cause: unknown): UserError {
    // Postgres quotes the value that it rejects, which may be corpus text on its way to the trail.
    const message = messageOf(cause).replace(/(: |near )"(?!\w{1,20}"$).*"$/s, '$1"…"');
    return Object.assign(new UserError(`${this.source}:${lines}: ${message}${adviceOnMissingType(message)}`), {
      cause,
    });
  }
}
