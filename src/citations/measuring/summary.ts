// A measurement as observations, as text for a person, and as a document for programs.

import { relative } from 'node:path';
import type { Examples } from '../../base/examples.ts';
import { displayPath } from '../../base/files.ts';
import { describeInterval, fourDecimals, rounded, roundedInterval } from '../../base/stats/format.ts';
import { alignColumns, listSome, plural } from '../../base/text.ts';
import type { Sink } from '../../records/events/types.ts';
import { describeCap, NO_CAPS, seriesOf } from '../alce/caps.ts';
import type { Counts } from '../alce/counts.ts';
import { FIGURES, type Figure, type Figures } from '../alce/counts.ts';
import { type Floor, figureObservation } from '../alce/floor.ts';
import { type Corpus, describeUnresolved, placeOf } from '../corpus/types.ts';
import { describeModel, LEXICAL } from '../judge/core/settings.ts';
import { PROMPT_VERSION } from '../judge/prompt.ts';
import type { RecordedMeasurement } from './judge-corpus.ts';
import type { MeasurementRequest } from './request.ts';

const SHOWN = 5;

export interface Summary {
  request: MeasurementRequest;
  corpus: Corpus;
  measured: RecordedMeasurement;
  /** The figures are absent unless the measurement is complete, so that none is inexact. */
  figures?: Figures;
  /** What the figures were computed from, where that is not simply every judged section. */
  totals?: Counts;
  /** The floor as it was before this measurement. */
  floor?: Floor;
}

/** Records the measurement as observations whose names start with `prefix`, such as `cr25`. */
export function observe(sink: Sink, prefix: string, summary: Summary): void {
  const { request, corpus, measured, figures, totals = measured.tally.totals } = summary;
  const { tally, answers, usage } = measured;
  const { judged } = tally.totals;
  const unresolved = tally.unresolved.count;
  const model = describeModel(request.settings.model);
  const record = (name: string, value: string, note: string): void =>
    sink.observe(name, value, note, seriesOfSummary(summary));
  if (!measured.stopped) {
    record(
      `${prefix}_sampled_declarations`,
      String(tally.sampled),
      `of ${corpus.declarations} in corpus (cap ${describeCap(request.caps.declarations)}); ${unresolved} unresolved (anchor/sources), ${judged} judged, ` +
        `${tally.truncated} citation-truncated at ${describeCap(request.caps.citations)}; ${plural(tally.dangling, 'dangling signal')}`,
    );
  }
  const kept = answers.kept > 0 ? `; ${answers.kept} kept from the floor` : '';
  const resumed = request.resumption?.from ? `; ${answers.reused} reused from ${request.resumption.from}` : '';
  record(
    `${prefix}_nli_calls`,
    String(answers.pairs),
    `${answers.errors} errors; model ${model}, prompt ${PROMPT_VERSION}; ${usage.retries} retries${resumed}${kept}`,
  );
  const tokens = usage.promptTokens + usage.completionTokens;
  if (tokens > 0)
    record(
      `${prefix}_nli_tokens`,
      String(tokens),
      `${usage.promptTokens} prompt, ${usage.completionTokens} completion; the probe and retries included`,
    );
  if (usage.cost !== undefined)
    record(`${prefix}_nli_cost`, usage.cost.toFixed(6), 'as the server reports it; US dollars on OpenRouter');
  if (!figures) return;
  for (const figure of FIGURES) {
    const note = `${basisOf(figure, totals)}; ${describeInterval(figures[figure])}; judge ${model}`;
    record(figureObservation(prefix, figure), fourDecimals(figures[figure].value), note);
  }
}

/** A measurement is a smoke run only if the caps cut something. The gate's candidates are all one series. */
export function seriesOfSummary({ request, corpus, measured }: Summary): string {
  const { caps, settings, file, root, measurements } = request;
  const isCut = corpus.declarations > caps.declarations || measured.tally.truncated > 0;
  return seriesOf(
    isCut ? caps : NO_CAPS,
    settings.model,
    measurements.criterion === 'cr25' ? file && relative(root, file) : undefined,
  );
}

function basisOf(figure: Figure, totals: Counts): string {
  return {
    recall: `${totals.supported}/${totals.judged} sections supported by their full citation set`,
    precision: `${totals.irrelevant}/${totals.citations} citations irrelevant (ALCE rule)`,
    strict_precision: `${totals.earned}/${totals.citations + totals.unjudged} citations relevant on a supported section`,
  }[figure];
}

export function describeSummary({ request, measured, figures, floor }: Summary): string {
  const { tally, answers, usage } = measured;
  const answered = [...answers.models].filter((model) => model !== request.settings.model);
  const facts = [
    plural(answers.pairs, 'distinct pair'),
    answers.reused > 0 && `${answers.reused} reused`,
    answers.kept > 0 && `${answers.kept} kept from the floor`,
    measured.adapted.length > 0 && `adapted ${measured.adapted.join(' and ')}`,
    usage.promptTokens > 0 && `${usage.promptTokens + usage.completionTokens} tokens`,
    usage.cost !== undefined && `$${usage.cost.toFixed(4)}`,
    answered.length > 0 && `answered by ${listSome(answered, SHOWN)}`,
    answers.providers.size > 0 && `through ${listSome([...answers.providers], SHOWN)}`,
  ];
  const row = (figure: Figure, { [figure]: estimate }: Figures): string[] => [
    figure.replace('_', ' '),
    fourDecimals(estimate.value),
    describeInterval(estimate),
    floor ? `floor ${floor.values[figure] ?? 'none'}` : '',
  ];
  const list = <T>(title: string, examples: Examples<T>, describe: (example: T) => string): string | false =>
    examples.count > 0 &&
    [
      `${title} (${examples.count}${examples.count > SHOWN ? `, the first ${SHOWN}` : ''}):`,
      ...examples.first.slice(0, SHOWN).map(describe),
    ].join('\n  ');
  return [
    `Judge ${describeModel(request.settings.model)}: ${facts.filter(Boolean).join(', ')}`,
    ...(figures ? alignColumns(FIGURES.map((figure) => row(figure, figures))) : []),
    figures &&
      floor &&
      `The floor is from run ${floor.provenance.run ?? 'unknown'}, judge ${describeModel(floor.provenance.model ?? 'unknown')}.`,
    list('Unsupported sections', tally.unsupported, placeOf),
    list('Idle citations', tally.idle, (idle) => `${placeOf(idle)} [${idle.signal ?? idle.index + 1}]`),
    list('Unresolved declarations', tally.unresolved, describeUnresolved),
    tally.dangling > 0 &&
      `Left out: ${plural(tally.dangling, 'dangling signal')}; \`warden citations check\` names them.`,
    `Judgments: ${displayPath(measured.judgmentsPath)}`,
  ]
    .filter(Boolean)
    .join('\n');
}

export function summaryDocument({ request, corpus, measured, figures, floor }: Summary): Record<string, unknown> {
  const { tally, answers, usage } = measured;
  const { judged, supported, citations, irrelevant, earned } = tally.totals;
  const byFigure = (value: (figure: Figure) => unknown): Record<string, unknown> =>
    Object.fromEntries(FIGURES.map((figure) => [figure, value(figure)]));
  return {
    complete: measured.isComplete,
    ...byFigure((figure) => rounded(figures?.[figure].value)),
    intervals: byFigure((figure) => (figures ? roundedInterval(figures[figure]) : null)),
    model: request.settings.model,
    baseline: request.settings.model === LEXICAL,
    prompt: PROMPT_VERSION,
    answered_models: [...answers.models],
    providers: [...answers.providers],
    adapted: measured.adapted,
    declarations: {
      total: corpus.declarations,
      sampled: tally.sampled,
      judged,
      supported,
      unresolved: tally.unresolved.count,
      truncated: tally.truncated,
    },
    citations: { total: citations, irrelevant, earned, dangling: tally.dangling },
    calls: {
      distinct: answers.pairs,
      errors: answers.errors,
      reused: answers.reused,
      kept: answers.kept,
      retries: usage.retries,
    },
    usage: { prompt_tokens: usage.promptTokens, completion_tokens: usage.completionTokens, cost: usage.cost ?? null },
    unsupported: tally.unsupported.first,
    idle: tally.idle.first,
    unresolved: tally.unresolved.first,
    floor: floor
      ? { ...byFigure((figure) => rounded(Number(floor.values[figure]))), provenance: floor.provenance }
      : null,
    judgments: displayPath(measured.judgmentsPath),
    resumed_from: request.resumption?.from ?? null,
    resume: measured.isComplete ? null : measured.resumeCommand,
  };
}
