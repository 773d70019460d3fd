// CR-24: measures a candidate corpus, and reports whether it holds the floor.

import { UserError } from '../../base/errors.ts';
import { fourDecimals, rounded } from '../../base/stats/format.ts';
import { listSome, plural } from '../../base/text.ts';
import type { Sink } from '../../records/events/types.ts';
import { FIGURES, type Figure } from '../alce/counts.ts';
import { BASH_HEADINGS, type Floor } from '../alce/floor.ts';
import { type Corpus, placeOf } from '../corpus/types.ts';
import { describeModel } from '../judge/core/settings.ts';
import { describeGap, describeMixedModels, judgeCorpus } from '../measuring/judge-corpus.ts';
import type { MeasurementRequest } from '../measuring/request.ts';
import { describeSummary, observe, summaryDocument } from '../measuring/summary.ts';
import { type Assessment, assess } from './assessment.ts';
import { type Baseline, readBaseline } from './baseline.ts';
import { withFloorsBlankLines } from './blank-lines.ts';
import { describeChanges } from './changes.ts';
import { Control, FEWEST_FOR_DRIFT, type WithFloorCorpus } from './control.ts';
import { readSections } from './sections.ts';

const MEASURED = 'CR-24 — the candidate is measured in full';
const NAMED = 10;

export interface GateRequest extends MeasurementRequest {
  floor: Floor;
  margin?: number;
  /** Ask every pair again, even where the floor has its verdict. */
  fresh: boolean;
  allowSmaller: boolean;
  withFloorCorpus?: WithFloorCorpus;
}

export function requireComparable(request: GateRequest, corpus: Corpus): void {
  const { margin } = request;
  const shortfall = describeShortfall(request, corpus.declarations, 'section');
  if (shortfall) throw new UserError(shortfall);
  if (margin !== undefined && corpus.wikis < 2)
    throw new UserError('--margin compares wikis, so it needs at least two, and the candidate has one');
}

function describeShortfall({ floor, allowSmaller }: GateRequest, size: number, noun: string): string | undefined {
  const sections = Number(floor.provenance.n_decl);
  return size * 2 < sections && !allowSmaller
    ? `the candidate has ${plural(size, noun)}, under half the floor's ${sections}; if that is meant, add --allow-smaller`
    : undefined;
}

/** Reports through the sink, and returns the same findings as a document for `--json`. */
export async function gate(request: GateRequest, corpus: Corpus, sink: Sink, signal: AbortSignal): Promise<object> {
  const { floor, margin, fresh, measurements } = request;
  const fail = (detail: string, document: object = { complete: false }): object => {
    sink.result('fail', MEASURED, detail);
    return { run: sink.run, passed: false, detail, sections: null, ...document };
  };
  const baseline = readBaseline(measurements.runs, floor);
  // A local model has no flips to count, and its fingerprint has shown that it is the floor's.
  const mostPairs = request.settings.local && FEWEST_FOR_DRIFT;
  const control = new Control(baseline.verdicts, fresh, request.withFloorCorpus, mostPairs);
  const kept = fresh ? undefined : baseline.verdicts;
  const candidate = withFloorsBlankLines(corpus, baseline.sections);
  const measured = await judgeCorpus(request, candidate, sink, signal, { kept, examiner: control });
  if ('unavailable' in measured) return fail(measured.unavailable);

  const problem =
    describeGap(measured) ??
    describeMixedModels(measured) ??
    measured.judgeFault ??
    (measured.tally.totals.judged === 0 ? 'none of its sections could be judged' : undefined);
  const digest = measured.tally.digest();
  // A retry that saw more flips would excuse what the first attempt did not.
  const { pairs, flips } = request.resumption?.controls?.find(({ corpus }) => corpus === digest) ?? control;
  const assessment = problem
    ? undefined
    : assess(baseline, readSections(measurements, measured.id), digest, { control: { pairs, flips }, margin, fresh });
  const summary = {
    request,
    corpus,
    measured,
    floor,
    figures: assessment?.counts.figures(),
    totals: assessment?.counts.totals,
  };
  const unchecked = listUnchecked(baseline, control, measured.answers.kept < measured.answers.pairs);
  if (assessment?.changes) sink.note(describeChanges(assessment.changes));
  observe(sink, 'cr24', summary);
  sink.note(describeSummary(summary));
  const document = {
    control: {
      pairs,
      flips,
      floor_pairs: control.floorPairs,
      drifted: Boolean(measured.judgeFault),
    },
    unchecked,
    ...summaryDocument(summary),
  };
  if (!assessment) return fail(problem ?? '', document);
  const distinct = assessment.counts.totals.judged - assessment.countedAsUnsupported;
  const repeats = measured.tally.totals.judged - distinct;
  const shortfall = describeShortfall(request, corpus.declarations - repeats, 'distinct section');
  if (shortfall) return fail(shortfall, { ...document, sections: assessment.changes ?? null });

  const caveats = [...describeCounting(assessment), ...unchecked];
  for (const caveat of caveats) sink.note(`Note: ${caveat}.`);
  const size = `${plural(distinct, 'section')} where the floor has ${floor.provenance.n_decl}`;
  const steadiness = `${flips} of ${plural(pairs, 'repeated pair')} flipped`;
  sink.result(
    'pass',
    MEASURED,
    [`${size}, judge ${describeModel(request.settings.model)}`, steadiness, ...caveats].join('; '),
  );
  const checks = FIGURES.map((figure) => reportFigure(sink, figure, floor, assessment));
  const passed = checks.every((check) => check.passed !== false);
  if (!passed && floor.isFromBash)
    sink.note(`${BASH_HEADINGS} If the corpus cites such sections, bind the floor again with --rebind.`);
  return {
    run: sink.run,
    passed,
    sections: assessment.changes ?? null,
    margin: margin ?? null,
    checks,
    counted_as_unsupported: assessment.countedAsUnsupported,
    ...document,
  };
}

function reportFigure(
  sink: Sink,
  figure: Figure,
  { values, provenance }: Floor,
  { rulings, counts, changes }: Assessment,
): { passed: boolean | null } & Record<string, unknown> {
  const name = `CR-24 — ${figure.replace('_', ' ')} holds its floor`;
  const ruling = rulings[figure];
  const { value, lowerBound } = counts.figures()[figure];
  if (ruling) {
    const culprits = ruling.passed ? [] : (['broke', ...(figure === 'recall' ? [] : ['weakened' as const])] as const);
    const named = culprits.flatMap((change) =>
      changes?.[change].length ? [`; ${change}: ${listSome(changes[change].map(placeOf), NAMED)}`] : [],
    );
    sink.result(ruling.passed ? 'pass' : 'fail', name, ruling.detail + named.join(''));
  } else if (values[figure]) {
    const detail = `${fourDecimals(value)}, where the floor has ${values[figure]}; strict precision decides in its place`;
    sink.result('pass', 'CR-24 — precision is measured', detail);
  } else {
    const detail = `the floor is from the bash plan (${provenance.prompt}), which has no strict precision; the other two are checked`;
    sink.result('skip', name, detail);
  }
  return {
    figure,
    passed: ruling?.passed ?? null,
    value: rounded(value),
    lower_bound: rounded(lowerBound),
    floor: rounded(Number(values[figure])),
    within_noise: ruling?.isWithinNoise ?? false,
    change_bound: rounded(ruling?.changeBound),
  };
}

function describeCounting({ countedAsUnsupported }: Assessment): string[] {
  return countedAsUnsupported > 0
    ? [`counted as unsupported: ${plural(countedAsUnsupported, 'unresolved section')}`]
    : [];
}

function listUnchecked({ lack }: Baseline, { floorPairs }: Control, hasNewVerdicts: boolean): string[] {
  if (lack)
    return [
      `${lack}, so the gate compares only the figures, and cannot check which sections changed or whether the judge has drifted`,
    ];
  return hasNewVerdicts && floorPairs < FEWEST_FOR_DRIFT
    ? [
        `only ${floorPairs} of the floor's pairs could be asked again, so the gate cannot check for a slight drift of the judge`,
      ]
    : [];
}
