import { NO_CAPS } from '../../citations/alce/caps.ts';
import { comparableFloor, requireComparable, gate as runGate } from '../../citations/gate/gate.ts';
import { readJudgeSettings } from '../../judge/settings.ts';
import { openContext } from '../context.ts';
import { withCorpus } from '../corpus.ts';
import { type MeasurementFlags, readMeasurementRequest } from '../measurement-request.ts';
import { reporting } from '../reporting.ts';

interface GateFlags extends MeasurementFlags {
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
  const request = {
    ...readMeasurementRequest(context, 'cr24', flags, words, floor.provenance.answered),
    caps: NO_CAPS,
    margin,
    floor,
  };
  return withCorpus(context, request.file, (corpus) => {
    requireComparable(request, corpus, allowSmaller);
    return reporting(context, { command: 'citations gate', json, interruptible: true }, (sink, signal) =>
      runGate(request, corpus, sink, signal),
    );
  });
}
