import { closeSync, createReadStream, openSync, readSync, statSync } from 'node:fs';
import { codeOf, messageOf, UserError } from '../../base/errors.ts';
import { displayPath, isDirectory } from '../../base/files.ts';
import { readLines } from '../../base/lines.ts';
import { type Piece, SqlSplitter } from './sql-script.ts';

const LINE_LIMIT_MB = 256;

/**
 * Returns a function that reads the dump's SQL afresh, in batches. The file is opened at once, so a wrong path fails
 * early.
 */
export function openDump(path: string): () => AsyncGenerator<Piece[]> {
  const read = isArchive(path) ? unpack : createReadStream;
  return () => split(read(path), displayPath(path));
}

function isArchive(path: string): boolean {
  if (isDirectory(path)) return true;
  const start = Buffer.alloc(262);
  try {
    // A pipe would lose these first bytes, and with them the header that shows whether it was cut short.
    if (!statSync(path).isFile()) throw new Error(`${path} is not a plain file; save it as one first`);
    const fd = openSync(path, 'r');
    readSync(fd, start);
    closeSync(fd);
  } catch (error) {
    throw new UserError(`cannot read the dump: ${messageOf(error)}`);
  }
  if (start.readUInt16BE() === 0x1f8b)
    throw new UserError(`${displayPath(path)} is compressed with gzip; gunzip it first`);
  return start.toString('latin1', 0, 5) === 'PGDMP' || start.toString('latin1', 257) === 'ustar';
}

/** pg_restore only turns the archive into SQL. It connects to nothing. */
async function* unpack(path: string): AsyncGenerator<Buffer> {
  const { execa } = await import('execa');
  const restore = execa('pg_restore', ['--no-owner', '--no-acl', '--file=-', '--', path], {
    stdin: 'ignore',
    buffer: { stdout: false },
    reject: false,
  });
  try {
    yield* restore.stdout;
    const result = await restore;
    if (codeOf(result) === 'ENOENT')
      throw new UserError(
        `${displayPath(path)} is a pg_dump archive, which needs pg_restore on PATH; install the PostgreSQL client`,
      );
    if (result.failed) throw new UserError(`pg_restore cannot read ${displayPath(path)}: ${result.stderr}`);
  } finally {
    restore.kill();
  }
}

function notUtf8(source: string): UserError {
  return new UserError(`${source} is not UTF-8; make it with pg_dump --encoding=UTF8`);
}

async function* split(input: AsyncIterable<Buffer>, source: string): AsyncGenerator<Piece[]> {
  const splitter = new SqlSplitter();
  // Only if the whole file was saved with CRLF is a final CR no part of the data.
  let isCrlf: boolean | undefined;
  for await (const lines of readLines(input, source, LINE_LIMIT_MB, notUtf8)) {
    const pieces: Piece[] = [];
    for (const line of lines) {
      isCrlf ??= line.text.endsWith('\r');
      if (isCrlf && line.text.endsWith('\r')) line.text = line.text.slice(0, -1);
      splitter.read(line, pieces);
    }
    yield pieces;
  }
  if (splitter.unfinished) throw new UserError(`${source} is cut short: ${splitter.unfinished}`);
}
