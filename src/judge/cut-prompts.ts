// Some servers cut a prompt to their context size and answer as if they had read it all.
import { type Message, messagesFor, PROBE } from './prompt.ts';
import type { Completion, Failure } from './reply.ts';
import type { Pair } from './types.ts';

/** The instructions alone are longer, so a smaller count is made up. */
const FEWEST_TOKENS = 32;
/** Just under the smallest context in use, 512. */
const NEAR_A_LIMIT = 480;
/** Prose has four or five. */
const MOST_BYTES_PER_TOKEN = 6;
/** Two prompts that differ by this much should not have the same count. */
const CLEARLY_LONGER_BYTES = 32;
const PADDING = `${'one two three four '.repeat(10)}\n\n`;

/** `unknown` if a doubt could not be settled, because the judge failed or stopped. */
type Reading = 'whole' | 'cut' | 'unknown';

interface Size {
  bytes: number;
  tokens: number;
}

/**
 * Tells whether a prompt was cut. Where its token count leaves doubt, it sends the prompt again with a few more
 * words: the count of a whole prompt grows, and that of a cut one cannot.
 */
export class CutPrompts {
  /** The count for the probe, once known. A server that gives every prompt that count is not counting. */
  probeTokens?: number;
  private largest: Size = { bytes: 0, tokens: 0 };
  /** Prompts up to this size are known to be read whole. */
  private readonly whole: Size = { bytes: 0, tokens: 0 };
  private testing: Promise<unknown> = Promise.resolve();

  constructor(private readonly send: (messages: Message[]) => Promise<Completion | Failure | undefined>) {}

  async readingOf(pair: Pair, reply: Completion): Promise<Reading> {
    if (reply.promptTokens < FEWEST_TOKENS) return 'whole';
    const size = sizeOf(pair, reply);
    const { bytes, tokens } = size;
    const isStuck = tokens === this.largest.tokens && Math.abs(bytes - this.largest.bytes) >= CLEARLY_LONGER_BYTES;
    if (tokens > this.largest.tokens) this.largest = size;
    const isInDoubt = isStuck || tokens >= NEAR_A_LIMIT || bytes > tokens * MOST_BYTES_PER_TOKEN;
    if (!isInDoubt || this.isKnownWhole(size)) return 'whole';
    // One at a time, since each test may settle those that wait.
    const test = this.testing.then(() => (this.isKnownWhole(size) ? 'whole' : this.test(pair, reply)));
    this.testing = test;
    return test;
  }

  private isKnownWhole({ bytes, tokens }: Size): boolean {
    return tokens === this.probeTokens || (bytes <= this.whole.bytes && tokens <= this.whole.tokens);
  }

  private async test(pair: Pair, reply: Completion): Promise<Reading> {
    if (this.probeTokens === undefined) {
      const probe = await this.send(PROBE);
      this.probeTokens = probe?.kind === 'completion' ? probe.promptTokens : 0;
    }
    if (reply.promptTokens === this.probeTokens) return 'whole';
    // The padding goes first, since some servers leave a cached beginning out of the count.
    const longer = await this.send(messagesFor({ ...pair, premise: PADDING + pair.premise }));
    if (!longer || (longer.kind !== 'completion' && longer.kind !== 'refused')) return 'unknown';
    // A server that refuses the longer prompt cuts nothing silently, and two providers may count differently.
    const isComparable = longer.kind === 'completion' && longer.promptTokens > 0 && longer.provider === reply.provider;
    if (isComparable && longer.promptTokens <= reply.promptTokens) return 'cut';
    const { bytes, tokens } = sizeOf(pair, reply);
    this.whole.bytes = Math.max(this.whole.bytes, bytes);
    this.whole.tokens = Math.max(this.whole.tokens, tokens);
    return 'whole';
  }
}

function sizeOf(pair: Pair, { promptTokens }: Completion): Size {
  return {
    bytes: messagesFor(pair).reduce((sum, { content }) => sum + Buffer.byteLength(content), 0),
    tokens: promptTokens,
  };
}
