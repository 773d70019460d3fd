import type { Answer } from '../judge/core/types.ts';
import type { Question, Questions } from './questions.ts';

export interface Judgment {
  verdict: Answer['verdict'];
  /** Its line in the judgments file. */
  line: string;
}

/** Undefined once the judge has stopped. */
export type Ask = (question: Question) => Promise<Judgment | undefined>;

export interface Score {
  /** Absent if the recall question got no verdict. */
  supported?: boolean;
  /** For each citation: it does not support the statement alone, and the others do without it. */
  irrelevant: boolean[];
  /** The judgments, in the order in which they are kept. */
  lines: string;
}

/** ALCE's judgments of one declaration. `onStep` hears of the recall question, and of each citation. */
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

/** A citation is idle if it is not enough alone, and the others are. They are asked about only in that case. */
export function isIdle(rest: { verdict: string } | undefined): boolean {
  return rest?.verdict === 'SUPPORTED';
}

/** Pairs each stored judgment of a citation alone with that of the rest, where that was asked. */
export function citationsOf<Judged extends { kind: string; index: unknown }>(
  section: readonly Judged[],
): { alone: Judged; rest?: Judged }[] {
  const rests = new Map(section.flatMap((one) => (one.kind === 'precision_rest' ? [[one.index, one] as const] : [])));
  return section.flatMap((alone) => (alone.kind === 'precision_alone' ? { alone, rest: rests.get(alone.index) } : []));
}
