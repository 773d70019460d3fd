import { EXIT } from '../../base/errors.ts';
import { colorsFor } from '../../base/terminal.ts';
import { Damage } from '../../records/history/damage.ts';
import { findTraces } from '../../records/history/trace.ts';
import { formatTrace } from '../../records/report/trace.ts';
import { openContext } from '../common/context.ts';
import type { GlobalOptions } from '../common/define.ts';
import { print, printJson, warn } from '../common/output.ts';

interface HistoryFlags extends GlobalOptions {
  plan?: string;
  limit: number;
  json?: boolean;
}

export function history(flags: HistoryFlags, name: string): number {
  const { home, masker } = openContext(flags, 'optional');
  const damage = new Damage();
  try {
    const traces = findTraces(
      home.runs,
      { name, plan: flags.plan, limit: flags.limit, mask: (text) => masker.mask(text) },
      damage.add,
    );
    if (flags.json) printJson(traces);
    else print(traces.map((trace) => formatTrace(trace, colorsFor(process.stdout))).join('\n\n'));
  } finally {
    const damaged = damage.describe();
    if (damaged) warn(damaged);
  }
  return EXIT.passed;
}
