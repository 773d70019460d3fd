import type { Answer } from '../judge/core/types.ts';
import type { Question, Questions } from './questions.ts';

export interface Judgment {
  verdict: Answer['verdict'];
  /** The judgment's line in the judgments file. */
  line: string;
}

/** Asks one question. It resolves to undefined once the judge has stopped. */
export type Ask = (question: Question) => Promise<Judgment | undefined>;

export interface Score {
  /** Whether the sources support the statement. It is absent if the recall question got no verdict. */
  supported?: boolean;
  /** A citation is irrelevant if it does not support the statement alone, and the others do without it. */
  irrelevant: boolean[];
  /** The judgments' lines, in the order in which they are stored. */
  lines: string;
}

/** Judges one declaration by ALCE's rules. `onStep` is called after the recall question and after each citation. */
export async function score(questions: Questions, ask: Ask, onStep: () => void): Promise<Score> {
  const recall = await ask(questions.recall());
  onStep();
  if (!recall || recall.verdict === 'ERROR') return { irrelevant: [], lines: recall?.line ?? '' };
  const citations = await Promise.all(
    questions.sources.map(async (_, index) => {
      const alone = await ask(questions.alone(index));
      const followUp = alone?.verdict === 'NOT_SUPPORTED' ? questions.rest(index) : undefined;
      const rest = followUp && (await ask(followUp));
      onStep();
      return { irrelevant: isIdle(rest), lines: (alone?.line ?? '') + (rest?.line ?? '') };
    }),
  );
  return {
    supported: recall.verdict === 'SUPPORTED',
    irrelevant: citations.map((citation) => citation.irrelevant),
    lines: recall.line + citations.map((citation) => citation.lines).join(''),
  };
}

/** A citation is idle if the other sources suffice. They are asked about only when it is not enough alone. */
export function isIdle(rest: { verdict: string } | undefined): boolean {
  return rest?.verdict === 'SUPPORTED';
}

/** Pairs the judgment of each citation alone with the judgment of the other sources, where there is one. */
export function citationsOf<Judged extends { kind: string; index: unknown }>(
  section: readonly Judged[],
): { alone: Judged; rest?: Judged }[] {
  const rests = new Map(section.flatMap((one) => (one.kind === 'precision_rest' ? [[one.index, one] as const] : [])));
  return section.flatMap((alone) => (alone.kind === 'precision_alone' ? { alone, rest: rests.get(alone.index) } : []));
}
