import { NO_CAPS } from '../../citations/alce/caps.ts';
import { comparableFloor, requireComparable, gate as runGate } from '../../citations/floor/gate.ts';
import { readJudgeSettings } from '../../judge/settings.ts';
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
  const floor = comparableFloor(context.home.runs, readJudgeSettings(process.env));
  const words = [
    'gate',
    ...(margin === undefined ? [] : ['--margin', String(margin)]),
    ...(allowSmaller ? ['--allow-smaller'] : []),
  ];
  // An alias can come to mean another model between the floor and the gate.
  const task = { ...readTask(context, 'cr24', flags, words, floor.provenance.answered), caps: NO_CAPS, margin, floor };
  return withCorpus(context, task.file, (corpus) => {
    requireComparable(task, corpus, allowSmaller);
    return reporting(context, { command: 'citations gate', json, interruptible: true }, (sink, signal) =>
      runGate(task, corpus, sink, signal),
    );
  });
}
