import { LEXICAL } from './settings.ts';
import type { Answer, Judge, Pair, Usage } from './types.ts';

const OVERLAP = 0.7;

/** A baseline that needs no model: a hypothesis is supported if the premise has most of its words. */
export class LexicalJudge implements Judge {
  readonly usage: Usage = { promptTokens: 0, completionTokens: 0, retries: 0 };
  stopped?: string;

  async probe(): Promise<undefined> {}

  async ask(pair: () => Pair): Promise<Answer | undefined> {
    if (this.stopped) return undefined;
    const { premise, hypothesis } = pair();
    const known = new Set(wordsOf(premise));
    const claimed = wordsOf(hypothesis);
    const found = claimed.filter((word) => known.has(word));
    return { verdict: found.length >= OVERLAP * claimed.length ? 'SUPPORTED' : 'NOT_SUPPORTED', model: LEXICAL };
  }

  stop(reason: string): void {
    this.stopped ??= reason;
  }
}

function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[a-z0-9]{3,}/g) ?? [];
}
