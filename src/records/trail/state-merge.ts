// `runs/state` only grows, so a key's earlier lines show which of two files is the newer.
import { join } from 'node:path';
import { EXIT, UserError } from '../../base/errors.ts';
import { type Bytes, cell, fromBytes, listSome, toBytes } from '../../base/text.ts';
import { StateLog } from './state-log.ts';

export interface StateSource {
  name: string;
  runs: string;
  /** The keys that the source's run unset. */
  unset: readonly string[];
}

/** Refuses a key that two sides have changed in different ways. Otherwise it returns the step that writes the merge. */
export function planStateMerge(runs: string, sources: readonly StateSource[]): () => void {
  const log = new StateLog(join(runs, 'state'));
  const ours = valuesByKey(log);
  const winners = new Map(Array.from(ours, ([key, values]) => [key, { values, name: 'this home' }]));
  const clashes: string[] = [];
  for (const { name, runs: folder } of sources) {
    for (const [key, values] of valuesByKey(new StateLog(join(folder, 'state')))) {
      const other = winners.get(key);
      if (other && (other.values.at(-1) === values.at(-1) || startsWith(other.values, values))) continue;
      if (other && !startsWith(values, other.values)) {
        const shown = (list: Bytes[]): string => cell(fromBytes(list.at(-1) ?? ''), 60);
        clashes.push(
          `${cell(fromBytes(key))} is '${shown(other.values)}' in ${other.name} and '${shown(values)}' in ${name}`,
        );
      } else winners.set(key, { values, name });
    }
  }
  const unset = sources.flatMap(({ name, unset: keys }) => keys.map((key) => ({ key: toBytes(key), name })));
  for (const { key, name } of unset) {
    const winner = winners.get(key);
    if (winner && ours.has(key) && winner.values !== ours.get(key))
      clashes.push(`${cell(fromBytes(key))} is set in ${winner.name} and unset in ${name}`);
    winners.delete(key);
  }
  if (clashes.length > 0)
    throw new UserError(
      `the state of the shards clashes, so nothing was merged: ${listSome(clashes, 10)}`,
      EXIT.failed,
    );
  return () => {
    for (const { key } of unset) log.remove(key);
    log.save(
      [...winners].flatMap(([key, { values }]) =>
        values.slice(ours.get(key)?.length ?? 0).map((value) => [key, value] as const),
      ),
    );
  };
}

/** Each key's values, oldest first, without repeats in a row. */
function valuesByKey(log: StateLog): Map<Bytes, Bytes[]> {
  const values = new Map<Bytes, Bytes[]>();
  for (const [key, value] of log.history())
    if (values.get(key)?.at(-1) !== value) values.getOrInsert(key, []).push(value);
  return values;
}

function startsWith(longer: readonly Bytes[], start: readonly Bytes[]): boolean {
  return start.every((value, index) => longer[index] === value);
}
