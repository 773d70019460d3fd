// Moves a journal into `runs/` and `logs/`. Doing that again adds only what is missing.

import {
  closeSync,
  constants,
  copyFileSync,
  existsSync,
  linkSync,
  mkdirSync,
  openSync,
  readFileSync,
  rmSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../../base/errors.ts';
import { claimFile, ifPresent, listDirectory, writing } from '../../base/files.ts';
import { scanPieces } from '../../base/pieces.ts';
import type { RunRecord } from '../events/run-record.ts';
import { Appender } from './append.ts';
import { type Folders, NO_TRAIL } from './journal.ts';
import { isFileOfRun } from './record-names.ts';
import { ASSERTS, OBSERVATIONS } from './records.ts';
import { writeRun } from './run-store.ts';
import { parseObject } from './scan.ts';

const STARTED = 'publishing';
/** Files in this folder of a journal go to `runs/` with the run's records. */
export const STORED = 'stored';
const MASKED_FIELDS = ['name', 'detail', 'value', 'note', 'section', 'series'];

type Line = Record<string, unknown>;

export interface Publishing {
  /** A mask is given if secrets became known after some records were written. */
  mask?: (text: string) => string;
  /** The plans whose records are wanted, if not all are. */
  only?: ReadonlySet<string>;
}

export function publishRecords(journal: string, home: Folders, record: RunRecord, { mask, only }: Publishing): void {
  if (existsSync(join(journal, NO_TRAIL))) return;
  const isAgain = !claimFile(join(journal, STARTED));
  const revision = revisionOf(record, mask);
  writing(home.runs, () => mkdirSync(home.runs, { recursive: true }));
  for (const name of [ASSERTS, OBSERVATIONS]) {
    const target = join(home.runs, name);
    if (isAgain && mask) maskInPlace(target, record.run, mask);
    const published = isAgain ? countsByPlan(record.run, target) : new Map<string, number>();
    const ifNew = (line: Line): Line | undefined => {
      const plan = line.plan as string;
      const toSkip = published.get(plan) ?? 0;
      published.set(plan, toSkip - 1);
      return toSkip > 0 || only?.has(plan) === false ? undefined : (revision?.(line) ?? line);
    };
    appendLines(join(journal, name), target, { revise: isAgain || only ? ifNew : revision });
  }
  for (const name of listDirectory(join(journal, STORED)))
    if (!existsSync(join(home.runs, name))) copyFileSync(join(journal, STORED, name), join(home.runs, name));
  writeRun(home.runs, record);
}

export function publishLogs(
  journal: string,
  { logs }: Folders,
  names: readonly string[] = listDirectory(join(journal, 'logs')),
): void {
  writing(logs, () => {
    mkdirSync(logs, { recursive: true });
    for (const name of names) linkOver(join(journal, 'logs', name), join(logs, name));
  });
}

/** The files that commands have written to `runs/` for a run, such as its judgments. */
export function filesOfRun(runs: string, run: string): string[] {
  return listDirectory(runs).filter((name) => isFileOfRun(name, run));
}

/** Links the run's files from `runs/` into the journal, which keeps them safe from a later `git clean`. */
export function keepStoredFiles(journal: string, runs: string, run: string): void {
  mkdirSync(join(journal, STORED), { recursive: true });
  for (const name of filesOfRun(runs, run)) linkOver(join(runs, name), join(journal, STORED, name));
}

/** Appends the lines of one file to another, in writes that end at line ends. `revise` may drop a line. */
export function appendLines(
  source: string,
  target: string,
  { revise, containing = '' }: { revise?: (line: Line) => Line | undefined; containing?: string },
): void {
  const file = new Appender(target);
  const revised = (text: string): string | [] => {
    const line = parseObject(text);
    const kept = line && revise?.(line);
    return kept ? `${JSON.stringify(kept)}\n` : [];
  };
  scanPieces(source, (piece) => {
    if (!piece.includes(containing)) return;
    const lines = revise ? piece.split('\n').flatMap(revised).join('') : piece;
    if (lines) file.append(Buffer.from(lines));
  });
  file.close();
}

export function countOf(run: string, path: string): number {
  return [...countsByPlan(run, path).values()].reduce((sum, count) => sum + count, 0);
}

function countsByPlan(run: string, path: string): Map<string, number> {
  const counts = new Map<string, number>();
  const start = new RegExp(`${RegExp.escape(startOfLine(run))}"plan":("(?:[^"\\\\]|\\\\.)*")`, 'g');
  scanPieces(path, (piece) => {
    for (const [, quoted = ''] of piece.matchAll(start)) {
      const plan: string = JSON.parse(quoted);
      counts.set(plan, (counts.get(plan) ?? 0) + 1);
    }
  });
  return counts;
}

function startOfLine(run: string): string {
  return `{"run":${JSON.stringify(run)},`;
}

/** Masks a run's published lines where they stand, padded with spaces, since another run may be appending. */
function maskInPlace(path: string, run: string, mask: (text: string) => string): void {
  const bytes = ifPresent(() => readFileSync(path)) ?? Buffer.alloc(0);
  const start = startOfLine(run);
  for (let at = bytes.indexOf(start); at >= 0; at = bytes.indexOf(start, at + 1)) {
    const old = bytes.subarray(at, bytes.indexOf('\n', at));
    const line = parseObject(old.toString());
    const masked = line && Buffer.from(JSON.stringify(maskLine(line, mask)));
    if (!masked || masked.length > old.length || masked.equals(old)) continue;
    const fd = openSync(path, 'r+');
    writeSync(fd, Buffer.concat([masked, Buffer.alloc(old.length - masked.length, ' ')]), 0, old.length, at);
    closeSync(fd);
  }
}

function maskLine(line: Line, mask: (text: string) => string): Line {
  for (const field of MASKED_FIELDS) if (typeof line[field] === 'string') line[field] = mask(line[field]);
  return line;
}

/** Numbers the attempts of plans that had several, and marks those that a retry replaced. */
function revisionOf({ plans }: RunRecord, mask?: (text: string) => string): ((line: Line) => Line) | undefined {
  const retried = new Map(plans.flatMap((plan) => (plan.attempts.length > 1 ? [[plan.name, plan] as const] : [])));
  if (retried.size === 0 && !mask) return undefined;
  return (line) => {
    const plan = retried.get(line.plan as string);
    if (plan) line.attempt ??= '1';
    if (plan?.attempts[Number(line.attempt) - 1]?.superseded) line.superseded = 'true';
    return mask ? maskLine(line, mask) : line;
  };
}

/** Puts a hard link at `target`, which costs nothing however large the file is. Across file systems it copies. */
export function linkOver(source: string, target: string): void {
  try {
    linkSync(source, target);
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') copyFileSync(source, target, constants.COPYFILE_FICLONE);
    else {
      rmSync(target);
      linkOver(source, target);
    }
  }
}
