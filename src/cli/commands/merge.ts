import { EXIT } from '../../base/errors.ts';
import { colorsFor } from '../../base/terminal.ts';
import { plural } from '../../base/text.ts';
import { readCheckout } from '../../project/home/revision.ts';
import { hasPassed } from '../../records/events/run-record.ts';
import { mergeShards } from '../../records/history/merge.ts';
import { addToStepSummary } from '../../records/report/github.ts';
import { JunitFile } from '../../records/report/junit.ts';
import { redPlansOf } from '../../records/report/red-plans.ts';
import { formatVerdict } from '../../records/report/verdict.ts';
import { type AssertRecord, scanAsserts } from '../../records/trail/records.ts';
import { summaryPath } from '../../records/trail/run-id.ts';
import { formatSummary } from '../../records/trail/summary.ts';
import { openContext } from '../common/context.ts';
import type { GlobalOptions } from '../common/define.ts';
import { mask, print } from '../common/output.ts';

export async function merge(flags: GlobalOptions & { junit?: string }, folders: string[]): Promise<number> {
  const { home, plan } = openContext(flags, 'optional');
  const junit = flags.junit === undefined ? undefined : new JunitFile(flags.junit, home.root, mask);
  const { record, isNew } = mergeShards(home, folders);
  junit?.writeStored(home, record);
  if (process.env.GITHUB_ACTIONS === 'true' && !plan) addToStepSummary(formatSummary(record));
  const shards = plural(record.merged?.length ?? 0, 'shard');
  print(isNew ? `Merged ${shards}.` : `Nothing was added: this home has merged these ${shards} already.`);
  const commit = (await readCheckout(home))?.revision.commit;
  if (commit && record.commit && commit !== record.commit)
    print(`The shards ran on commit ${record.commit.slice(0, 7)}, and this checkout is at ${commit.slice(0, 7)}.`);
  const redPlans = redPlansOf(failuresOf(home.runs, record.run));
  print(formatVerdict(record, redPlans, summaryPath(home.runs, record.run), colorsFor(process.stdout)));
  return hasPassed(record) ? EXIT.passed : EXIT.failed;
}

function failuresOf(runs: string, run: string): AssertRecord[] {
  const failures: AssertRecord[] = [];
  const keep = (one: AssertRecord): void => {
    if (one.run === run && one.status === 'fail' && !one.superseded) failures.push(one);
  };
  scanAsserts(runs, keep, { containing: run });
  return failures;
}
