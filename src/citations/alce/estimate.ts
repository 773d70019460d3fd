import type { Corpus } from '../corpus/types.ts';
import type { Answer } from '../judge/core/types.ts';
import { messagesFor } from '../judge/prompt.ts';
import { type Caps, firstDeclarations } from './caps.ts';
import { type Question, Questions } from './questions.ts';

const CHARACTERS_PER_TOKEN = 4;
/** The chat format and the verdict add about this many tokens to each call. */
const TOKENS_PER_CALL = 12;

export interface Bounds {
  least: number;
  most: number;
}

export interface CostEstimate {
  sampled: number;
  unresolved: number;
  truncated: number;
  calls: Bounds;
  tokens: Bounds;
}

/** Estimates calls and tokens as a range, since the verdicts decide whether the other sources are asked about. */
export async function estimateCost(
  corpus: Corpus,
  caps: Caps,
  earlier?: ReadonlyMap<string, Answer>,
): Promise<CostEstimate> {
  const estimate = {
    sampled: 0,
    unresolved: 0,
    truncated: 0,
    calls: { least: 0, most: 0 },
    tokens: { least: 0, most: 0 },
  };
  const isCertain = new Map<string, boolean>();
  const count = (question: Question | undefined, certain: boolean): void => {
    if (!question || earlier?.has(question.key)) return;
    const before = isCertain.get(question.key);
    const characters = messagesFor(question.pair()).reduce((sum, message) => sum + message.content.length, 0);
    const bounds: (keyof Bounds)[] = [
      ...(before === undefined ? ['most' as const] : []),
      ...(certain && !before ? ['least' as const] : []),
    ];
    for (const bound of bounds) {
      estimate.calls[bound]++;
      estimate.tokens[bound] += Math.ceil(characters / CHARACTERS_PER_TOKEN) + TOKENS_PER_CALL;
    }
    isCertain.set(question.key, certain || before === true);
  };
  for await (const declaration of firstDeclarations(corpus, caps)) {
    estimate.sampled++;
    if (declaration.unresolved) {
      estimate.unresolved++;
      continue;
    }
    if (declaration.sources.length > caps.citations) estimate.truncated++;
    const questions = new Questions(declaration, caps.citations);
    count(questions.recall(), true);
    for (const index of questions.sources.keys()) {
      count(questions.alone(index), true);
      count(questions.rest(index), false);
    }
  }
  return estimate;
}
