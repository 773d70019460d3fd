import { sha256 } from '../../base/hash.ts';
import type { Kind } from '../../records/trail/judgments.ts';
import type { Declaration } from '../corpus/types.ts';
import { pairKey } from '../judge/core/answers.ts';
import type { Pair } from '../judge/core/types.ts';

export interface Question {
  kind: Kind;
  index: string;
  premiseSha256: string;
  hypothesisSha256: string;
  key: string;
  /** Builds the pair on demand, since stored premises would grow with the square of a section's citations. */
  pair(): Pair;
}

/** The questions that ALCE may ask of one declaration, byte for byte as `cr25-nli-v1` defines them. */
export class Questions {
  readonly sources: readonly string[];
  readonly hypothesisSha256: string;
  private readonly hypothesis: string;

  constructor({ statement, sources }: Declaration, citationCap: number) {
    this.sources = sources.slice(0, citationCap);
    this.hypothesis = withoutFinalNewlines(statement);
    this.hypothesisSha256 = sha256(this.hypothesis);
  }

  /** Do all the sources together support the statement? */
  recall(): Question {
    return this.question('recall', 'all', () =>
      this.sources.map((source, index) => `[${index + 1}] ${source}`).join('\n\n'),
    );
  }

  alone(index: number): Question {
    return this.question('precision_alone', String(index), () => this.sources[index] ?? '');
  }

  /** Do the other sources support it without this one? There is no such question for a lone source. */
  rest(index: number): Question | undefined {
    if (this.sources.length < 2) return undefined;
    return this.question('precision_rest', String(index), () => this.sources.toSpliced(index, 1).join('\n\n'));
  }

  private question(kind: Kind, index: string, premise: () => string): Question {
    const { hypothesis, hypothesisSha256 } = this;
    const pair = (): Pair => ({ premise: withoutFinalNewlines(premise()), hypothesis });
    const premiseSha256 = sha256(pair().premise);
    return { kind, index, premiseSha256, hypothesisSha256, key: pairKey(premiseSha256, hypothesisSha256), pair };
  }
}

export function hypothesisSha256Of(statement: string): string {
  return sha256(withoutFinalNewlines(statement));
}

/** Returns the statement, and then the same text with the other blank lines that a wiki may have around it. */
export function withOtherBlankLines(statement: string): string[] {
  const text = statement.replace(/^([ \t]*\r?\n)+/, '').replace(/(?<![\r\n])[\r\n]+$/, '');
  const withCarriageReturns = ['', '\r\n'].flatMap((lead) => ['\r', '\r\n\r'].map((end) => lead + text + end));
  return [...new Set([statement, `\n${text}`, text, `\n\n${text}`, `\r\n${text}`, ...withCarriageReturns])];
}

/** Trims a text as bash's `$(…)` does, so that its hash matches the one that the bash plan recorded. */
function withoutFinalNewlines(text: string): string {
  let end = text.length;
  while (text[end - 1] === '\n') end--;
  return text.slice(0, end);
}
