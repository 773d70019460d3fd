import { sha256 } from '../../base/hash.ts';
import { compareText } from '../../base/text.ts';
import { NO_CAPS, SMOKE_CAPS } from '../alce/caps.ts';
import { type Question, Questions, withOtherBlankLines } from '../alce/questions.ts';
import { type Corpus, placeOf } from '../corpus/types.ts';
import type { Pair } from '../judge/core/types.ts';
import type { Frame, Item } from './frame.ts';
import { FEWEST_RECALL_LABELS } from './standing.ts';

export interface Draw {
  fraction: number;
  seed: string;
}

export interface Row {
  item: Item;
  pair: Pair;
}

export interface Sample {
  rows: Row[];
  /** The drawn items whose judged text the corpus no longer gives. Other items replace them where possible. */
  changed: Item[];
}

/**
 * Draws in proportion across kind and verdict, with the texts rebuilt from the corpus. Items whose labels were
 * `carried` over from another run are drawn first, so that people label only what is new.
 */
export async function drawSample(
  frame: Frame,
  corpus: Corpus,
  { fraction, seed }: Draw,
  carried: ReadonlySet<Item>,
): Promise<Sample> {
  const order = shuffled(frame.items, `draw ${seed}`).sort((a, b) => Number(carried.has(b)) - Number(carried.has(a)));
  const strata = Map.groupBy(order, ({ kind, verdict }) => `${kind} ${verdict}`);
  const recalls = frame.items.filter(({ kind }) => kind === 'recall').length;
  // Whoever asks for less than the check's fifth gets fewer recall rows too.
  const ofRecall = Math.max(fraction, (FEWEST_RECALL_LABELS * Math.min(1, 5 * fraction)) / recalls);
  // The rounding keeps 0.2 × 15 from counting as a little over 3.
  const quotaOf = (stratum: Item[]): number =>
    Math.ceil(Number((stratum.length * (stratum[0]?.kind === 'recall' ? ofRecall : fraction)).toFixed(6)));
  const drawn = [...strata.values()].flatMap((stratum) => stratum.slice(0, quotaOf(stratum)));
  const pairs = new Map<Item, Pair>();
  const keepPair = (item: Item, question: Question): void => void pairs.set(item, question.pair());
  await rebuild(frame, corpus, drawn, keepPair);

  const changed = drawn.filter((item) => !pairs.has(item));
  if (changed.length > 0) {
    const intact = new Set<Item>();
    await rebuild(frame, corpus, frame.items, (item) => intact.add(item));
    const chosen = [...strata.values()].flatMap((stratum) =>
      stratum.filter((item) => intact.has(item)).slice(0, quotaOf(stratum)),
    );
    await rebuild(frame, corpus, chosen, keepPair);
  }
  // The rows are shuffled again, since the order of the draw would hint at each row's verdict.
  return {
    rows: shuffled([...pairs.keys()], `order ${seed}`).map((item) => ({ item, pair: pairs.get(item) as Pair })),
    changed,
  };
}

function shuffled(items: readonly Item[], seed: string): Item[] {
  return items
    .map((item) => ({ item, rank: Number.parseInt(sha256(`${seed} ${item.id}`).slice(0, 13), 16) }))
    .sort((a, b) => a.rank - b.rank || compareText(a.item.id, b.item.id))
    .map(({ item }) => item);
}

/** Visits each item whose two hashes the corpus still gives. */
async function rebuild(
  { info, criterion }: Frame,
  corpus: Corpus,
  items: readonly Item[],
  visit: (item: Item, question: Question) => void,
): Promise<void> {
  const places = new Set(items.map(placeOf));
  const wanted = Map.groupBy(items, (item) => placeOf(item) + item.hypothesis_sha256);
  // The bash plan recorded no cap, so both the smoke cap and no cap are tried.
  const caps = info ? [info.max_citations ?? NO_CAPS.citations] : [SMOKE_CAPS.citations, NO_CAPS.citations];
  for await (const declaration of corpus.read()) {
    if (!places.has(placeOf(declaration))) continue;
    // A gate judges a statement with the floor's blank lines.
    const statements = criterion === 'cr24' ? withOtherBlankLines(declaration.statement) : [declaration.statement];
    const forms = statements.flatMap((statement) =>
      caps.map((cap) => new Questions({ ...declaration, statement }, cap)),
    );
    for (const questions of forms) {
      for (const item of wanted.get(placeOf(declaration) + questions.hypothesisSha256) ?? []) {
        const index = Number(item.index);
        const question =
          item.kind === 'recall'
            ? questions.recall()
            : item.kind === 'precision_alone'
              ? questions.alone(index)
              : questions.rest(index);
        if (question?.premiseSha256 === item.premise_sha256) visit(item, question);
      }
    }
  }
}
