// Binds the floors and ceilings of a run's plans in state, and decides when a value is to be compared with one instead.

import { isInCi } from '../../../base/settings.ts';
import { asNumber, type Bytes, fromBytes, toBytes } from '../../../base/text.ts';
import type { Job } from '../../../machine/jobs/job.ts';
import type { Status } from '../../../records/events/status.ts';
import type { RunRecorder } from '../../recording/run-recorder.ts';
import type { State } from './tries.ts';

export interface Bound {
  kind: 'floor' | 'ceiling';
  name: string;
  /** This number is bound, if there is no bound yet. */
  value: string;
  compare(bound: string): { passed: boolean; detail: string };
  companion?(): Companion;
}

/** A companion is a file that is bound together with the number. The state key `key` names it. */
interface Companion {
  key: string;
  value: string;
  content: string;
  save(): void;
  withdraw(): void;
}

export interface Comparison {
  status: Status;
  detail: string;
  /** The caller runs this once the binding is final. A binding in a discarded try never is. */
  effect?: () => void;
}

export class Bounds {
  private readonly rebound = new Set<string>();
  private readonly owners = new Map<string, Job>();
  private readonly undoings = new Map<Job, (() => void)[]>();

  /** `rebind` has the names that this run binds anew. */
  constructor(
    private readonly runRecorder: RunRecorder,
    private readonly rebind: readonly string[],
  ) {}

  /** Returns the names given to `--rebind` that no plan has measured. */
  unused(): string[] {
    return this.rebind.filter((name) => !this.rebound.has(`${name}_floor`) && !this.rebound.has(`${name}_ceiling`));
  }

  /** Takes back what a plan has bound, since a retry replaces that attempt. */
  undo(job: Job): void {
    for (const undo of this.undoings.get(job)?.toReversed() ?? []) undo();
    this.undoings.delete(job);
  }

  hold(bound: Bound, job: Job, state: State = this.runRecorder.state): Comparison {
    const { kind, name } = bound;
    const key = `${name}_${kind}`;
    const refused = (detail: string): Comparison => ({ status: 'fail', detail });
    const owner = this.owners.getOrInsertComputed(key, () => job);
    if (owner !== job)
      return refused(
        `the plan ${owner.plan.id} uses the ${kind} ${name} too, and both would be held to one number; rename one`,
      );
    const stored = state.get(toBytes(key));
    const isRebinding = this.rebind.includes(name) && !this.rebound.has(key);
    if (stored === undefined && !isRebinding && isInCi(this.runRecorder.environment.variables))
      return refused(
        `${name} has no ${kind}, and CI binds none by itself. If the check is new or renamed, bind it on your machine and commit runs/: warden run --rebind ${name}`,
      );
    if (stored === undefined || isRebinding) return this.bind(bound, job, state);
    if (asNumber(stored) === undefined)
      return refused(`the state key ${key} is not a number; bind it again with: warden run --rebind ${name}`);
    const { passed, detail } = bound.compare(stored);
    const advice = `${detail.includes('\n') ? '\n' : '. '}If that is meant: warden run --rebind ${name}`;
    return passed ? { status: 'pass', detail } : refused(detail + advice);
  }

  private bind({ kind, name, value, companion }: Bound, job: Job, state: State): Comparison {
    const key = `${name}_${kind}`;
    if (!this.runRecorder.keepsTrail)
      return {
        status: 'skip',
        detail: `${value} is not bound as the ${kind}, since this run keeps no trail`,
        effect: () => void this.rebound.add(key),
      };
    const file = companion?.();
    const entries = [[key, value], ...(file ? [[file.key, file.value]] : [])].map(
      (pair) => pair.map(toBytes) as [Bytes, Bytes],
    );
    if (entries.some(state.isSecret) || this.runRecorder.masker.holdsSecret(toBytes(file?.content ?? '')))
      return { status: 'fail', detail: `the ${kind} cannot be bound, since it holds a secret` };
    const before = entries.map(([one]) => [one, state.get(one)] as const);
    const undo = (): void => {
      const lasting = this.runRecorder.state;
      this.rebound.delete(key);
      file?.withdraw();
      for (const [one, old] of before) {
        if (old === undefined) lasting.unset(one);
        else lasting.set(one, old);
      }
    };
    // The file is written first, so that no state names a file that is not there.
    file?.save();
    for (const entry of entries.toReversed()) state.set(...entry);
    const effect = (): void => {
      this.rebound.add(key);
      this.undoings.getOrInsert(job, []).push(undo);
    };
    const old = before[0]?.[1];
    return {
      status: 'pass',
      detail: `${value} is bound as the ${kind}${old ? `, in place of ${fromBytes(old)}` : ''}`,
      effect,
    };
  }
}
