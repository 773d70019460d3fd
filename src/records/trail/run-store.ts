// Reads and writes the record of a run.
import { readFileSync } from 'node:fs';
import { displayPath, ifPresent, replaceText, writing } from '../../base/files.ts';
import { unescapeMarkdown } from '../../base/text.ts';
import {
  blankPlan,
  blankRecord,
  hasPassed,
  type PlanRecord,
  RUN_RECORD,
  type RunRecord,
} from '../events/run-record.ts';
import { recordPath, summaryPath } from './run-id.ts';
import { parseObject } from './scan.ts';
import { formatSummary } from './summary.ts';

const FORMAT = 2;

export function formatRecord(record: RunRecord): string {
  const { plans, shard, ...rest } = record;
  // Writing one plan to a line keeps a large run's file short, and its diff readable.
  const head = JSON.stringify({ format: FORMAT, ok: hasPassed(record), ...rest }, null, 2).slice(0, -2);
  return `${head},\n  "shard": ${JSON.stringify(shard)},\n  "plans": [${plans.map((plan) => `\n    ${JSON.stringify(plan)}`).join(',')}\n  ]\n}\n`;
}

export function parseRecord(text: string): RunRecord | undefined {
  return RUN_RECORD.safeParse(parseObject(text.replace(/^\ufeff/, ''))).data;
}

/** Writes the record, and the summary that is made from it. */
export function writeRun(runs: string, record: RunRecord): void {
  const files = [
    [recordPath(runs, record.run), formatRecord(record)],
    [summaryPath(runs, record.run), formatSummary(record)],
  ] as const;
  for (const [path, text] of files) writing(path, () => replaceText(path, text));
}

/** A damaged record reads as a stopped run, so that it never counts as passed. A run with no file gives undefined. */
export function readRun(runs: string, run: string): RunRecord | undefined {
  const path = recordPath(runs, run);
  const text = ifPresent(() => readFileSync(path, 'utf8'));
  if (text !== undefined)
    return parseRecord(text) ?? { ...blankRecord(run), stopped: `${displayPath(path)} is damaged` };
  const summary = ifPresent(() => readFileSync(summaryPath(runs, run), 'utf8'));
  return summary === undefined ? undefined : fromSummary(run, summary);
}

/** The bash warden and 0.2.0 kept a run's facts only in its summary. */
function fromSummary(run: string, whole: string): RunRecord {
  const [text = ''] = whole.replaceAll('\r\n', '\n').split('\n## Notes\n');
  const stopped = whole === '' ? 'it was killed as it started' : /^Stopped: (.*)/m.exec(text)?.[1];
  return {
    ...blankRecord(run),
    command: /^Command: (.*)/m.exec(text)?.[1],
    stopped: stopped ? unescapeMarkdown(stopped) : null,
    plans: Array.from(text.matchAll(/^- (PASS|FAIL|SKIP) (.*) \((.*)\)$/gm), ([, word = '', name = '', facts = '']) => {
      const count = (what: string): number => Number(new RegExp(`(\\d+) ${what}`).exec(facts)?.[1] ?? 0);
      const counts = { passed: count('passed'), failed: count('failed'), skipped: count('skipped') };
      return { ...blankPlan(unescapeMarkdown(name)), ...counts, outcome: outcomeInSummary(word, facts) };
    }),
  };
}

function outcomeInSummary(word: string, facts: string): PlanRecord['outcome'] {
  if (word !== 'SKIP') return word === 'PASS' ? 'pass' : 'fail';
  if (facts === 'not reached') return 'not-reached';
  return facts.startsWith('withheld') ? 'withheld' : 'skip';
}
