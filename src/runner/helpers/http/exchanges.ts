// A check reads the response to the last request that its shell made, or waited for in the foreground.
//
// Each process has the id of the last request that it knows of, and hands that on to its children. So the requests
// form a tree, and a check goes down from the one that it knows, through those of processes that have ended.
// A probe gives each background job an id of its own to start from, so no other process finds the job's requests.
import { HelperError, UsageError } from '../../../base/errors.ts';
import type { Request } from '../../../machine/channel/request.ts';
import type { LogMark } from '../../../machine/services/service-logs.ts';
import type { Evidence } from '../../../records/events/evidence.ts';
import { type HelperContext, perContext } from '../core/context.ts';
import type { CheckInvocation, Invocation } from '../core/declare.ts';
import type { ShellField } from '../core/shell-facts.ts';
import type { Response } from './response.ts';
import { inSession } from './session-names.ts';

/** One plan's bodies may take this much memory together. The oldest are dropped first, and the newest always stays. */
const KEPT_BYTES = 128e6;
const SENT_SHOWN = 20_000;

/** A place says which of a plan's processes a request comes from. core/shell-facts.ts has the bash that sends it. */
interface Place {
  pid: number;
  /** This is the sender's `$$`, which subshells share. */
  script: number;
  /** This is the sender's `$!`, the pid of its latest background job. */
  job: number;
  /** If the sender runs inside an argument of a check, this names that argument. */
  argument: string;
}

export class Exchange {
  title = 'A request';
  sent = '';
  response?: Response;
  /** This gives the reason when there is no response. */
  problem = 'it was cut short';
  /** A call or a mail that never came is no request, so these words then stand for the whole reason. */
  absence?: string;

  constructor(
    readonly id: string,
    readonly place: Place,
    /** `since` marks the services' logs as the request began. */
    readonly start: { session: string; since?: LogMark },
  ) {}

  get answer(): Response {
    if (this.response) return this.response;
    throw new HelperError(this.whyUnanswered);
  }

  private get whyUnanswered(): string {
    return this.absence ?? `the request got no complete answer (${this.problem})`;
  }

  /** Describes the exchange for a failure's report. The text may hold secrets, so it must still be masked and cut. */
  evidence(mask: (text: string) => string): Evidence {
    const { response, sent } = this;
    const notable = ['content-type', 'location'].flatMap(
      (name) => response?.header(name)?.replace(/^/, `${name}: `) ?? [],
    );
    const lines = [
      sent && `> ${sent.includes('\0') ? '(bytes that are not text)' : sent.slice(0, SENT_SHOWN)}`,
      `< ${response ? [response.status, ...notable].filter(Boolean).join('; ') : this.whyUnanswered}`,
      response?.readable(mask),
    ];
    return {
      kind: 'exchange',
      title: this.title + inSession(this.start.session),
      text: lines.filter(Boolean).join('\n'),
    };
  }
}

export const exchangesOf: (context: HelperContext) => Exchanges = perContext((context) => new Exchanges(context));

/** Returns the response that a helper is to read. A check that fails then shows its exchange. */
export function lastResponse({ request, context, show }: Invocation & Partial<CheckInvocation>): Response {
  const exchange = exchangesOf(context).meantBy(request);
  show?.(() => exchange.evidence(context.mask), exchange.start.since);
  return exchange.answer;
}

class Exchanges {
  /** A background job's first id stands for the exchange that was the last when it started. */
  private readonly byId = new Map<string, Exchange | undefined>();
  /** This maps the id of a request to the exchanges whose senders knew it as their last one. */
  private readonly following = new Map<string, Exchange[]>();
  /** These pids have been seen in `$!`. A child script has no probes, so this is all that is known of its jobs. */
  private readonly jobs = new Set<number>();
  /** These are the pids of `< <(…)`, which show up in `$!` although they are not background jobs. */
  readonly inputs = new Set<number>();
  private readonly withBodies: Response[] = [];
  private bytes = 0;

  constructor(private readonly context: HelperContext) {}

  begin(request: Request<ShellField>): Exchange {
    const since = this.context.parts.plan?.logs.mark();
    const exchange = new Exchange(request.text('id'), this.placeOf(request), {
      session: request.text('session'),
      since,
    });
    this.byId.set(exchange.id, exchange);
    this.following.getOrInsert(request.text('after'), []).push(exchange);
    this.context.latestEvidence = () => ({ evidence: [exchange.evidence(this.context.mask)], since });
    return exchange;
  }

  keep(exchange: Exchange, response: Response): void {
    exchange.response = response;
    this.bytes += response.size;
    while (this.bytes > KEPT_BYTES && this.withBodies.length > 0) {
      const oldest = this.withBodies.shift() as Response;
      this.bytes -= oldest.size;
      oldest.dropBody('its body is no longer kept, since so many have come after it');
    }
    this.withBodies.push(response);
  }

  /** Gives a background job that is about to start its own id for the current last exchange. */
  fork(request: Request<ShellField>): void {
    this.byId.set(request.text('id'), this.lastOf(request));
  }

  /** Returns the exchange that a check is to read. Throws if there is none, or if it is unclear which is meant. */
  meantBy(request: Request<ShellField>): Exchange {
    const reader = this.placeOf(request);
    const last = this.lastOf(request);
    if (!last) throw new HelperError('there is no response to check; call warden_http first');
    const { script, job, pid } = last.place;
    if (this.takeArgument(request, last))
      throw new UsageError(
        'a request was made while the arguments of this helper expanded, so it would read that response. Fetch that value before the request that the check means',
      );
    const mayBeJobs =
      last.id !== request.text('after') && script === reader.script && job !== reader.job && pid !== script;
    const { plan, shell } = this.context.parts;
    const hasProbes = plan !== undefined && script === shell.pid;
    if (mayBeJobs && !hasProbes)
      throw new HelperError(
        'this script has background jobs, and warden cannot tell whether the last request was one of theirs. Make the request in the shell that checks it',
      );
    return last;
  }

  /** Tells whether the last request was made in an argument of this check. If so, later checks may read it. */
  takeArgument(request: Request<ShellField>, last: Exchange | undefined = this.lastOf(request)): boolean {
    if (!last?.place.argument || last.place.argument === request.text('argument')) return false;
    last.place.argument = request.text('argument');
    return true;
  }

  lastOf(request: Request<ShellField>): Exchange | undefined {
    const reader = this.placeOf(request);
    const { machine } = this.context.parts.environment;
    const counts = ({ place: { pid, job } }: Exchange): boolean =>
      job !== reader.pid && (this.inputs.has(pid) || (!this.jobs.has(pid) && !machine.isRunning(pid)));
    for (let id = request.text('after'); ; ) {
      const next = this.following.get(id)?.findLast(counts);
      if (!next) return this.byId.get(id);
      id = next.id;
    }
  }

  private placeOf(request: Request<ShellField>): Place {
    const [pid = 0, script = 0, job = 0] = request.text('from').split(' ').map(Number);
    if (job) this.jobs.add(job);
    return { pid, script, job, argument: request.text('argument') };
  }
}
