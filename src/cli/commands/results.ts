import { UserError } from '../../base/errors.ts';
import type { Reader } from '../../records/results/case.ts';
import { type Runner, recordReports } from '../../records/results/record.ts';
import { openContext } from '../common/context.ts';
import type { GlobalOptions } from '../common/define.ts';
import { reporting } from '../common/reporting.ts';

export async function results(flags: GlobalOptions & Runner, format: string, files: string[]): Promise<number> {
  const Format = await readerOf(format);
  const context = openContext(flags, 'optional');
  return reporting(context, { command: 'results' }, async (sink) => {
    const { pass, fail, skip } = await recordReports(
      files,
      () => new Format(),
      [process.cwd(), context.home.root],
      sink,
      flags,
    );
    // src/runner/shell/lib/results.sh reads these counts. They are not masked, since a secret may be a number.
    if (context.plan) process.stdout.write(`${pass} ${fail} ${skip}\n`);
  });
}

async function readerOf(format: string): Promise<new () => Reader> {
  if (format === 'junit') return (await import('../../records/results/junit.ts')).JunitReader;
  if (format === 'tap') return (await import('../../records/results/tap.ts')).TapReader;
  throw new UserError(`the format must be junit or tap, not '${format}'`);
}
