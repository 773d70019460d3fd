// Compares two stored measurements, with no call to a judge.
import { UserError } from '../../base/errors.ts';
import type { Estimate } from '../../base/stats/bootstrap.ts';
import { describeInterval, fourDecimals, rounded, roundedInterval } from '../../base/stats/format.ts';
import { type Difference, reachOf } from '../../base/stats/paired.ts';
import { alignColumns } from '../../base/text.ts';
import type { OnDamage } from '../../records/trail/scan.ts';
import { FIGURES } from '../alce/counts.ts';
import { describeModel } from '../judge/core/settings.ts';
import { type JudgeRecord, judgeChange } from '../judge/identity.ts';
import { PROMPT_VERSION } from '../judge/prompt.ts';
import { findMeasurement, GATE_PREFIX, type StoredMeasurement, storedMeasurements } from '../measuring/stored.ts';
import { changesOf, describeChanges } from './changes.ts';
import { wholeDifference } from './differences.ts';
import { matchSections } from './matching.ts';
import { readSections, type StoredSections } from './sections.ts';

export function compareRuns(
  runs: string,
  [first, second]: [string, string],
  onDamage: OnDamage,
): { text: string; document: object } {
  const stored = storedMeasurements(runs);
  // Plans 26 and 28 in one run leave two measurements under its id.
  const ownGate = first === second ? stored.find(({ name }) => name === GATE_PREFIX + second) : undefined;
  const before = findMeasurement(stored, first);
  const after = ownGate ?? findMeasurement(stored, second);
  const was = readFinished(before, onDamage);
  const is = readFinished(after, onDamage);
  const matching = matchSections(was.judged, [...is.judged, ...is.unresolved]);
  const sections = changesOf(matching);
  const differences = FIGURES.map((figure) => [figure, wholeDifference(figure, matching)] as const);
  const cautions = [
    judgeChange(was, is) && `The judges differ: ${nameOf(was)}, then ${nameOf(is)}.`,
    ...[was, is].map(({ fault }) => fault),
  ].filter((caution) => typeof caution === 'string');
  const rows = differences.map(([figure, difference]) => [
    figure.replace('_', ' '),
    ...[difference.before, difference.after, difference.change].map(fourDecimals),
    describeInterval(changeOf(difference)),
  ]);
  const table = alignColumns([['', before.name, after.name, 'change'], ...rows]);
  const figures = differences.map(([figure, difference]) => [
    figure,
    {
      before: rounded(difference.before),
      after: rounded(difference.after),
      change: rounded(difference.change),
      interval: roundedInterval(changeOf(difference)),
    },
  ]);
  return {
    text: [describeChanges(sections), '', ...table, ...cautions].join('\n'),
    document: { before: before.name, after: after.name, sections, figures: Object.fromEntries(figures), cautions },
  };
}

function readFinished(
  { name, measurements, id }: StoredMeasurement,
  onDamage: OnDamage,
): StoredSections & JudgeRecord & { fault?: string } {
  const info = measurements.info(id);
  if (info?.complete === false)
    throw new UserError(`measurement ${name} is unfinished; finish it with --resume, and compare the run that does`);
  let model = '';
  const sections = readSections(measurements, id, onDamage, (record) => {
    model = record.model;
  });
  if (sections.judged.length === 0) throw new UserError(`measurement ${name} has no verdicts to compare`);
  return {
    ...sections,
    model,
    prompt: info?.prompt ?? PROMPT_VERSION,
    fingerprint: info?.fingerprint,
    fault: info?.judge_fault && `In ${name}, ${info.judge_fault}.`,
  };
}

function nameOf({ model, fingerprint }: JudgeRecord): string {
  return fingerprint ?? describeModel(model);
}

/** Both figures are shares, so no change lies outside -1 to 1. */
function changeOf(difference: Difference): Estimate {
  const value = difference.change;
  const halfWidth = reachOf(difference, 'twoSided95');
  return {
    value,
    interval: Number.isNaN(halfWidth) ? undefined : [Math.max(-1, value - halfWidth), Math.min(1, value + halfWidth)],
  };
}
