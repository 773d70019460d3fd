import { once } from 'node:events';
import type { Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import copyStreams from 'pg-copy-streams';
import { messageOf, UserError } from '../base/errors.ts';
import { shorten } from '../base/text.ts';
import type { Database } from './connect.ts';
import type { Piece } from './sql-script.ts';

const NAME = String.raw`("(?:[^"]|"")+"|[^\s";]+)`;
/** The restore is one transaction, as one user, in UTF-8; and older servers lack transaction_timeout. */
const IGNORED = new RegExp(
  String.raw`^(begin|start\s+transaction|commit|end|grant|revoke|alter\s+default\s+privileges|(re)?set\s+(role|session\s+authorization|transaction_timeout|client_encoding))\b|^alter\s.*\sowner\s+to\s+${NAME}\s*$`,
  'is',
);
/** What `pg_dump --clean` starts with, to remove objects that the wipe has removed already. */
const CLEANING = /^(drop\s|alter\s+table\s.*\sdrop\s)/is;
const ABOUT_DATABASE = new RegExp(
  String.raw`^(?:create|drop|alter|comment\s+on)\s+database\s+(?:if\s+exists\s+)?${NAME}`,
  'i',
);
const CREATE_SCHEMA = new RegExp(String.raw`^create\s+schema\s+(?:if\s+not\s+exists\s+)?${NAME}`, 'i');
const BATCH_LENGTH = 500_000;

/** Runs a dump's pieces inside the caller's transaction, and refuses any that would leave it. */
export class Replay {
  tables = 0;
  private hasCreated = false;
  private inserts?: { sql: string; first: number; last: number };
  private copy?: { stream: Writable; done: Promise<void>; rows: string; line: number };

  constructor(
    private readonly database: Database,
    private readonly databaseName: string,
    private readonly source: string,
  ) {}

  async run(dump: AsyncIterable<Piece[]>): Promise<void> {
    for await (const pieces of dump) {
      for (const piece of pieces) {
        if (piece.kind === 'row') (this.copy as { rows: string }).rows += `${piece.text}\n`;
        else if (piece.kind === 'rows-end') await this.sendRows(true);
        else if (piece.kind === 'command') this.command(piece.text, piece.line);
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
    if (/^(rollback|abort|prepare\s+transaction)\b/i.test(sql))
      throw this.error(line, 'a dump may not abandon the transaction that restores it');
    const database = ABOUT_DATABASE.exec(sql)?.[1];
    if (database) return this.requireSameDatabase(database, line);
    if (IGNORED.test(sql) || (!this.hasCreated && CLEANING.test(sql))) return;
    this.hasCreated ||= /^create\s/i.test(sql);
    if (/^create\s+(unlogged\s+)?table\s/i.test(sql)) this.tables++;
    const schema = CREATE_SCHEMA.exec(sql)?.[1];
    const isOursAlready = schema === 'public' || schema === '"public"';
    if (!isOursAlready) await this.send(schema ? `drop schema if exists ${schema} cascade; ${sql}` : sql, line);
  }

  private command(text: string, line: number): void {
    const [, name = '', rest = ''] = /^\\(\w*)\s*(.*)/.exec(text) ?? [];
    if (/^(restrict|unrestrict|encoding|echo)$/.test(name) || /^\\set\s+ON_ERROR_STOP\b/.test(text)) return;
    if (name !== 'c' && name !== 'connect') throw this.error(line, `the psql command \\${name} has no place in a dump`);
    this.requireSameDatabase(
      /^-reuse-previous=on "dbname='([^']*)'"$/.exec(rest)?.[1] ?? rest.replace(/;?\s*$/, ''),
      line,
    );
  }

  private requireSameDatabase(named: string, line: number): void {
    if (named.replace(/^"(.*)"$/, '$1') === this.databaseName) return;
    throw this.error(
      line,
      `the dump connects to or changes another database, ${shorten(named, 80)}; make it with pg_dump and without --create`,
    );
  }

  private async sendInserts(): Promise<void> {
    if (!this.inserts) return;
    const { sql, first, last } = this.inserts;
    this.inserts = undefined;
    await this.send(sql, first === last ? first : `${first}-${last}`);
  }

  private async send(sql: string, lines: number | string): Promise<void> {
    await this.database.query(sql).catch((error: unknown) => Promise.reject(this.error(lines, messageOf(error))));
  }

  private async startCopy(sql: string, line: number): Promise<void> {
    // COPY would hang it.
    if (this.database.isEmbedded)
      throw this.error(
        line,
        'the embedded database cannot take COPY; make the dump with pg_dump --inserts, or use a real server',
      );
    await this.sendInserts();
    const stream = this.database.client.query(copyStreams.from(sql));
    const done = finished(stream);
    // It is awaited with the next rows.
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
      throw this.error(line, messageOf(error));
    }
  }

  private error(lines: number | string, message: string): UserError {
    // Postgres quotes the value that it rejects, which may be corpus text on its way to the trail.
    return new UserError(`${this.source}:${lines}: ${message.replace(/(: |near )"(?!\w{1,20}"$).*"$/s, '$1"…"')}`);
  }
}
