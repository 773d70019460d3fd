import { relative } from 'node:path';
import { NO_CAPS } from '../../citations/alce/caps.ts';
import { fromEarlierAttempt } from '../../citations/alce/resume.ts';
import { asSandboxed } from '../../citations/corpus/sandboxed.ts';
import { comparableFloor } from '../../citations/gate/baseline.ts';
import type { WithFloorCorpus } from '../../citations/gate/control.ts';
import { requireComparable, gate as runGate } from '../../citations/gate/gate.ts';
import { LEXICAL } from '../../citations/judge/core/settings.ts';
import { identifyJudge } from '../../citations/judge/open.ts';
import { Measurements } from '../../records/trail/judgments.ts';
import { openContext } from '../common/context.ts';
import { reporting } from '../common/reporting.ts';
import { withCorpus } from '../measuring/corpus.ts';
import { type MeasurementFlags, readMeasurementRequest } from '../measuring/measurement-request.ts';

interface GateFlags extends MeasurementFlags {
  margin?: number;
  allowSmaller?: boolean;
  fresh?: boolean;
}

export async function gate(flags: GateFlags): Promise<number> {
  const { margin, allowSmaller = false, fresh = false, json } = flags;
  const context = openContext(flags, 'required');
  const settings = await identifyJudge(process.env);
  const floor = comparableFloor(context.home.runs, settings);
  const words = [
    'gate',
    ...(margin === undefined ? [] : ['--margin', String(margin)]),
    ...(allowSmaller ? ['--allow-smaller'] : []),
    ...(fresh ? ['--fresh'] : []),
  ];
  // An alias can come to mean another model between the floor and the gate.
  const common = readMeasurementRequest(context, settings, 'cr24', flags, words, floor.provenance.answered);
  const bound = floor.provenance.run ?? '';
  const sandboxed = asSandboxed(bound, new Measurements(context.home.runs, 'cr25').info(bound));
  // A local judge cannot drift, since its fingerprint is the floor's.
  const mayDrift = !settings.local && settings.model !== LEXICAL;
  const fromSandbox: WithFloorCorpus = (work) => withCorpus(context, { sandboxed }, work);
  // Where the user's own database is out of reach, the control does without it, and the gate says so.
  const fromDatabase: WithFloorCorpus = (work) => withCorpus(context, {}, work).catch(() => {});
  const file = common.file && relative(common.root, common.file);
  const retried =
    context.plan && !fresh
      ? fromEarlierAttempt(common.measurements, common.settings, context.plan.run, file)
      : undefined;
  const request = {
    ...common,
    resumption: retried ?? common.resumption,
    caps: NO_CAPS,
    margin,
    fresh,
    allowSmaller,
    floor,
    withFloorCorpus: sandboxed && mayDrift ? fromSandbox : common.file ? fromDatabase : undefined,
  };
  return withCorpus(context, request, (corpus) => {
    requireComparable(request, corpus);
    return reporting(context, { command: 'citations gate', json, interruptible: true }, (sink, signal) =>
      runGate(request, corpus, sink, signal),
    );
  });
}
