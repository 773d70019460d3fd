import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { duration } from '../../base/text.ts';
import { type JudgeSettings, missingKey } from './core/settings.ts';
import type { Answer, Judge, Pair, Usage, Verdict } from './core/types.ts';
import { CutPrompts } from './cut-prompts.ts';
import { Limiter } from './limiter.ts';
import { Parameters } from './parameters.ts';
import { type Message, messagesFor, PROBE, parseVerdict, withoutReasoning } from './prompt.ts';
import type { Completion, Failure } from './reply.ts';
import { pauseWhenThrottled, RetryBudget } from './retry.ts';
import { withoutEchoes } from './scrub.ts';
import { Transport } from './transport.ts';

const ATTEMPTS = 10;
const PROBE_ATTEMPTS = 4;
/** At temperature 0, asking again seldom changes a reply. */
const ATTEMPTS_FOR_A_VERDICT = 3;
/** Calls in flight are paid for, so they get this long to land after a stop. */
const LANDING_MS = 2000;
/** After this many questions in a row have run out of retries, a probe decides whether to go on. */
const OUTAGE_SIGNS = 8;
const HOPELESS = { errors: 64, share: 0.8 };
const NOTICEABLE_MS = 2000;
const NO_PAIR: Pair = { premise: '', hypothesis: '' };

/** A model behind an OpenAI-compatible server. */
export class ModelJudge implements Judge {
  readonly usage: Usage = { promptTokens: 0, completionTokens: 0, retries: 0 };
  stopped?: string;
  private readonly transport: Transport;
  private readonly parameters: Parameters;
  private readonly limiter: Limiter;
  private readonly cutPrompts = new CutPrompts((messages) => this.sendPatiently(messages));
  private readonly stopping = new AbortController();
  private verdicts = 0;
  private errors = 0;
  private exhaustedInARow = 0;
  /** When the failures since the last verdict began, and what the latest one was. */
  private stall?: { since: number; what: string };
  private outageCheck?: Promise<void>;

  constructor(private readonly settings: JudgeSettings) {
    this.transport = new Transport(settings);
    this.parameters = new Parameters(settings);
    this.limiter = new Limiter(settings.concurrency);
    setMaxListeners(0, this.stopping.signal);
  }

  get adapted(): string[] {
    return this.parameters.adapted;
  }

  get trouble(): string | undefined {
    return this.stall && this.stalledMs() > NOTICEABLE_MS
      ? `retrying for ${duration(this.stalledMs())} after ${this.stall.what}`
      : undefined;
  }

  async probe(): Promise<string | undefined> {
    const missing = missingKey(this.settings);
    if (missing) return missing;
    const outcome = await this.sendPatiently(PROBE);
    if (!outcome) return this.stopped;
    if (outcome.kind !== 'completion') return this.reasonOf(outcome, NO_PAIR);
    this.cutPrompts.probeTokens = outcome.promptTokens;
    return isStillReasoning(outcome) ? this.outOfTokens().what : undefined;
  }

  async ask(buildPair: () => Pair): Promise<Answer | undefined> {
    const budget = new RetryBudget(ATTEMPTS, this.settings.retryMs);
    let nonVerdicts = 0;
    for (let attempt = 0; ; attempt++) {
      await this.limiter.acquire(attempt > 0);
      if (this.stopped) return void this.limiter.release();
      if (attempt > 0) this.usage.retries++;
      const pair = buildPair();
      const sentAt = Date.now();
      const outcome = await this.send(messagesFor(pair), pair);
      // A server that takes one call at a time queues the rest, and a long queue would time them out.
      if (Date.now() - sentAt > this.settings.timeoutMs / 2) this.limiter.lower();
      const verdict = outcome.kind === 'completion' ? parseVerdict(outcome.content) : undefined;
      if (outcome.kind === 'completion' && verdict) {
        this.succeeded();
        return this.unlessCut(pair, outcome, verdict);
      }
      const failure = outcome.kind === 'completion' ? this.nonVerdict(outcome, ++nonVerdicts) : outcome;
      const pause = this.pauseAfter(failure, budget);
      if (pause === undefined) {
        const answer = await this.giveUp(failure, pair);
        this.limiter.release();
        return answer;
      }
      // When the server asks for less, the slot stays taken, so that no other question fills the gap.
      const keepsSlot = failure.kind === 'throttled' || failure.waitMs;
      if (keepsSlot) await this.pause(pause);
      this.limiter.release();
      if (!keepsSlot) await this.pause(pause);
    }
  }

  stop(reason: string): void {
    if (this.stopped) return;
    this.stopped = reason;
    this.stopping.abort();
    setTimeout(() => this.transport.abort(), LANDING_MS).unref();
  }

  /** A verdict on part of a prompt must never reach the disk, where a resume would find it. */
  private async unlessCut(pair: Pair, reply: Completion, verdict: Verdict): Promise<Answer | undefined> {
    const reading = await this.cutPrompts.readingOf(pair, reply);
    if (reading === 'cut')
      this.stop(
        `the server cuts long prompts: usage.prompt_tokens stops growing at ${reply.promptTokens}, so the judge sees truncated text; give the server a larger context`,
      );
    if (reading === 'whole') return { verdict, model: reply.model, provider: reply.provider };
    return this.stopped ? undefined : { verdict: 'ERROR', error: 'the check for a cut prompt got no answer' };
  }

  /** Sends a request of the judge's own, such as a probe, with retries. Resolves to undefined if the judge stops. */
  private async sendPatiently(messages: Message[]): Promise<Completion | Failure | undefined> {
    // Time already lost to an outage counts against the retry time.
    const budget = new RetryBudget(PROBE_ATTEMPTS, Math.max(NOTICEABLE_MS, this.settings.retryMs - this.stalledMs()));
    while (!this.stopped) {
      const outcome = await this.send(messages, NO_PAIR);
      const pause = outcome.kind === 'completion' || isFinal(outcome) ? undefined : budget.pauseAfter(outcome);
      if (pause === undefined) return outcome;
      await this.pause(pause);
    }
    return undefined;
  }

  private async send(messages: Message[], pair: Pair): Promise<Completion | Failure> {
    const { fields } = this.parameters;
    const { outcome, spent } = await this.transport.send(fields, messages);
    this.usage.promptTokens += spent?.promptTokens ?? 0;
    this.usage.completionTokens += spent?.completionTokens ?? 0;
    if (spent?.cost !== undefined) this.usage.cost = (this.usage.cost ?? 0) + spent.cost;
    const hasAdapted = outcome.kind !== 'completion' && this.parameters.adaptTo(outcome, fields, pair);
    return hasAdapted ? this.send(messages, pair) : outcome;
  }

  private succeeded(): void {
    this.verdicts++;
    this.exhaustedInARow = 0;
    this.stall = undefined;
    this.limiter.raise();
    this.limiter.release();
  }

  private pauseAfter(failure: Failure, budget: RetryBudget): number | undefined {
    if (isFinal(failure)) return undefined;
    this.stall = { since: this.stall?.since ?? Date.now(), what: failure.what };
    if (failure.kind !== 'throttled') return budget.pauseAfter(failure);
    this.limiter.lower();
    return pauseWhenThrottled(failure, this.stalledMs(), this.settings.retryMs);
  }

  private stalledMs(): number {
    return this.stall ? Date.now() - this.stall.since : 0;
  }

  private nonVerdict(reply: Completion, count: number): Failure {
    if (isStillReasoning(reply)) return this.outOfTokens();
    const cut = reply.ranOutOfTokens ? ', and ran out of tokens (WARDEN_NLI_MAX_TOKENS)' : '';
    return {
      kind: count < ATTEMPTS_FOR_A_VERDICT ? 'transient' : 'refused',
      what: `the reply was not a verdict${cut}`,
    };
  }

  private outOfTokens(): Failure {
    return {
      kind: 'refused',
      what: `the model used up all ${this.settings.maxTokens} tokens on reasoning before it answered; raise WARDEN_NLI_MAX_TOKENS`,
    };
  }

  /** Returns the question's error, or undefined if the failure ends the whole measurement. */
  private async giveUp(failure: Failure, pair: Pair): Promise<Answer | undefined> {
    const reason = this.reasonOf(failure, pair);
    if (failure.kind === 'fatal' || this.waitsTooLong(failure)) this.stop(reason);
    else if (failure.kind === 'throttled')
      this.stop(`the rate limit has not lifted within WARDEN_NLI_RETRY_SECONDS: ${reason}`);
    else if (failure.kind === 'transient' && ++this.exhaustedInARow >= OUTAGE_SIGNS) await this.checkForOutage();
    if (this.stopped) return undefined;
    if (++this.errors >= HOPELESS.errors && this.errors > HOPELESS.share * (this.errors + this.verdicts))
      this.stop(`nearly every call fails: ${reason}`);
    return { verdict: 'ERROR', error: reason };
  }

  /** A probe shows whether the judge is down, or only these questions fail. */
  private checkForOutage(): Promise<void> {
    this.outageCheck ??= this.probe().then((problem) => {
      if (problem) this.stop(`the judge has stopped answering: ${problem}`);
      this.exhaustedInARow = 0;
      this.outageCheck = undefined;
    });
    return this.outageCheck;
  }

  private waitsTooLong({ waitMs = 0 }: Failure): boolean {
    return waitMs > this.settings.retryMs;
  }

  private reasonOf(failure: Failure, pair: Pair): string {
    const said = failure.said && withoutEchoes(failure.said, pair);
    const wait = this.waitsTooLong(failure)
      ? `; the server asks for a wait of ${duration(failure.waitMs ?? 0)}, over WARDEN_NLI_RETRY_SECONDS`
      : '';
    return `${failure.what}${said ? `: ${said}` : ''}${wait}`;
  }

  private async pause(ms: number): Promise<void> {
    await sleep(ms, undefined, { signal: this.stopping.signal }).catch(() => {});
  }
}

function isFinal({ kind }: Failure): boolean {
  return kind === 'fatal' || kind === 'refused';
}

/** Some servers keep the reasoning out of the content, and some put it in. */
function isStillReasoning({ content, ranOutOfTokens }: Completion): boolean {
  return ranOutOfTokens && /^\s*(<think|$)/i.test(withoutReasoning(content));
}
