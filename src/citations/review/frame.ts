import { UserError } from '../../base/errors.ts';
import { sha256 } from '../../base/hash.ts';
import type { Criterion, JudgmentRecord, MeasurementInfo } from '../../records/trail/judgments.ts';
import type { OnDamage } from '../../records/trail/scan.ts';
import { REBIND, readFloor } from '../alce/floor.ts';
import type { Verdict } from '../judge/core/types.ts';
import { findMeasurement, storedMeasurements } from '../measuring/stored.ts';

export interface Item extends JudgmentRecord {
  id: string;
  verdict: Verdict;
}

/** The judgments of one measurement, from which the human check draws. */
export interface Frame {
  id: string;
  criterion: Criterion;
  info?: MeasurementInfo;
  items: Item[];
  isFloor: boolean;
  /**
   * Names the other measurement that an item id belongs to. Returns undefined for this one's ids and malformed ones.
   */
  otherRunOf(itemId: string): string | undefined;
}

/** Loads the named measurement, or else the floor's, or else the latest, preferring a finished one. */
export function loadFrame(runs: string, wanted: string | undefined, onDamage?: OnDamage): Frame {
  const stored = storedMeasurements(runs);
  const floors = stored.filter(({ measurements }) => measurements.criterion === 'cr25');
  const floorRun = readFloor(runs)?.provenance.run;
  const latest = (): string | undefined =>
    (floors.findLast(({ measurements, id }) => measurements.info(id)?.complete !== false) ?? floors.at(-1))?.name;
  const chosen = wanted ?? floorRun ?? latest();
  if (chosen === undefined)
    throw new UserError('there is no measurement to check; make one: warden citations measure --all');
  if (!wanted && floorRun && !floors.some(({ id }) => id === floorRun))
    throw new UserError(
      `runs/ has no judgments of the floor's run ${floorRun}; restore them from git, or bind it again: ${REBIND}`,
    );

  const { name: id, measurements, id: ownId } = findMeasurement(stored, chosen);
  const tag = tagOf(id);
  const items: Item[] = [];
  const seen = new Map<string, number>();
  const add = (record: JudgmentRecord): void => {
    if (record.verdict === 'ERROR') return;
    // An id must not give away the verdict. A declaration that appears twice gets two ids.
    const hash = sha256(
      [record.wiki, record.anchor, record.kind, record.index, record.premise_sha256, record.hypothesis_sha256].join(
        '\0',
      ),
    );
    const repeats = seen.get(hash) ?? 0;
    seen.set(hash, repeats + 1);
    const itemId = `${tag}-${(repeats === 0 ? hash : sha256(`${hash} ${repeats}`)).slice(0, 12)}`;
    items.push(Object.assign(record, { id: itemId }) as Item);
  };
  measurements.scan(ownId, add, onDamage);
  if (items.length === 0) throw new UserError(`measurement ${id} has no verdicts to check`);

  const otherRunOf = (itemId: string): string | undefined => {
    const found = /^(j[0-9a-f]{6})-[0-9a-f]{12}$/.exec(itemId)?.[1];
    return found && found !== tag
      ? (stored.find(({ name }) => tagOf(name) === found)?.name ?? 'one that is not in runs/')
      : undefined;
  };
  return {
    id,
    criterion: measurements.criterion,
    info: measurements.info(ownId),
    items,
    isFloor: id === floorRun,
    otherRunOf,
  };
}

/** The part of an item's id that is the same in every run: it stands for the place, the kind and the two hashes. */
export function slotOf(itemId: string): string {
  return itemId.slice(itemId.indexOf('-') + 1);
}

/** A tag starts with a letter, so that no spreadsheet takes an id for a number or a date. */
function tagOf(measurement: string): string {
  return `j${sha256(measurement).slice(0, 6)}`;
}
