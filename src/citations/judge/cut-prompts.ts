// Some servers cut a prompt to their context size and answer as if they had read it all.

import type { Pair } from './core/types.ts';
import { type Message, messagesFor, PROBE } from './prompt.ts';
import type { Completion, Failure } from './reply.ts';

/** The instructions alone have more tokens than this, so a server that reports fewer is not really counting. */
const FEWEST_TOKENS = 32;
/** This count is just under 512, the smallest context in use. */
const NEAR_A_LIMIT = 480;
/** Prose has four or five bytes to a token, so more than this suggests a cut. */
const MOST_BYTES_PER_TOKEN = 6;
/** Two prompts that differ by this much should not have the same count. */
const CLEARLY_LONGER_BYTES = 32;
/** The larger padding is for servers that round their counts. */
const PADDINGS_IN_WORDS = [40, 600];

/** A reading is `unknown` if the judge failed or stopped before a doubt was settled. */
type Reading = 'whole' | 'cut' | 'unknown';

/**
 * Tells whether a prompt was cut. No text has more tokens than bytes, so a prompt is whole if the server has once
 * counted as many tokens as it has bytes. Where the context is too small to show that, the prompt is sent again
 * with more words: the count of a whole prompt grows, and that of a cut one cannot.
 */
export class CutPrompts {
  /** The probe's token count, once known. A server that gives every prompt that count is not counting. */
  probeTokens?: number;
  private largest = { bytes: 0, tokens: 0 };
  /** The context holds at least this many tokens. */
  private context = 0;
  private hasSmallContext = false;
  private testing: Promise<unknown> = Promise.resolve();

  constructor(private readonly send: (messages: Message[]) => Promise<Completion | Failure | undefined>) {}

  async readingOf(pair: Pair, reply: Completion): Promise<Reading> {
    const tokens = reply.promptTokens;
    if (tokens < FEWEST_TOKENS) return 'whole';
    const bytes = messagesFor(pair).reduce((sum, { content }) => sum + Buffer.byteLength(content), 0);
    const isStuck = tokens === this.largest.tokens && Math.abs(bytes - this.largest.bytes) >= CLEARLY_LONGER_BYTES;
    if (tokens > this.largest.tokens) this.largest = { bytes, tokens };
    if (!isStuck && tokens < NEAR_A_LIMIT && bytes <= tokens * MOST_BYTES_PER_TOKEN) return 'whole';
    // The tests run one at a time, since each result may settle the prompts that are waiting.
    const fits = this.testing.then(() => this.isSureToFit(pair, bytes, tokens));
    this.testing = fits;
    return (await fits) ? 'whole' : this.growsWhenPadded(pair, reply);
  }

  private async isSureToFit(pair: Pair, bytes: number, tokens: number): Promise<boolean> {
    if (this.probeTokens === undefined) {
      const probe = await this.send(PROBE);
      this.probeTokens = probe?.kind === 'completion' ? probe.promptTokens : 0;
    }
    if (tokens === this.probeTokens || bytes <= this.context) return true;
    if (this.hasSmallContext) return false;
    const large = await this.sendPadded(pair, bytes);
    if (large?.kind === 'completion') this.context = Math.max(this.context, large.promptTokens);
    this.hasSmallContext = bytes > this.context;
    return !this.hasSmallContext;
  }

  private async growsWhenPadded(pair: Pair, { provider, promptTokens }: Completion): Promise<Reading> {
    for (const words of PADDINGS_IN_WORDS) {
      const longer = await this.sendPadded(pair, words);
      if (longer?.kind === 'refused') return 'whole';
      if (longer?.kind !== 'completion') return 'unknown';
      // Two providers may count differently.
      if (longer.promptTokens === 0 || longer.provider !== provider) return 'whole';
      if (longer.promptTokens !== promptTokens) return longer.promptTokens > promptTokens ? 'whole' : 'cut';
    }
    return 'cut';
  }

  /** The padding goes first, since some servers leave a cached beginning out of the count. */
  private sendPadded(pair: Pair, words: number): Promise<Completion | Failure | undefined> {
    const padding = 'one two three four '.repeat(Math.ceil(words / 4));
    return this.send(messagesFor({ ...pair, premise: `${padding}\n\n${pair.premise}` }));
  }
}
