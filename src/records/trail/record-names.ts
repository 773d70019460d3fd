// Tells warden's own files in `runs/` from those that plans keep there.
import { ASSERTS, OBSERVATIONS } from './records.ts';

const RUN_SUMMARY = /^\d{8}T\d{6}(-s\d+of\d+|-whole[\w-]*)?\.(md|json)$/;
const MEASUREMENT = /^(cr2[45]-alce-(judgments|measurement)|judge-judgments|scores-\w*-[\da-f]{8})-[^/]+\.jsonl?$/;
const LABELS = /^cr25-alce-labels-[^/]+\.jsonl$/;

export const STATE = 'state';

export function isRecord(name: string): boolean {
  return isAppendedTo(name) || RUN_SUMMARY.test(name) || MEASUREMENT.test(name);
}

/** Whether several runs add their lines to this file. */
export function isAppendedTo(name: string): boolean {
  return [STATE, ASSERTS, OBSERVATIONS].includes(name) || LABELS.test(name);
}

/** Whether a command has written this file for a run, as it does with the run's judgments. */
export function isFileOfRun(name: string, run: string): boolean {
  const at = name.lastIndexOf(`-${run}`);
  return at >= 0 && /^(-\d+)?\.jsonl?$/.test(name.slice(at + 1 + run.length));
}

/** The id of the run that a file's name holds, if it holds one. */
export function runNamedIn(name: string): string | undefined {
  return /\d{8}T\d{6}(-s\d+of\d+)?/.exec(name)?.[0];
}
