import { LEXICAL } from './core/settings.ts';
import type { Answer, Judge, Pair, Usage } from './core/types.ts';

const OVERLAP = 0.7;
const OTHER_SCRIPTS = /(?:(?![\p{sc=Latin}\p{sc=Common}])[\p{L}\p{N}]\p{M}*)+/gu;
const WITHOUT_SPACES = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;

/** A baseline that needs no model: a hypothesis is supported if the premise has most of its words. */
export class LexicalJudge implements Judge {
  readonly usage: Usage = { promptTokens: 0, completionTokens: 0, retries: 0 };
  readonly adapted: string[] = [];
  stopped?: string;

  async probe(): Promise<undefined> {}

  async ask(pair: () => Pair): Promise<Answer | undefined> {
    if (this.stopped) return undefined;
    const { premise, hypothesis } = pair();
    const known = new Set(wordsOf(premise));
    const claimed = wordsOf(hypothesis);
    const found = claimed.filter((word) => known.has(word));
    const holds = claimed.length > 0 ? found.length >= OVERLAP * claimed.length : isQuoted(hypothesis, premise);
    return { verdict: holds ? 'SUPPORTED' : 'NOT_SUPPORTED', model: LEXICAL };
  }

  stop(reason: string): void {
    this.stopped ??= reason;
  }
}

/** Latin words are found by the rule that existing floors were judged by, accents and all. */
function wordsOf(text: string): string[] {
  const lower = text.toLowerCase();
  const latin = lower.match(/[a-z0-9]{3,}/g) ?? [];
  if (!/[\u0370-\uffff]/.test(lower)) return latin;
  const others = lower.normalize('NFC').match(OTHER_SCRIPTS) ?? [];
  return [...latin, ...others.flatMap((run) => (WITHOUT_SPACES.test(run) ? characterPairs(run) : run))];
}

/** Stands in for words in a script that puts no spaces between them. */
function characterPairs(run: string): string[] {
  const characters = [...run];
  return characters.length < 2 ? characters : characters.slice(1).map((second, at) => characters[at] + second);
}

/** Decides a hypothesis that has no word to count, such as `5 > 7`. */
function isQuoted(hypothesis: string, premise: string): boolean {
  return premise.toLowerCase().includes(hypothesis.trim().toLowerCase());
}
