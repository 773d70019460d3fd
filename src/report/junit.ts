import { closeSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { displayPath, writing } from '../base/files.ts';
import { escapeMarkup, shorten } from '../base/text.ts';
import type { Reporter, Result, RunReport } from '../events/types.ts';
import { collecting, type PlanRecords } from './collect.ts';
import { locationOf } from './place.ts';

type Suite = Omit<PlanRecords, 'observations'>;

/** Empties the file at once, so that a path that cannot be written stops the run early and no old report stands in for this one. */
export function junitReporter(path: string): Reporter {
  const fd = writing(path, () => {
    mkdirSync(dirname(path), { recursive: true });
    return openSync(path, 'w');
  });
  const write = (xml: string): void => writing(path, () => writeFileSync(fd, xml));
  return collecting((run, plans) => {
    const suites = withRunOutcome(run, plans);
    write(
      `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites${attributes({ name: `warden run ${run.id}`, ...totals(suites), time: run.ms / 1000 })}>\n`,
    );
    for (const suite of suites) {
      write(`  <testsuite${attributes({ name: suite.plan.id, ...totals([suite]), time: suite.plan.ms / 1000 })}>\n`);
      for (let at = 0; at < suite.results.length; at += 1000)
        write(
          suite.results
            .slice(at, at + 1000)
            .map((result) => testCase(suite, result))
            .join(''),
        );
      write('  </testsuite>\n');
    }
    write('</testsuites>\n');
    closeSync(fd);
  });
}

/** Plans never reached are skips, and a run that failed with no failed assertion still shows a failure. */
function withRunOutcome(run: RunReport, plans: Suite[]): Suite[] {
  for (const { plan, results } of plans) {
    if (plan.stage === 'waiting')
      results.push({ status: 'skip', name: '_not_reached', detail: `not reached: ${run.stopped}` });
  }
  if (run.passed || run.counts.fail > 0) return plans;
  const plan = { id: 'warden', log: '', counts: run.counts, stage: 'finished' as const, ms: 0 };
  return [
    ...plans,
    {
      plan,
      results: [{ status: 'fail', name: '_run', detail: run.stopped ?? 'skips fail this run (--fail-on-skip)' }],
    },
  ];
}

function totals(suites: readonly Suite[]): Record<string, number> {
  const results = suites.flatMap((suite) => suite.results);
  const count = (status: string): number => results.filter((result) => result.status === status).length;
  return { tests: results.length, failures: count('fail'), errors: 0, skipped: count('skip') };
}

function testCase({ plan }: Suite, result: Result): string {
  const { status, name, detail, lines } = result;
  const open = `    <testcase${attributes({ classname: plan.id, name, file: plan.path && displayPath(plan.path), line: lines?.[0] })}`;
  if (status === 'pass') return `${open}/>\n`;
  const message = attributes({ message: shorten(detail, 1000) });
  if (status === 'skip') return `${open}><skipped${message}/></testcase>\n`;
  return `${open}><failure${message}>${escapeMarkup([locationOf(plan, result, displayPath), detail].filter(Boolean).join('\n'))}</failure></testcase>\n`;
}

function attributes(values: Record<string, string | number | undefined>): string {
  return Object.entries(values)
    .map(([name, value]) => (value === undefined ? '' : ` ${name}="${escapeMarkup(String(value))}"`))
    .join('');
}
