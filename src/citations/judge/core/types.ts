export type Verdict = 'SUPPORTED' | 'NOT_SUPPORTED';

export interface Pair {
  premise: string;
  hypothesis: string;
}

/**
 * `model` and `provider` are what the server said of itself. `split` is set if the pair was judged in pieces.
 * An `error` holds none of the pair's text.
 */
export type Answer =
  { verdict: Verdict; model?: string; provider?: string; split?: boolean } | { verdict: 'ERROR'; error: string };

export interface Usage {
  promptTokens: number;
  completionTokens: number;
  /** Present if the server reports it. */
  cost?: number;
  retries: number;
}

export interface Judge {
  readonly usage: Usage;
  /** The changes that the server made us make to the request, such as `temperature:default`. */
  readonly adapted: readonly string[];
  /** Why it takes no more questions, once that is so. */
  readonly stopped?: string;
  /** What holds it up, while no call has succeeded for a time. */
  readonly trouble?: string;
  /** Why it cannot be used, if a first small request shows that. */
  probe(): Promise<string | undefined>;
  /** The pair is built when its turn comes. Undefined if the judge stopped first. */
  ask(pair: () => Pair): Promise<Answer | undefined>;
  stop(reason: string): void;
}

export function opposite(verdict: Verdict): Verdict {
  return verdict === 'SUPPORTED' ? 'NOT_SUPPORTED' : 'SUPPORTED';
}
