// `warden_eventually`. What a try records is held back, and only the last try's counts.
import { setTimeout as sleep } from 'node:timers/promises';
import { getOrAdd } from '../base/groups.ts';
import type { Question } from '../events/messages.ts';
import type { Observation, Result } from '../events/types.ts';

const PAUSE_MS = { first: 15, growth: 1.4, longest: 250 };
/** Even a wait of no time has one try, which gets this long. */
const SHORTEST_MS = 1000;

export type Held = Result | Observation;

interface Try {
  held: Held[];
  /** Aborted when it is killed. */
  killing: AbortController;
}

interface Poll {
  deadline: number;
  count: number;
  timer?: NodeJS.Timeout;
  /** The last try that ran to its end. */
  previous?: Held[];
}

export interface LastTry {
  held: Held[];
  /** Why the wait has failed, where no assertion says so. */
  failure?: string;
}

export function isFailure(held: Held): held is Result {
  return 'status' in held && held.status === 'fail';
}

export class Tries {
  private readonly tries = new Map<string, Try>();
  private readonly polls = new Map<string, Poll>();

  /** The plan has called `warden_halt`, so no try is worth another. */
  isHalted = false;

  constructor(private readonly kill: (pid: number) => void) {}

  /** False if there is no such try going on. */
  hold(id: string | undefined, held: Held): boolean {
    return Boolean(id && this.tries.get(id)?.held.push(held));
  }

  signalOf(id: string | undefined): AbortSignal | undefined {
    return this.tries.get(id ?? '')?.killing.signal;
  }

  begin({ poll: name, id, pid, seconds }: { poll: string; id: string; pid: number; seconds: number }): void {
    const poll = getOrAdd(this.polls, name, () => ({ deadline: Date.now() + 1000 * seconds, count: 0 }));
    const killing = new AbortController();
    this.tries.set(id, { held: [], killing });
    poll.count++;
    const end = (): void => {
      this.kill(pid);
      killing.abort();
    };
    poll.timer = setTimeout(end, Math.min(seconds === 0 ? SHORTEST_MS : poll.deadline - Date.now(), 2 ** 31 - 1));
  }

  /** Undefined once it is time for another try. `hasPrintedFailure` is about its output, which is not read yet. */
  async end(
    { poll: name, id, status, seconds }: Extract<Question, { about: 'tried' }>,
    hasPrintedFailure: boolean,
  ): Promise<LastTry | undefined> {
    const [poll, own] = [this.polls.get(name), this.tries.get(id)];
    if (!poll || !own) return { held: [], failure: 'could not be tried' };
    clearTimeout(poll.timer);
    const wasKilled = own.killing.signal.aborted;
    const held = [...own.held];
    if (this.isHalted || (status === 0 && !wasKilled && !hasPrintedFailure && !held.some(isFailure)))
      return this.close(name, id, { held });
    const left = poll.deadline - Date.now();
    if (left > 2 * PAUSE_MS.first && !wasKilled) {
      poll.previous = held;
      // Whatever the try has left running may still report, and that is dropped too.
      own.held = [];
      await sleep(Math.min(PAUSE_MS.first * PAUSE_MS.growth ** (poll.count - 1), PAUSE_MS.longest, left / 2));
      return undefined;
    }
    // A try that was cut short has seen nothing, so the one before it speaks.
    const last = wasKilled && poll.previous?.some(isFailure) ? poll.previous : held;
    const waited = `after ${seconds} s and ${poll.count} ${poll.count === 1 ? 'try' : 'tries'}`;
    const withWait = (one: Held): Held => (isFailure(one) ? { ...one, remark: `still so ${waited}` } : one);
    const failure = wasKilled ? `had not ended ${waited}` : `still failed with status ${status} ${waited}`;
    return this.close(name, id, {
      held: last.map(withWait),
      failure: last.some(isFailure) || hasPrintedFailure ? undefined : failure,
    });
  }

  /** The failures of the tries that their plan's end has cut short. */
  abandon(pid: number | undefined): Held[] {
    return [...this.polls].flatMap(([name, { count, timer }]) => {
      // A wait in a background job goes on.
      if (!name.includes(`.${pid}.`)) return [];
      clearTimeout(timer);
      return this.tries.get(`${name}.${count}`)?.held.filter(isFailure) ?? [];
    });
  }

  private close(name: string, id: string, last: LastTry): LastTry {
    this.polls.delete(name);
    this.tries.delete(id);
    return last;
  }
}
