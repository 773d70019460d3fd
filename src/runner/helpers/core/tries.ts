// Keeps the tries of `warden_eventually`. What a try records or saves is held back, and only the last try's counts.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Bytes } from '../../../base/text.ts';
import { processesOf, signal, withDescendants } from '../../../machine/process/processes.ts';
import type { Shell } from '../../../machine/process/shell.ts';
import type { Observation, Result } from '../../../records/events/types.ts';
import type { RunState } from '../../recording/run-state.ts';

const PAUSE_MS = { first: 15, growth: 1.4, longest: 250 };
/** Even a wait of no time has one try, which gets this long. */
const SHORTEST_MS = 1000;

/** A try holds back results, observations, and functions that make a lasting change, such as to state. */
export type Held = Result | Observation | (() => void);
export type State = Pick<RunState, 'get' | 'set' | 'unset' | 'isSecret'>;

interface Try {
  pid: number;
  held: Held[];
  /** This is the id of the try that this one runs inside. */
  outer?: string;
  /** Only the try itself, and those inside it, see these changes to state. */
  saved: Map<Bytes, Bytes | undefined>;
  /** This is aborted when the try is killed at its deadline. */
  killing: AbortController;
}

interface Poll {
  deadline: number;
  count: number;
  timer?: NodeJS.Timeout;
  /** This is what the last try that ran to its end has held back. */
  previous?: Held[];
}

export interface LastTry {
  held: Held[];
  /** This says why the wait has failed, if no assertion says so. */
  failure?: string;
}

export function isResult(held: Held): held is Result {
  return 'status' in held;
}

export function isFailure(held: Held): held is Result & { status: 'fail' } {
  return isResult(held) && held.status === 'fail';
}

export class Tries {
  private readonly tries = new Map<string, Try>();
  private readonly polls = new Map<string, Poll>();

  /** The plan has called `warden_halt`, so no try is worth another. */
  isHalted = false;

  constructor(
    private readonly shell: Shell,
    private readonly state: State | undefined,
  ) {}

  /** Holds something back in the try with this id. Returns false if no such try is going on. */
  hold(id: string | undefined, held: Held): boolean {
    const own = this.tries.get(id ?? '');
    // A check that fails because its try was killed has seen nothing.
    if (own && !own.killing.signal.aborted) own.held.push(held);
    return own !== undefined;
  }

  signalOf(id: string | undefined): AbortSignal | undefined {
    return this.tries.get(id ?? '')?.killing.signal;
  }

  /** Returns the state as this try sees it, with its own changes laid over those of the outer tries. */
  stateIn(id: string | undefined): State | undefined {
    const own = this.tries.get(id ?? '');
    const outer = own ? this.stateIn(own.outer) : this.state;
    if (!own || !outer) return outer;
    const get = (key: Bytes): Bytes | undefined => (own.saved.has(key) ? own.saved.get(key) : outer.get(key));
    const save = (key: Bytes, value: Bytes | undefined): void => {
      own.saved.set(key, value);
      own.held.push(() => (value === undefined ? this.state?.unset(key) : this.state?.set(key, value)));
    };
    return {
      get,
      isSecret: outer.isSecret,
      set(key, value) {
        save(key, value);
        return !outer.isSecret([key, value]);
      },
      unset(key) {
        const wasThere = get(key) !== undefined;
        save(key, undefined);
        return wasThere;
      },
    };
  }

  /** Starts a try, which is killed at its poll's deadline. Without `seconds` there is no deadline. */
  begin({
    poll: name,
    id,
    pid,
    seconds,
    outer,
  }: {
    poll: string;
    id: string;
    pid: number;
    seconds?: number;
    outer?: string;
  }): void {
    const poll = this.polls.getOrInsertComputed(name, () => ({
      deadline: Date.now() + 1000 * (seconds ?? 0),
      count: 0,
    }));
    const killing = new AbortController();
    this.tries.set(id, { pid, held: [], saved: new Map(), outer, killing });
    poll.count++;
    const end = (): void => {
      this.kill(pid);
      killing.abort();
    };
    if (seconds !== undefined)
      poll.timer = setTimeout(end, Math.min(seconds === 0 ? SHORTEST_MS : poll.deadline - Date.now(), 2 ** 31 - 1));
  }

  pidOf(id: string | undefined): number | undefined {
    return this.tries.get(id ?? '')?.pid;
  }

  /** Ends a try that is the only one of its poll, and returns what it has held back. */
  take(poll: string, id: string): Held[] {
    return this.close(poll, id, { held: this.tries.get(id)?.held ?? [] }).held;
  }

  /**
   * Ends a try, and returns undefined if another is due. `hasPrintedFailure` says that the try's output, which is not
   * recorded yet, shows a failure.
   */
  async end(
    { poll: name, id, status, seconds }: { poll: string; id: string; status: number; seconds: number },
    hasPrintedFailure: boolean,
  ): Promise<LastTry | undefined> {
    const poll = this.polls.get(name);
    const own = this.tries.get(id);
    if (!poll || !own) return { held: [], failure: 'could not be tried' };
    clearTimeout(poll.timer);
    // A wait that the user has cut short says nothing about the app.
    if (this.shell.isInterrupted) return this.close(name, id, { held: [] });
    const wasKilled = own.killing.signal.aborted;
    const held = [...own.held];
    // A helper that is used wrongly would be so in every try.
    const isMisused = held.some((one) => isFailure(one) && /^_(usage|unknown_helper)$/.test(one.name));
    if (this.isHalted || isMisused || (status === 0 && !wasKilled && !hasPrintedFailure && !held.some(isFailure)))
      return this.close(name, id, { held });
    const left = poll.deadline - Date.now();
    if (left > 2 * PAUSE_MS.first && !wasKilled) {
      poll.previous = held;
      // Whatever the try has left running may still report, and that is dropped too.
      own.held = [];
      await sleep(Math.min(PAUSE_MS.first * PAUSE_MS.growth ** (poll.count - 1), PAUSE_MS.longest, left / 2));
      return undefined;
    }
    // A try that was cut short has seen nothing, so the failures of the one before it are reported.
    const last = wasKilled && poll.previous?.some(isFailure) ? poll.previous : held;
    const waited = `after ${seconds} s and ${poll.count} ${poll.count === 1 ? 'try' : 'tries'}`;
    const withWait = (one: Held): Held => (isFailure(one) ? { ...one, remark: `still so ${waited}` } : one);
    const failure = wasKilled ? `had not ended ${waited}` : `still failed with status ${status} ${waited}`;
    return this.close(name, id, {
      held: last.map(withWait),
      failure: last.some(isFailure) || hasPrintedFailure ? undefined : failure,
    });
  }

  /** Returns the failures of the tries that the plan's end has cut short. */
  abandon(): Held[] {
    return [...this.polls].flatMap(([name, { count, timer }]) => {
      // A wait in a background job goes on.
      if (!name.includes(`.${this.shell.pid}.`)) return [];
      clearTimeout(timer);
      if (this.shell.isInterrupted) return [];
      return this.tries.get(`${name}.${count}`)?.held.filter(isFailure) ?? [];
    });
  }

  private kill(pid: number): void {
    const all = processesOf([this.shell]);
    const roots = all.filter((found) => found.pid === pid);
    for (const one of withDescendants(roots, all)) signal(one, 'SIGKILL');
  }

  private close(name: string, id: string, last: LastTry): LastTry {
    const { saved = [], outer = '' } = this.tries.get(id) ?? {};
    for (const [key, value] of saved) this.tries.get(outer)?.saved.set(key, value);
    this.polls.delete(name);
    this.tries.delete(id);
    return last;
  }
}
