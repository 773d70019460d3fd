// CR-25: measures the corpus, and binds the floor if nothing stands against it.
import { displayPath } from '../../base/files.ts';
import { listSome, plural } from '../../base/text.ts';
import type { Status } from '../../records/events/status.ts';
import type { Sink } from '../../records/events/types.ts';
import { TRIAL_SUFFIX } from '../../records/trail/run-id.ts';
import type { Figures } from '../alce/counts.ts';
import { bindFloor, describeValues, readFloor, valuesOf } from '../alce/floor.ts';
import { type Corpus, CorpusUnavailable, describeUnresolved } from '../corpus/types.ts';
import { describeModel } from '../judge/core/settings.ts';
import { PROMPT_VERSION } from '../judge/prompt.ts';
import { describeGap, describeMixedModels, judgeCorpus } from '../measuring/judge-corpus.ts';
import { uniformityExaminer } from '../measuring/plain-pairs.ts';
import { describeSummary, observe, type Summary, seriesOfSummary, summaryDocument } from '../measuring/summary.ts';
import { kappaThatFails } from '../review/carried.ts';
import {
  type Coverage,
  describeTruncation,
  FEWEST_JUDGED,
  type FloorRequest,
  isOverAFifth,
  obstacleTo,
} from './binding.ts';

interface Names {
  corpus: string;
  resolve: string;
  verdict: string;
  observations: string;
}

const CR25: Names = {
  corpus: 'CR-25 — corpus carries wiki bodies with citation declarations',
  resolve: 'CR-25 — sampled declarations resolve to sections and cited signals',
  verdict: 'CR-25 — ALCE citation-fidelity floor measured and recorded',
  observations: 'cr25',
};

/** A file's figures are not the floor's, so they stay out of its history. */
const FILE: Names = {
  corpus: 'the corpus file has declarations',
  resolve: "the corpus file's declarations have statements and sources",
  verdict: 'ALCE citation fidelity of the corpus file measured',
  observations: 'corpus',
};

interface Outcome {
  status: Status;
  detail: string;
  bound?: boolean;
}

/** Reports through the sink, and returns the same findings as a document for `--json`. */
export async function measureFloor(
  request: FloorRequest,
  corpus: Corpus | CorpusUnavailable,
  sink: Sink,
  signal: AbortSignal,
): Promise<object> {
  const names = request.file ? FILE : CR25;
  const conclude = ({ status, detail, bound = false }: Outcome, document: object = { complete: false }): object => {
    sink.result(status, names.verdict, detail);
    return { run: sink.run, status, detail, bound, ...document };
  };
  if (corpus instanceof CorpusUnavailable) {
    sink.result('skip', names.corpus, corpus.message);
    return conclude({ status: 'skip', detail: `pending: ${corpus.message}` });
  }
  sink.result('pass', names.corpus, `${corpus.declarations} declarations with >=1 cited signalId`);

  const failedPlan = request.file ? undefined : sink.failedDestructivePlan();
  if (failedPlan) {
    const detail = `pending: the destructive plan ${failedPlan} failed earlier in this run, so the corpus may not be the intended one; no floor is measured from it`;
    return conclude({ status: 'skip', detail });
  }

  const measured = await judgeCorpus(request, corpus, sink, signal, { examiner: uniformityExaminer(FEWEST_JUDGED) });
  if ('unavailable' in measured) return conclude({ status: 'skip', detail: `pending: ${measured.unavailable}` });
  const { tally } = measured;
  const hasFigures =
    measured.isComplete && !measured.judgeFault && tally.totals.judged >= (request.file ? 1 : FEWEST_JUDGED);
  const summary: Summary = {
    request,
    corpus,
    measured,
    figures: hasFigures ? tally.figures() : undefined,
    floor: request.file ? undefined : readFloor(request.measurements.runs),
  };
  observe(sink, names.observations, summary);
  if (hasFigures && !request.file)
    sink.observe(
      'cr25_human_check_frame',
      measured.judgmentsPath,
      'for the 20% human check: warden citations review',
      seriesOfSummary(summary),
    );
  sink.note(describeSummary(summary));
  if (!measured.stopped) reportResolution(sink, names.resolve, summary);
  return conclude(
    weighErrors(summary) ?? (request.file ? decideFile(summary) : decideFloor(request, summary, sink)),
    summaryDocument(summary),
  );
}

function reportResolution(sink: Sink, name: string, { measured: { tally } }: Summary): void {
  const { count, first } = tally.unresolved;
  const named = listSome(first.map(describeUnresolved), 10, count);
  if (isOverAFifth(count, tally.sampled)) sink.result('fail', name, `${count}/${tally.sampled} unresolved: ${named}`);
  else
    sink.result(
      'pass',
      name,
      `${tally.sampled - count}/${tally.sampled} resolved${count > 0 ? `; left out: ${named}` : ''}`,
    );
}

function weighErrors({ measured }: Summary): Outcome | undefined {
  if (measured.judgeFault) return { status: 'fail', detail: `nothing is persisted: ${measured.judgeFault}` };
  const gap = describeGap(measured);
  if (!gap) return undefined;
  if (measured.stopped) return { status: 'fail', detail: gap };
  const { errors, pairs } = measured.answers;
  if (isOverAFifth(errors, pairs))
    return { status: 'fail', detail: `over 20% of the calls failed, and nothing is persisted. ${gap}` };
  return { status: 'skip', detail: `advisory only, floor NOT persisted: judgments are missing. ${gap}` };
}

function describeFigures({ request, measured }: Summary, figures: Figures): string {
  const { judged, citations } = measured.tally.totals;
  return `${describeValues(valuesOf(figures))} over ${plural(judged, 'declaration')} / ${plural(citations, 'citation')}, judge ${describeModel(request.settings.model)}`;
}

function coverageOf({ corpus, measured: { tally } }: Summary): Coverage {
  return {
    total: corpus.declarations,
    sampled: tally.sampled,
    unresolved: tally.unresolved.count,
    truncated: tally.truncated,
  };
}

function decideFile(summary: Summary): Outcome {
  if (!summary.figures) return { status: 'skip', detail: 'no declaration could be judged' };
  const measured = describeFigures(summary, summary.figures);
  const caveat = describeTruncation(summary.request, coverageOf(summary)) ?? describeMixedModels(summary.measured);
  return caveat
    ? { status: 'skip', detail: `advisory only: ${caveat}. Measured ${measured}` }
    : { status: 'pass', detail: measured };
}

function decideFloor(request: FloorRequest, summary: Summary, sink: Sink): Outcome {
  const { figures, floor, measured } = summary;
  const obstacle = obstacleTo(request, summary.corpus, coverageOf(summary)) ?? describeMixedModels(measured);
  if (obstacle || !figures) {
    return {
      status: 'skip',
      detail: `advisory only, floor NOT persisted: ${obstacle}${figures ? `. Measured ${describeFigures(summary, figures)}` : ''}`,
    };
  }
  const now = describeFigures(summary, figures);
  const before =
    floor &&
    `${describeValues(floor.values)} (run ${floor.provenance.run ?? 'unknown'}, judge ${describeModel(floor.provenance.model ?? 'unknown')})`;
  if (floor && !request.rebind) {
    sink.note('The floor is kept as it was; --rebind or WARDEN_CR25_REBIND=1 replaces it.');
    return { status: 'pass', detail: `${now}; the existing floor is kept: ${before}` };
  }

  const kappa = kappaThatFails(request.measurements.runs, measured.id);
  if (kappa) {
    const detail = `floor NOT persisted: the judge fails the human check on the labels in runs/ (kappa ${kappa}); see: warden citations agreement ${measured.id}. Measured ${now}`;
    return { status: 'fail', detail };
  }
  const { tally, answers } = measured;
  const from = request.resumption?.from;
  bindFloor(request.measurements.runs, figures, {
    run: measured.id,
    model: request.settings.model,
    n_decl: String(tally.totals.judged),
    n_cit: String(tally.totals.citations),
    prompt: PROMPT_VERSION,
    fingerprint: request.settings.fingerprint,
    n_unresolved: String(tally.unresolved.count),
    corpus: tally.digest(),
    answered: [...answers.models][0],
    provider: [...answers.providers].sort().join(','),
    adapted: measured.adapted.join(','),
    ...(from && { resumed_from: from, reused: String(answers.reused) }),
  });
  if (sink.run.endsWith(TRIAL_SUFFIX))
    return {
      status: 'pass',
      detail: `${now}; it stands as the floor only until this run ends, since the run keeps no trail`,
    };
  const detail = `${now}; bound as the floor${before ? `, in place of ${before}` : ''}`;
  if (process.env.WARDEN_SEED_DUMP && !summary.corpus.isRestored)
    sink.note(`This floor is of ${summary.corpus.description}, which was not restored from WARDEN_SEED_DUMP.`);
  sink.note(`Bound as the floor, in ${displayPath(request.measurements.runs)}/state.`);
  return { status: 'pass', detail, bound: true };
}
