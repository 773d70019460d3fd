// Whoever sends requests: a plan, a command of the config, or the shell of `warden up`.

import { setMaxListeners } from 'node:events';
import type { SourcedFiles } from '../bash/instrument/sourced-files.ts';
import type { Examiner } from '../bash/verdict/examiner.ts';
import type { Evidence } from '../events/evidence.ts';
import type { OwnFailure } from '../events/failures.ts';
import type { Request } from '../events/request.ts';
import type { Observation, Result } from '../events/types.ts';
import { signalAll } from '../process/processes.ts';
import type { BackgroundJob, Shell } from '../process/shell.ts';
import type { Lease } from '../sandbox/lease.ts';
import type { Job } from '../schedule/job.ts';
import type { JobEnvironment } from '../services/job-environment.ts';
import type { Session } from '../session/session.ts';
import type { Bounds } from './bounds.ts';
import { Exchanges } from './http/exchanges.ts';
import type { Jq } from './json/jq.ts';
import { type Answer, Replies } from './replies.ts';
import { Queries } from './sql/queries.ts';
import { type Held, isFailure, type State, Tries } from './tries.ts';

// biome-ignore lint/suspicious/noConfusingVoidType: nobody waits for the answer to most requests
export type Handler = (request: Request, caller: Caller) => Answer | void | Promise<Answer>;

/** Where a caller's results go. */
export interface Outlet {
  result(result: Result): void;
  /** A failure of warden's own finding. */
  fault(name: OwnFailure, message: string, request: Request): void;
  observe(observation: Observation): void;
  note(text: string): void;
  progress(text: string): void;
  attach(name: string, fileName: string, bytes: Buffer): void;
  /** Shows a command's output, which is in this file. */
  replay(path: string): void;
  /** The sender is about to go on, and may read its log. */
  flush(): void;
  /** Something has gone wrong in warden itself. */
  onError(error: unknown): void;
}

/** What only a plan has. */
export interface PlanParts {
  job: Job;
  examiner: Examiner;
  background: Map<number, BackgroundJob>;
  sourced: SourcedFiles;
  bounds: Bounds;
  session: Session;
  /** The destructive plan that has failed where this one's database is, if one has. */
  failedDestructivePlan(): string | undefined;
}

export interface CallerParts {
  shell: Shell;
  environment: JobEnvironment;
  outlet: Outlet;
  jq: Jq;
  state?: State;
  lease?: Lease;
  plan?: PlanParts;
}

export class Caller {
  readonly tries: Tries;
  readonly replies: Replies;
  readonly exchanges: Exchanges;
  readonly queries: Queries;
  private readonly closing = new AbortController();
  readonly closed: AbortSignal = this.closing.signal;

  constructor(readonly parts: CallerParts) {
    // Each job of a plan may be waiting on it.
    setMaxListeners(0, this.closed);
    const { enclosure } = parts.environment;
    this.tries = new Tries(parts.shell, parts.state);
    this.replies = new Replies(parts.shell.channel, {
      beforeEach: () => parts.outlet.flush(),
      isLost: (request) => this.damaged(request),
    });
    this.exchanges = new Exchanges(
      (pid) => enclosure.isRunning(pid),
      (script) => parts.plan !== undefined && script === parts.shell.pid,
    );
    this.queries = new Queries(enclosure);
  }

  readonly mask = (text: string): string => this.parts.environment.masker.mask(text);

  /** Aborted once the sender of a request is gone. */
  signalOf({ inTry }: Request): AbortSignal {
    return this.tries.signalOf(inTry) ?? this.closed;
  }

  /** Records it, or holds it back in the try with this id. */
  add(given: Held, inTry: string | undefined): void {
    const { outlet } = this.parts;
    const wantsExchange = isFailure(given) && !given.evidence && (!given.place || given.name === '_error');
    const held = wantsExchange ? { ...given, evidence: this.lastExchange() } : given;
    // A halt ends the plan, so no later try can clear it.
    if (held.name !== '_halt' && this.tries.hold(inTry, held)) return;
    if (typeof held === 'function') held();
    else if ('status' in held) outlet.result(held);
    else outlet.observe(held);
  }

  /** Records the result of a request. The answer tells its sender which counter to raise. */
  record(request: Request, result: Result): Answer {
    const { lines } = request;
    this.add({ ...result, lines: this.parts.plan?.examiner.inPlan(lines) ?? lines }, request.inTry);
    return result.status === 'fail' ? undefined : '';
  }

  /** What to show under a failure that brings no evidence of its own. */
  lastExchange(): Evidence[] {
    return this.exchanges.latest ? [this.exchanges.latest.evidence(this.mask)] : [];
  }

  /** A request or its answer is lost. Its sender may be waiting for ever, so the plan is ended. */
  damaged(request: Request): void {
    const { shell, plan, outlet } = this.parts;
    const message =
      'a result was lost on its way to the runner; is the temporary folder full, or did the plan empty it?';
    outlet.fault('_damaged', message, request);
    if (plan) plan.examiner.clues.halted = true;
    if (!plan?.examiner.hasEnded) signalAll([shell], 'SIGTERM');
  }

  /** Ends whatever check still runs. */
  close(): void {
    this.closing.abort();
    this.queries.close();
    this.replies.close();
  }
}

/** For a request that means nothing outside a plan, where it gets a "no". */
export function inPlan(handle: (request: Request, plan: PlanParts, caller: Caller) => ReturnType<Handler>): Handler {
  return (request, caller) => caller.parts.plan && handle(request, caller.parts.plan, caller);
}
