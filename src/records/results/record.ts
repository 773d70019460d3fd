// Turns the reports of other test runners into assertions.

import { createReadStream, statSync } from 'node:fs';
import { codeOf, messageOf } from '../../base/errors.ts';
import { ifPresent } from '../../base/files.ts';
import { readLines } from '../../base/lines.ts';
import { listSome, oneLine, printable } from '../../base/text.ts';
import { type Counts, noCounts, type Status } from '../events/status.ts';
import type { Sink } from '../events/types.ts';
import type { Reader, Report } from './case.ts';

/** A bad report fails under this name and not under its file's, which may differ from run to run. */
const BAD_REPORT = '_report';
const LINE_LIMIT_MB = 256;

/** What is known of the run that wrote the reports. */
export interface Runner {
  status?: number;
  /** A file that was made just before the runner started. A report that is older than it is stale. */
  since?: string;
}

/** The file `-` is standard input. Paths in a test's name are made relative to one of `folders`. */
export async function recordReports(
  files: readonly string[],
  newReader: () => Reader,
  folders: readonly string[],
  sink: Sink,
  { status: ended, since }: Runner = {},
): Promise<Counts> {
  const counts = noCounts();
  const nameOf = namer(folders);
  const record = (status: Status, name: string, detail: string): void => {
    counts[status]++;
    sink.result(status, name, detail);
  };
  const timeOf = (file: string): number => ifPresent(() => statSync(file).mtimeMs) ?? Number.POSITIVE_INFINITY;
  const titleOf = (file: string): string => (file === '-' ? 'the report on standard input' : file);
  for (const file of files) {
    const isStale = since !== undefined && timeOf(file) < timeOf(since);
    const { cases, problem }: Report = isStale
      ? { cases: [], problem: 'is older than the command, which did not write it' }
      : await readReport(file, newReader());
    for (const { path, status, detail } of cases) record(status, nameOf(path), detail);
    if (problem)
      record(
        'fail',
        BAD_REPORT,
        `${titleOf(file)} ${problem}${ended ? `; the runner exited with status ${ended}` : ''}`,
      );
  }
  // Some runners write a file for a class that has no test.
  if (counts.pass + counts.fail + counts.skip === 0)
    record('fail', BAD_REPORT, `${listSome(files.map(titleOf), 5)} ${files.length === 1 ? 'holds' : 'hold'} no test`);
  if (ended && counts.fail === 0)
    record('fail', BAD_REPORT, `the runner exited with status ${ended}, though its report shows no failure`);
  return counts;
}

async function readReport(file: string, reader: Reader): Promise<Report> {
  let isBlank = true;
  try {
    for await (const lines of readLines(file === '-' ? process.stdin : createReadStream(file), 'it', LINE_LIMIT_MB)) {
      for (const { text } of lines) {
        isBlank &&= text.trim() === '';
        if (!isBlank) reader.read(printable(text));
      }
    }
  } catch (error) {
    return {
      cases: [],
      problem: codeOf(error) === 'ENOENT' ? 'does not exist' : `cannot be read: ${messageOf(error)}`,
    };
  }
  if (isBlank) return { cases: [], problem: 'is empty' };
  return reader.finish();
}

/** Gives each test a name of its own, which holds nothing of the machine. */
function namer(folders: readonly string[]): (path: string[]) => string {
  const prefixes = folders.toSorted((a, b) => b.length - a.length).map(RegExp.escape);
  const inProject = new RegExp(`(?<![\\w./-])(?:file://)?(?:${prefixes.join('|')})/`, 'g');
  const uses = new Map<string, number>();
  return (path) => {
    const parts = path.map((part) => oneLine(part).replace(inProject, '').trim()).filter(Boolean);
    // Many runners repeat a suite's name as the class of its tests.
    const plain = parts.filter((part, index) => part !== parts[index - 1]).join(' > ') || 'unnamed test';
    let count = uses.get(plain) ?? 1;
    let name = plain;
    while (uses.has(name)) name = `${plain} (${++count})`;
    uses.set(name, 1).set(plain, count);
    return name;
  };
}
