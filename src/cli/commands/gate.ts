import { NO_CAPS } from '../../citations/alce/caps.ts';
import { comparableFloor, requireComparable, gate as runGate } from '../../citations/floor/gate.ts';
import { openContext } from '../context.ts';
import { withCorpus } from '../corpus.ts';
import { reporting } from '../reporting.ts';
import { readTask, type TaskFlags } from '../task.ts';

interface GateFlags extends TaskFlags {
  margin?: number;
  allowSmaller?: boolean;
}

export function gate(flags: GateFlags): Promise<number> {
  const { margin, allowSmaller = false, json } = flags;
  const context = openContext(flags, 'required');
  const common = readTask(context, 'cr24', flags, [
    'gate',
    ...(margin === undefined ? [] : ['--margin', String(margin)]),
    ...(allowSmaller ? ['--allow-smaller'] : []),
  ]);
  const task = { ...common, caps: NO_CAPS, margin, floor: comparableFloor(context.home.runs, common.settings) };
  return withCorpus(context, task.file, (corpus) => {
    requireComparable(task, corpus, allowSmaller);
    return reporting(context, { command: 'citations gate', json, interruptible: true }, (sink, signal) =>
      runGate(task, corpus, sink, signal),
    );
  });
}
