import { closeSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { displayPath, writing } from '../../base/files.ts';
import { escapeMarkup, shorten } from '../../base/text.ts';
import { type Evidence, maskEvidence } from '../events/evidence.ts';
import { lineOf, placedDetail } from '../events/result.ts';
import { blankPlan, hasPassed, type PlanRecord, type RunRecord } from '../events/run-record.ts';
import type { Reporter, Result } from '../events/types.ts';
import { readEvidence } from '../trail/evidence-file.ts';
import { scanAsserts } from '../trail/records.ts';
import { logPath } from '../trail/run-id.ts';
import { collecting } from './collect.ts';
import { describeEvidence } from './evidence.ts';
import { locationOf } from './place.ts';

interface Suite {
  plan: PlanRecord;
  results: Result[];
}

export class JunitFile {
  private readonly fd: number;

  /** Empties the file at once, so that a path that cannot be written stops the run early, and no old report stands in for this one. */
  constructor(
    private readonly path: string,
    private readonly root: string,
    private readonly mask: (text: string) => string,
  ) {
    this.fd = writing(path, () => {
      mkdirSync(dirname(path), { recursive: true });
      return openSync(path, 'w');
    });
  }

  /** Gives a reporter that writes the file when the current run ends. */
  reporter(): Reporter {
    return collecting(this.mask, (run, plans) =>
      this.write(
        run,
        new Map(plans.map(({ plan, results, evidence }) => [plan.id, withPlansEvidence(results, evidence)])),
      ),
    );
  }

  /** Writes the file for an earlier run, from the trail. */
  writeStored({ runs, logs }: { runs: string; logs: string }, run: RunRecord): void {
    const results = new Map<string, Result[]>();
    scanAsserts(
      runs,
      ({ run: id, plan, name, status, detail, line, superseded }) => {
        if (id === run.run && !superseded)
          results
            .getOrInsert(plan, [])
            .push({ name, status, detail: this.mask(detail), lines: line ? [Number(line)] : [] });
      },
      { containing: run.run },
    );
    for (const [plan, own] of results) {
      const failures = own.filter(({ status }) => status === 'fail');
      for (const one of failures.length > 0 ? readEvidence(logPath(logs, plan, run.run)) : []) {
        const result = failures[one.failure ?? 0];
        if (result && one.kind !== 'source')
          result.evidence = [...(result.evidence ?? []), maskEvidence(one, this.mask)];
      }
    }
    const known = new Set(run.plans.map(({ name }) => name));
    const unlisted = [...results.keys()].flatMap((name): PlanRecord[] =>
      known.has(name) ? [] : [{ ...blankPlan(name), outcome: 'pass' }],
    );
    this.write({ ...run, plans: [...run.plans, ...unlisted] }, results);
  }

  write(run: RunRecord, results: ReadonlyMap<string, Result[]>): void {
    const write = (xml: string): void => writing(this.path, () => writeFileSync(this.fd, xml));
    const suites = suitesOf(run, results);
    write(
      `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites${attributes({ name: `warden run ${run.run}`, ...totals(suites), time: run.ms / 1000 })}>\n`,
    );
    for (const suite of suites) {
      const { plan } = suite;
      const file = plan.file && displayPath(join(this.root, plan.file));
      const cases = withDistinctNames(suite.results);
      write(`  <testsuite${attributes({ name: plan.name, ...totals([suite]), time: plan.ms / 1000 })}>\n`);
      if (plan.flaky) write('    <properties><property name="flaky" value="true"/></properties>\n');
      for (let at = 0; at < cases.length; at += 1000)
        write(
          cases
            .slice(at, at + 1000)
            .map((result) => testCase(plan.name, file, result))
            .join(''),
        );
      write('  </testsuite>\n');
    }
    write('</testsuites>\n');
    closeSync(this.fd);
  }
}

/** Puts the evidence of a whole plan under its first failure. */
function withPlansEvidence(results: readonly Result[], evidence: readonly Evidence[]): Result[] {
  const first = results.find(({ status }) => status === 'fail');
  return results.map((result) =>
    result === first ? { ...result, evidence: [...(result.evidence ?? []), ...evidence] } : result,
  );
}

/** Plans never reached are skips, and a run that failed with no failed assertion still shows a failure. */
function suitesOf(run: RunRecord, results: ReadonlyMap<string, Result[]>): Suite[] {
  const suites = run.plans.map((plan) => {
    const unreached: Result[] =
      plan.outcome === 'not-reached'
        ? [{ status: 'skip', name: '_not_reached', detail: `not reached: ${run.stopped}` }]
        : [];
    return { plan, results: (results.get(plan.name) ?? []).concat(unreached) };
  });
  if (hasPassed(run) || totals(suites).failures > 0) return suites;
  const isForFlakes = run.fail_on_flaky && run.plans.some((plan) => plan.flaky);
  const detail =
    run.stopped ??
    (isForFlakes ? 'flaky plans fail this run (--fail-on-flaky)' : 'skips fail this run (--fail-on-skip)');
  return [...suites, { plan: blankPlan('warden'), results: [{ status: 'fail', name: '_run', detail }] }];
}

/** Tools that read JUnit take two cases of one name for one, and may keep the one that passed. */
function withDistinctNames(results: readonly Result[]): Result[] {
  const taken = new Set(results.map(({ name }) => name));
  const uses = new Map<string, number>();
  return results.map((result) => {
    let use = (uses.get(result.name) ?? 0) + 1;
    while (use > 1 && taken.has(`${result.name} (${use})`)) use++;
    uses.set(result.name, use);
    return use === 1 ? result : { ...result, name: `${result.name} (${use})` };
  });
}

function totals(suites: readonly Suite[]): Record<'tests' | 'failures' | 'errors' | 'skipped', number> {
  const results = suites.flatMap((suite) => suite.results);
  const count = (status: string): number => results.filter((result) => result.status === status).length;
  return { tests: results.length, failures: count('fail'), errors: 0, skipped: count('skip') };
}

function testCase(plan: string, file: string | undefined, result: Result): string {
  const { status, name, detail } = result;
  const open = `    <testcase${attributes({ classname: plan, name, file, line: lineOf(result) })}`;
  if (status === 'pass') return `${open}/>\n`;
  const message = attributes({ message: shorten(placedDetail(result), 1000) });
  if (status === 'skip') return `${open}><skipped${message}/></testcase>\n`;
  return `${open}><failure${message}>${escapeMarkup([locationOf(file, result), detail, ...(result.evidence ?? []).map(describeEvidence)].filter(Boolean).join('\n'))}</failure></testcase>\n`;
}

function attributes(values: Record<string, string | number | undefined>): string {
  return Object.entries(values)
    .map(([name, value]) => (value === undefined ? '' : ` ${name}="${escapeMarkup(String(value))}"`))
    .join('');
}
