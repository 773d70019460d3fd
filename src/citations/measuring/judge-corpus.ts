// Runs a measurement for `measure` or `gate`, and records it in runs/.

import { relative } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { EXIT, UserError } from '../../base/errors.ts';
import { displayPath } from '../../base/files.ts';
import { listSome, shellQuote } from '../../base/text.ts';
import type { Sink } from '../../records/events/types.ts';
import { JudgmentWriter } from '../../records/trail/judgments.ts';
import { type Measurement, runMeasurement, type Setup } from '../alce/measurement.ts';
import { originOf } from '../corpus/sandboxed.ts';
import type { Corpus } from '../corpus/types.ts';
import { describeModel } from '../judge/core/settings.ts';
import { recordOfJudge } from '../judge/identity.ts';
import { openJudge } from '../judge/open.ts';
import type { MeasurementRequest } from './request.ts';

export interface RecordedMeasurement extends Measurement {
  id: string;
  judgmentsPath: string;
  resumeCommand: string;
}

/** Probes the judge and measures the corpus, or says why the judge cannot be used. */
export async function judgeCorpus(
  request: MeasurementRequest,
  corpus: Corpus,
  sink: Sink,
  signal: AbortSignal,
  checks: Pick<Setup, 'kept' | 'examiner'>,
): Promise<RecordedMeasurement | { unavailable: string }> {
  const { settings, caps, file, resumption } = request;
  const judge = await openJudge(settings);
  if (signal.aborted) judge.stop(signal.reason);
  signal.addEventListener('abort', () => judge.stop(signal.reason));
  // Making the scratch folder takes a few milliseconds, which the probe's round trip hides.
  const [problem, scratch] = await Promise.all([judge.probe(), setImmediate().then(request.scratch)]);
  // A measurement that is interrupted here has nothing to resume, and must not count as a pending skip.
  if (signal.aborted) throw new UserError(signal.reason, EXIT.failed);
  if (problem) return { unavailable: `the judge ${describeModel(settings.model)} is unavailable: ${problem}` };

  if (resumption) sink.note(resumption.note);
  if (settings.provider && !settings.isOpenRouter)
    sink.note('WARDEN_NLI_PROVIDER has no effect, since only OpenRouter routes by provider.');
  const info = {
    endpoint: settings.endpoint,
    ...recordOfJudge(settings),
    max_declarations: Number.isFinite(caps.declarations) ? caps.declarations : null,
    max_citations: Number.isFinite(caps.citations) ? caps.citations : null,
    corpus: file && relative(request.root, file),
    sandbox: await originOf(corpus),
    unrestored: (request.needsRestore && !corpus.isRestored) || undefined,
    resumed_from: resumption?.from,
  };
  const writer = new JudgmentWriter(request.measurements, sink.run, info, scratch);
  const measurement = await runMeasurement({
    corpus,
    caps,
    judge,
    settings,
    writer,
    earlier: resumption?.verdicts,
    ...checks,
    requiredModel: request.requiredModel,
    onProgress: (text) => sink.progress(text),
  });
  const words = [...request.command, ...(file ? ['--corpus', displayPath(file)] : []), '--resume', writer.id];
  return { ...measurement, id: writer.id, judgmentsPath: writer.path, resumeCommand: words.map(shellQuote).join(' ') };
}

/** Says why a measurement lacks judgments and how to get them, or returns undefined if it is complete. */
export function describeGap({ stopped, answers, failed, resumeCommand }: RecordedMeasurement): string | undefined {
  const resumeWith = `The ${answers.pairs - answers.errors} verdicts so far are kept; continue with: ${resumeCommand}`;
  if (stopped) return `stopped: ${stopped}\n${resumeWith}`;
  if (answers.errors === 0) return undefined;
  const reasons = Array.from(answers.reasons, ([reason, count]) => `${reason} (${count}×)`).join('; ');
  return `${answers.errors}/${answers.pairs} NLI calls failed: ${reasons}\nThey are of ${listSome(failed.first, 5, failed.count)}.\n${resumeWith}`;
}

export function describeMixedModels({ answers: { models }, resumeCommand }: RecordedMeasurement): string | undefined {
  if (models.size < 2) return undefined;
  return `more than one model answered (${listSome([...models], 5)}); name one exact model in WARDEN_NLI_MODEL, or ask the odd ones again with: ${resumeCommand}`;
}
