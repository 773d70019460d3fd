// The floor as the gate needs it: its figures, and its judgments where runs/ still has them.
import { existsSync } from 'node:fs';
import { UserError } from '../../base/errors.ts';
import { displayPath } from '../../base/files.ts';
import { fourDecimals } from '../../base/stats/format.ts';
import { type JudgmentRecord, Measurements } from '../../records/trail/judgments.ts';
import { scanObservations } from '../../records/trail/records.ts';
import { FIGURES, WikiCounts } from '../alce/counts.ts';
import { type Floor, REBIND, readFloor, requireWhole } from '../alce/floor.ts';
import { AnswerPool } from '../judge/core/answers.ts';
import type { JudgeSettings } from '../judge/core/settings.ts';
import type { Answer } from '../judge/core/types.ts';
import { judgeChange, recordOfJudge } from '../judge/identity.ts';
import { failedHumanCheck } from '../review/standing.ts';
import { readSections, type Section, type StoredSections } from './sections.ts';

export interface Baseline {
  floor: Floor;
  /** The floor's sections are absent if its judgments cannot be used, and then `lack` says why. */
  sections?: StoredSections;
  lack?: string;
  verdicts: Map<string, Answer>;
  /** How many unresolved sections the floor left out, if that is known. */
  unresolved?: number;
}

/** Returns the floor, or throws if it cannot be trusted or was measured by another judge. */
export function comparableFloor(runs: string, settings: JudgeSettings): Floor {
  const floor = readFloor(runs);
  if (!floor) throw new UserError('there is no floor to gate on; bind one first: warden citations measure --all');
  requireWhole(floor, runs);
  const { provenance } = floor;
  const kappa = failedHumanCheck(runs, provenance.run);
  if (kappa) {
    throw new UserError(
      `the floor's judge failed the human check (kappa ${kappa}), so nothing is gated on it; choose a better judge and bind again: ${REBIND}`,
    );
  }
  const change = judgeChange(provenance, recordOfJudge(settings));
  if (change) {
    const advice = provenance.model === settings.model ? '' : `set WARDEN_NLI_MODEL=${provenance.model}, or `;
    throw new UserError(`the floor ${change}; ${advice}bind it again: ${REBIND}`);
  }
  return floor;
}

export function readBaseline(runs: string, floor: Floor): Baseline {
  const measurements = new Measurements(runs, 'cr25');
  const id = floor.provenance.run ?? 'unknown';
  const path = measurements.judgmentsPath(id);
  const known = { floor, unresolved: countUnresolved(floor, runs) };
  const without = (problem: string): Baseline => ({
    ...known,
    verdicts: new Map(),
    lack: `the floor's judgments (${displayPath(path)}) ${problem}`,
  });
  if (!existsSync(path)) return without('are gone');

  const verdicts = new Map<string, Answer>();
  const pool = new AnswerPool();
  const keep = (record: JudgmentRecord): void => {
    if (record.model === floor.provenance.model) pool.restore(record, verdicts);
  };
  const sections = readSections(measurements, id, undefined, keep);
  return giveTheFloor(sections.judged, floor)
    ? { ...known, sections, verdicts }
    : without('do not add up to the floor');
}

export function countSections(sections: readonly Section[]): WikiCounts {
  const counts = new WikiCounts();
  for (const section of sections) counts.add(section.wiki, section.counts);
  return counts;
}

/** Checks that the sections add up to the floor. A damaged file or a hand-edited floor would set another bar. */
function giveTheFloor(sections: readonly Section[], { values, provenance }: Floor): boolean {
  const counts = countSections(sections);
  const given = counts.values();
  return (
    counts.totals.judged === Number(provenance.n_decl) &&
    FIGURES.every((figure) => !values[figure] || Number(values[figure]) === Number(fourDecimals(given[figure])))
  );
}

/** Counts the sections that the floor left out. The bash plan kept this only in the note of an observation. */
function countUnresolved({ provenance }: Floor, runs: string): number | undefined {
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
