// Moves a journal into `runs/` and `logs/`. Doing that again adds only what is missing.
import { constants, copyFileSync, existsSync, linkSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../base/errors.ts';
import { claimFile, listDirectory, writing } from '../base/files.ts';
import { scanPieces } from '../base/pieces.ts';
import type { RunRecord } from '../events/run-record.ts';
import { Appender } from './append.ts';
import { type Folders, NO_TRAIL } from './journal.ts';
import { ASSERTS, OBSERVATIONS } from './records.ts';
import { writeRun } from './run-store.ts';
import { parseObject } from './scan.ts';

const STARTED = 'publishing';
const STORED = 'stored';
const MASKED_FIELDS = ['name', 'detail', 'value', 'note', 'section', 'series'];

type Line = Record<string, unknown>;

/** `mask` is given where secrets became known after some records were written. */
export function publishRecords(
  journal: string,
  home: Folders,
  record: RunRecord,
  mask?: (text: string) => string,
): void {
  if (existsSync(join(journal, NO_TRAIL))) return;
  const isAgain = !claimFile(join(journal, STARTED));
  const revise = revisionOf(record, mask);
  writing(home.runs, () => mkdirSync(home.runs, { recursive: true }));
  for (const name of [ASSERTS, OBSERVATIONS]) {
    const target = join(home.runs, name);
    appendLines(join(journal, name), target, { skip: isAgain ? countOf(record.run, target) : 0, revise });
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
  return listDirectory(runs).filter((name) =>
    new RegExp(`^-${run}(-\\d+)?\\.jsonl?$`).test(name.slice(name.indexOf(`-${run}`))),
  );
}

/** Keeps such files safe from a later `git clean`. */
export function keepStoredFiles(journal: string, runs: string, run: string): void {
  mkdirSync(join(journal, STORED), { recursive: true });
  for (const name of filesOfRun(runs, run)) linkOver(join(runs, name), join(journal, STORED, name));
}

/** Appends the lines of one file to another, in writes that end at line ends. `revise` may drop a line. */
export function appendLines(
  source: string,
  target: string,
  {
    skip = 0,
    revise,
    containing = '',
  }: { skip?: number; revise?: (line: Line) => Line | undefined; containing?: string },
): void {
  const file = new Appender(target);
  let toSkip = skip;
  const revised = (text: string): string | [] => {
    const line = parseObject(text);
    const kept = line && (revise ? revise(line) : line);
    return kept && toSkip-- <= 0 ? `${JSON.stringify(kept)}\n` : [];
  };
  scanPieces(source, (piece) => {
    if (!piece.includes(containing)) return;
    const lines = revise || toSkip > 0 ? piece.split('\n').flatMap(revised).join('') : piece;
    if (lines) file.append(Buffer.from(lines));
  });
  file.close();
}

export function countOf(run: string, path: string): number {
  let count = 0;
  scanPieces(path, (piece) => {
    count += piece.split(`{"run":${JSON.stringify(run)},`).length - 1;
  });
  return count;
}

/** Numbers the attempts of plans that had several, and marks those that a retry replaced. */
function revisionOf({ plans }: RunRecord, mask?: (text: string) => string): ((line: Line) => Line) | undefined {
  const retried = new Map(plans.flatMap((plan) => (plan.attempts.length > 1 ? [[plan.name, plan] as const] : [])));
  if (retried.size === 0 && !mask) return undefined;
  return (line) => {
    const plan = retried.get(line.plan as string);
    if (plan) line.attempt ??= '1';
    if (plan?.attempts[Number(line.attempt) - 1]?.superseded) line.superseded = 'true';
    for (const field of mask ? MASKED_FIELDS : [])
      if (typeof line[field] === 'string') line[field] = mask?.(line[field]);
    return line;
  };
}

/** A link costs nothing, however large the file. Another file system needs a copy. */
function linkOver(source: string, target: string): void {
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
