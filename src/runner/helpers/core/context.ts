// The helpers of one shell share a context. That shell is a plan, a command of the config, or the shell of `warden up`.

import { setMaxListeners } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { UsageError } from '../../../base/errors.ts';
import { ifPresent } from '../../../base/files.ts';
import type { IdleConnection } from '../../../base/postgres/idle-connection.ts';
import type { Bytes } from '../../../base/text.ts';
import { shellQuote, toBytes } from '../../../base/text.ts';
import type { Chromium } from '../../../machine/browser/chromium.ts';
import type { Request } from '../../../machine/channel/request.ts';
import type { Job } from '../../../machine/jobs/job.ts';
import { signalAll } from '../../../machine/process/processes.ts';
import type { BackgroundJob, Shell } from '../../../machine/process/shell.ts';
import type { Lease } from '../../../machine/sandbox/lease.ts';
import type { JobEnvironment } from '../../../machine/services/job-environment.ts';
import type { ServiceLogs } from '../../../machine/services/service-logs.ts';
import type { ResultSink } from '../../../records/events/attempt-event.ts';
import type { KeepFile } from '../../../records/events/evidence.ts';
import type { Result } from '../../../records/events/types.ts';
import type { SourcedFiles } from '../../instrument/sourced-files.ts';
import type { RunRecorder } from '../../recording/run-recorder.ts';
import type { Examiner } from '../../verdict/examiner.ts';
import type { Jq } from '../json/jq.ts';
import type { Bounds } from './bounds.ts';
import type { Answer } from './replies.ts';
import { Replies } from './replies.ts';
import type { Held, State } from './tries.ts';
import { isFailure, Tries } from './tries.ts';

// biome-ignore lint/suspicious/noConfusingVoidType: nobody waits for the answer to most requests
export type Handler = (request: Request, context: HelperContext) => Answer | void | Promise<Answer>;

/** A context has these parts only if its shell is a plan. */
export interface PlanParts {
  job: Job;
  examiner: Examiner;
  background: Map<number, BackgroundJob>;
  sourced: SourcedFiles;
  bounds: Bounds;
  connection: IdleConnection;
  runRecorder: RunRecorder;
  logs: ServiceLogs;
  /** Returns the id of the destructive plan that has failed on this plan's database, if there is one. */
  failedDestructivePlan(): string | undefined;
}

/** A context has these once its shell has called a browser helper. */
export interface OpenPages {
  /** Brings the cookies of the sender's session into step with those of its page. */
  shareCookies(request: Request): Promise<void>;
  /** Waits until the pages have reported the errors that they have had so far. */
  catchUp(): Promise<void>;
  /** Stores the traces that `--trace` asks for, and returns a note on each. */
  keepTraces(keep: KeepFile): Promise<string[]>;
  close(): void;
}

export type Shown = Pick<Result, 'evidence' | 'lateEvidence' | 'since'>;

export interface HelperContextParts {
  shell: Shell;
  environment: JobEnvironment;
  emit: ResultSink;
  jq: Jq;
  chromium: Chromium;
  state?: State;
  lease?: Lease;
  plan?: PlanParts;
}

export class HelperContext {
  readonly tries: Tries;
  readonly replies: Replies;
  /** Makes the evidence for a failure that brings none of its own. */
  latestEvidence: () => Shown = () => ({ evidence: [] });
  pages?: OpenPages;
  /** No request is answered until this settles. */
  pause?: Promise<unknown>;
  private readonly closing = new AbortController();
  readonly closed: AbortSignal = this.closing.signal;

  constructor(readonly parts: HelperContextParts) {
    // Each background job of a plan may be waiting on this signal.
    setMaxListeners(0, this.closed);
    this.tries = new Tries(parts.shell, parts.state);
    this.replies = new Replies(parts.shell.channel, {
      beforeEach: () => parts.emit({ type: 'answering' }),
      isLost: (request) => this.damaged(request),
    });
  }

  readonly mask = (text: string): string => this.parts.environment.masker.mask(text);

  holdAnswersUntil(settled: Promise<unknown>): void {
    const pause = Promise.allSettled([this.pause, settled]).then(() => {
      if (this.pause === pause) this.pause = undefined;
    });
    this.pause = pause;
  }

  /** The signal is aborted once the sender of a request is gone. */
  signalOf({ inTry }: Request): AbortSignal {
    return this.tries.signalOf(inTry) ?? this.closed;
  }

  /** Has the sender of a request run this bash, with its own variables and descriptors. Returns the status. */
  runInShell(request: Request, code: Bytes): Promise<number> {
    return this.replies.runInShell(request, code, this.signalOf(request));
  }

  /** Has the sender of a request run this bash, and returns what it prints. */
  async readFromShell(request: Request, code: Bytes): Promise<Bytes> {
    const file = this.replies.newFile();
    await this.runInShell(request, `${code} >|${toBytes(shellQuote(file))}`);
    const output = ifPresent(() => readFileSync(file, 'latin1'));
    rmSync(file, { force: true });
    return output ?? '';
  }

  /** Records a result, an observation or a change, or holds it back in the try with this id. */
  add(given: Held, inTry: string | undefined): void {
    const { emit } = this.parts;
    const wantsEvidence = isFailure(given) && !given.evidence && (!given.place || given.name === '_error');
    const held = wantsEvidence ? { ...given, ...this.latestEvidence() } : given;
    // A halt ends the plan, so no later try can clear it.
    if (held.name !== '_halt' && this.tries.hold(inTry, held)) return;
    if (typeof held === 'function') held();
    else if ('status' in held) emit({ type: 'result', result: held });
    else emit({ type: 'observation', observation: held });
  }

  record(request: Request, result: Result): void {
    this.add({ ...result, lines: this.linesOf(request) }, request.inTry);
  }

  /** Reports what a handler has thrown, which is the plan's misuse of a helper or else a fault in warden. */
  reportFailure(error: unknown, request: Request): void {
    const { emit } = this.parts;
    if (error instanceof UsageError) {
      const fault = { name: '_usage', message: error.message, lines: this.linesOf(request) } as const;
      emit({ type: 'fault', fault, inTry: request.inTry ?? '' });
    } else emit({ type: 'error', error });
  }

  /** Ends the plan when a request or its answer is lost, since the sender may otherwise wait for ever. */
  damaged(request: Request): void {
    const { shell, plan, emit } = this.parts;
    const message =
      'a result was lost on its way to the runner; is the temporary folder full, or did the plan empty it?';
    emit({ type: 'fault', fault: { name: '_damaged', message, lines: this.linesOf(request) }, inTry: '' });
    if (plan) plan.examiner.clues.halted = true;
    if (!plan?.examiner.hasEnded) signalAll([shell], 'SIGTERM');
  }

  /** Ends whatever check still runs. */
  close(): void {
    this.closing.abort();
    this.replies.close();
  }

  linesOf({ lines }: Request): number[] {
    return this.parts.plan?.examiner.inPlan(lines) ?? lines;
  }
}

/** Makes a function that gives each context one value of its own, such as its HTTP sessions. */
export function perContext<Value>(make: (context: HelperContext) => Value): (context: HelperContext) => Value {
  const values = new WeakMap<HelperContext, Value>();
  return (context) => values.getOrInsertComputed(context, () => make(context));
}

/** Wraps the handler of a request that means nothing outside a plan, where it gets a "no". */
export function inPlan(
  handle: (request: Request, plan: PlanParts, context: HelperContext) => ReturnType<Handler>,
): Handler {
  return (request, context) => context.parts.plan && handle(request, context.parts.plan, context);
}
