// CR-24: holds a candidate corpus to the floor.

import { UserError } from '../../base/errors.ts';
import { plural } from '../../base/text.ts';
import type { Sink } from '../../events/types.ts';
import { PROMPT_VERSION } from '../../judge/prompt.ts';
import { describeModel, type JudgeSettings } from '../../judge/settings.ts';
import type { Estimate } from '../../stats/bootstrap.ts';
import { fourDecimals, rounded } from '../../stats/format.ts';
import { scanObservations } from '../../trail/records.ts';
import { FIGURES, type Tally } from '../alce/tally.ts';
import type { Corpus } from '../corpus/types.ts';
import { BASH_HEADINGS, type Floor, readFloor, requireWhole } from '../floor/floor.ts';
import { describeGap, describeMixedModels, judgeCorpus } from '../measuring/judge-corpus.ts';
import type { MeasurementRequest } from '../measuring/request.ts';
import { describeSummary, observe, summaryDocument } from '../measuring/summary.ts';

const MEASURED = 'CR-24 — the candidate is measured in full';

export interface GateRequest extends MeasurementRequest {
  floor: Floor;
  margin?: number;
}

/** The floor, if this judge's figures can be compared with it. */
export function comparableFloor(runs: string, { model }: JudgeSettings): Floor {
  const floor = readFloor(runs);
  if (!floor) throw new UserError('there is no floor to gate on; bind one first: warden citations measure --all');
  requireWhole(floor, runs);
  const { provenance } = floor;
  if (provenance.model !== model) {
    throw new UserError(
      `the floor was judged by the model ${provenance.model}, and this judge is ${model}; set WARDEN_NLI_MODEL=${provenance.model}`,
    );
  }
  if (provenance.prompt !== PROMPT_VERSION) {
    throw new UserError(
      `the floor has prompt version ${provenance.prompt}, and this warden has ${PROMPT_VERSION}; bind it again: warden citations measure --all --rebind`,
    );
  }
  return floor;
}

export function requireComparable({ floor, margin }: GateRequest, corpus: Corpus, allowSmaller: boolean): void {
  const sections = Number(floor.provenance.n_decl);
  if (corpus.declarations * 2 < sections && !allowSmaller) {
    throw new UserError(
      `the candidate has ${corpus.declarations} sections, under half the floor's ${sections}; if that is meant, add --allow-smaller`,
    );
  }
  if (margin !== undefined && corpus.wikis < 2)
    throw new UserError('--margin resamples wikis, so it needs at least two, and the candidate has one');
}

/** Reports through the sink, and returns the same for programs. */
export async function gate(request: GateRequest, corpus: Corpus, sink: Sink, signal: AbortSignal): Promise<object> {
  const { floor, margin } = request;
  const fail = (detail: string, document: object = { complete: false }): object => {
    sink.result('fail', MEASURED, detail);
    return { run: sink.run, passed: false, detail, ...document };
  };
  const measured = await judgeCorpus(request, corpus, sink, signal);
  if ('unavailable' in measured) return fail(measured.unavailable);

  const { tally } = measured;
  const excess = excessUnresolved(tally, floor, request.measurements.runs);
  const figures = measured.isComplete && tally.totals.judged > 0 ? tally.figures(excess) : undefined;
  const summary = { request, corpus, measured, figures, floor };
  observe(sink, 'cr24', summary);
  sink.note(describeSummary(summary));
  const document = summaryDocument(summary);
  const problem = describeGap(measured) ?? describeMixedModels(measured);
  if (problem || !figures) return fail(problem ?? 'none of its sections could be judged', document);

  const counted = excess > 0 ? `; ${excess} unresolved beyond the floor's share count as unsupported` : '';
  if (counted) sink.note(`Recall is over ${tally.totals.judged + excess} sections${counted}.`);
  sink.result(
    'pass',
    MEASURED,
    `${plural(tally.totals.judged, 'section')} where the floor has ${floor.provenance.n_decl}, judge ${describeModel(request.settings.model)}${counted}`,
  );
  const checks = FIGURES.map((figure) => {
    const name = `CR-24 — ${figure.replace('_', ' ')} holds its floor`;
    const value = floor.values[figure];
    if (value === undefined) {
      sink.result(
        'skip',
        name,
        `the floor is from the bash plan (${floor.provenance.prompt}), which has no strict precision; the other two are checked`,
      );
      return { figure, passed: null };
    }
    const { passed, detail } = compare(figures[figure], value, margin);
    sink.result(passed ? 'pass' : 'fail', name, detail);
    return {
      figure,
      passed,
      value: rounded(figures[figure].value),
      lower_bound: rounded(figures[figure].lowerBound),
      floor: Number(value),
    };
  });
  const passed = checks.every((check) => check.passed !== false);
  if (!passed && floor.isFromBash)
    sink.note(`${BASH_HEADINGS} If the corpus cites such sections, bind the floor again with --rebind.`);
  return {
    run: sink.run,
    passed,
    margin: margin ?? null,
    checks,
    counted_as_unsupported: excess,
    ...document,
  };
}

function compare(
  { value, lowerBound }: Estimate,
  floor: string,
  margin: number | undefined,
): { passed: boolean; detail: string } {
  const shown = fourDecimals(value);
  if (margin === undefined) {
    const passed = Number(shown) >= Number(floor);
    return { passed, detail: `${shown} is ${passed ? 'at or above' : 'below'} the floor of ${floor}` };
  }
  if (lowerBound === undefined)
    return { passed: false, detail: `${shown} has no lower bound, since only one wiki could be judged` };
  const [bound, least] = [fourDecimals(lowerBound), fourDecimals(Number(floor) - margin)];
  const passed = Number(bound) >= Number(least);
  return {
    passed,
    detail: `${shown}, whose one-sided 95% bound ${bound} ${passed ? 'clears' : 'is below'} ${least}, the floor of ${floor} less ${margin}`,
  };
}

/** How many unresolved sections the candidate has beyond the floor's own share. */
function excessUnresolved({ sampled, totals }: Tally, floor: Floor, runs: string): number {
  if (totals.unresolved === 0) return 0;
  const judged = Number(floor.provenance.n_decl);
  // With no record of the share, only a corpus of the floor's exact size is taken to have had it.
  const unresolved = unresolvedOf(floor, runs) ?? (totals.judged === judged ? totals.unresolved : 0);
  return Math.max(0, totals.unresolved - Math.floor((sampled * unresolved) / (judged + unresolved)));
}

/** The bash plan kept this count only in the note of an observation. */
function unresolvedOf({ provenance }: Floor, runs: string): number | undefined {
  let count = provenance.n_unresolved;
  if (count === undefined) {
    scanObservations(
      runs,
      ({ run, name, note }) => {
        if (run === provenance.run && name === 'cr25_sampled_declarations') count = /(\d+) unresolved/.exec(note)?.[1];
      },
      { containing: provenance.run },
    );
  }
  return count && /^\d+$/.test(count) ? Number(count) : undefined;
}
