// Reads the lines that `warden_scores` is given.

import * as z from 'zod/mini';
import { HelperError, UserError } from '../../../base/errors.ts';
import { readJsonLines } from '../../../base/json-lines.ts';
import { compareText } from '../../../base/text.ts';
import type { Metric, ScoredItem, Scores } from '../../../records/trail/scores.ts';

const MOST = { items: 1_000_000, labels: 1000 };
const SHAPE = '{id, score} with a score from 0 to 1, {id, expected, got}, or a line of `warden judge`';
const NAME = z.union([z.string(), z.int()]);
const LABEL = z.union([z.string(), z.number(), z.boolean()]);
const LABELS = z.nullish(z.union([LABEL, z.array(LABEL)]));
const LINE = z.object({
  id: NAME,
  group: z.nullish(NAME),
  score: z.nullish(z.union([z.boolean(), z.number().check(z.minimum(0), z.maximum(1))])),
  verdict: z.optional(z.unknown()),
  expected: LABELS,
  got: LABELS,
  model: z.nullish(z.string()),
  fingerprint: z.nullish(z.string()),
});
type Line = z.infer<typeof LINE>;

/** The items come back in the order of their ids, so that the order of the lines changes no figure. */
export async function readScores(input: AsyncIterable<Buffer>, source: string, metric: Metric): Promise<Scores> {
  const items = new Map<string, ScoredItem>();
  const judges = new Set<string | null>();
  try {
    for await (const line of readJsonLines(input, source, LINE, SHAPE)) {
      const item = itemOf(line, metric);
      if (items.has(item.id)) throw new HelperError(`the id ${item.id} is repeated`);
      if (items.size === MOST.items) throw new HelperError(`${source} is over the limit of ${MOST.items} items`);
      items.set(item.id, item);
      // A local model is known by its fingerprint, and not by the folder that it is in.
      judges.add(line.fingerprint ?? line.model ?? null);
    }
  } catch (error) {
    throw error instanceof UserError ? new HelperError(error.message) : error;
  }
  if (items.size === 0) throw new HelperError(`${source} is empty; each line must be ${SHAPE}`);
  const [judge = null, other] = judges;
  if (other !== undefined) throw new HelperError(`the lines are from ${judgeName(judge)} and from ${judgeName(other)}`);
  const sorted = [...items.values()].sort((a, b) => compareText(a.id, b.id));
  if (metric === 'macro-f1') requireLabels(sorted);
  return { metric, judge, items: sorted };
}

export function judgeName(judge: string | null): string {
  return judge === null ? 'no named judge' : `the judge ${judge}`;
}

export function labelsIn(items: readonly ScoredItem[]): string[] {
  return [...new Set(items.flatMap(({ expected = [], got = [] }) => [...expected, ...got]))].sort(compareText);
}

export function areSame(a: readonly string[] = [], b: readonly string[] = []): boolean {
  return a.length === b.length && a.every((label, at) => label === b[at]);
}

function itemOf(line: Line, metric: Metric): ScoredItem {
  const { score, verdict } = line;
  const place = { id: String(line.id), group: line.group?.toString() };
  const hasLabels = line.expected !== undefined && line.got !== undefined;
  const hasScore = score !== undefined && score !== null;
  if (hasLabels && (metric === 'macro-f1' || !hasScore)) {
    const [expected, got] = [setOf(line.expected), setOf(line.got)];
    return { ...place, score: Number(areSame(expected, got)), expected, got };
  }
  if (metric === 'macro-f1') throw new HelperError(`macro-f1 needs "expected" and "got", which ${place.id} lacks`);
  if (hasScore) return { ...place, score: Number(score) };
  if (verdict === 'SUPPORTED' || verdict === 'NOT_SUPPORTED')
    return { ...place, score: Number(verdict === 'SUPPORTED') };
  const why = verdict === 'ERROR' ? ', since its verdict is ERROR' : `; each line must be ${SHAPE}`;
  throw new HelperError(`the item ${place.id} has no score${why}`);
}

function setOf(labels: Line['got']): string[] {
  return [...new Set([labels ?? []].flat().map(String))].sort(compareText);
}

function requireLabels(items: readonly ScoredItem[]): void {
  const { length } = labelsIn(items);
  if (length === 0) throw new HelperError('no item has a label, so there is no macro-f1');
  if (length > MOST.labels) throw new HelperError(`there are ${length} labels, over the limit of ${MOST.labels}`);
}
