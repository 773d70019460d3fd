import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { EXIT } from '../../base/errors.ts';
import { writing } from '../../base/files.ts';
import { colorsFor } from '../../base/terminal.ts';
import { FIGURES } from '../../citations/alce/counts.ts';
import { figureObservation, readFloor } from '../../citations/alce/floor.ts';
import { discoverPlans } from '../../project/plans/discover.ts';
import { readPlan } from '../../project/plans/plan.ts';
import { extractScript } from '../../project/plans/script.ts';
import { maskEvidence } from '../../records/events/evidence.ts';
import { blankRecord } from '../../records/events/run-record.ts';
import { compareRun } from '../../records/history/compare.ts';
import { formatDurations } from '../../records/history/durations.ts';
import { comparisonDocument, formatComparison } from '../../records/report/comparison.ts';
import type { Bound } from '../../records/report/html/chart.ts';
import { formatPage } from '../../records/report/html/page.ts';
import { JunitFile } from '../../records/report/junit.ts';
import { logEnd } from '../../records/report/log.ts';
import { readEvidence, type StoredEvidence } from '../../records/trail/evidence-file.ts';
import { logPath } from '../../records/trail/run-id.ts';
import { StateFile } from '../../records/trail/state.ts';
import { openContext } from '../common/context.ts';
import type { GlobalOptions } from '../common/define.ts';
import { mask, print, printJson, warn } from '../common/output.ts';

interface ReportFlags extends GlobalOptions {
  json?: boolean;
  html?: string;
  junit?: string;
  durations?: string;
}

const LOG_LINES = 80;

export function report(flags: ReportFlags, run: string | undefined): number {
  const { home } = openContext(flags, 'optional');
  // The bash warden masked nothing, and a report travels further than the trail.
  const comparison = compareRun(home.runs, run, {
    withTrends: flags.html !== undefined,
    mask,
  });
  const damaged = comparison.damage.describe();
  if (damaged) warn(damaged);
  const hasFile = [flags.html, flags.junit, flags.durations].some((path) => path !== undefined);
  if (flags.json) printJson(comparisonDocument(comparison));
  else if (!hasFile) print(formatComparison(comparison, colorsFor(process.stdout)));

  const wrote = (what: string, path: string): void =>
    (flags.json ? warn : print)(`Wrote the ${what} of run ${comparison.run} to ${path}`);
  const write = (what: string, path: string, text: string): void => {
    writing(path, () => {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text);
    });
    wrote(what, path);
  };
  if (flags.html !== undefined) {
    const logOf = (plan: string): string[] => logEnd(logPath(home.logs, plan, comparison.run), LOG_LINES, mask);
    const evidenceOf = (plan: string): StoredEvidence[] =>
      readEvidence(logPath(home.logs, plan, comparison.run)).map((one) => ({ ...one, ...maskEvidence(one, mask) }));
    const discovered = discoverPlans(home.plans);
    const titleOf = (file: string): string | undefined => {
      const plan = discovered.find(({ path }) => path === resolve(home.root, file));
      return plan && mask(extractScript(readPlan(plan).body).headings[0]?.title ?? '');
    };
    write('report', flags.html, formatPage(comparison, { logOf, titleOf, evidenceOf, boundOf: boundsIn(home.runs) }));
  }
  if (flags.junit !== undefined) {
    new JunitFile(flags.junit, home.root, mask).writeStored(home, comparison.record ?? blankRecord(comparison.run));
    wrote('JUnit report', flags.junit);
  }
  if (flags.durations !== undefined) write('durations', flags.durations, formatDurations(home.runs, comparison.run));
  return EXIT.passed;
}

/** An observation's bound is the state key `NAME_floor` or `NAME_ceiling`. The citation figures have keys of their own. */
function boundsIn(runs: string): (observation: string) => Bound | undefined {
  const state = new StateFile(runs);
  const floor = readFloor(runs);
  const citations = new Map(
    FIGURES.flatMap((figure) =>
      ['cr25', 'cr24'].map((prefix) => [figureObservation(prefix, figure), floor?.values[figure]]),
    ),
  );
  return (observation) => {
    const low = citations.get(observation) ?? state.getText(`${observation}_floor`);
    const high = state.getText(`${observation}_ceiling`);
    return low ? { kind: 'floor', value: low } : high ? { kind: 'ceiling', value: high } : undefined;
  };
}
