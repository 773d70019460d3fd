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
  /** The cost is present only if the server reports it. */
  cost?: number;
  retries: number;
}

export interface Judge {
  readonly usage: Usage;
  /** The changes that the server made us make to the request, such as `temperature:default`. */
  readonly adapted: readonly string[];
  /** Why the judge takes no more questions, once it has stopped. */
  readonly stopped?: string;
  /** What is holding the judge up, while no call has succeeded for a time. */
  readonly trouble?: string;
  /** Sends a first small request, and returns why the judge cannot be used if that fails. */
  probe(): Promise<string | undefined>;
  /** Builds the pair only when its turn comes. Resolves to undefined if the judge stopped first. */
  ask(pair: () => Pair): Promise<Answer | undefined>;
  stop(reason: string): void;
}

export function opposite(verdict: Verdict): Verdict {
  return verdict === 'SUPPORTED' ? 'NOT_SUPPORTED' : 'SUPPORTED';
}
