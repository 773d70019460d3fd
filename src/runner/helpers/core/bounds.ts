// Compares the values of `warden_floor` and `warden_ceiling` with their stored bounds, and binds new ones.

import { addTo, getOrAdd } from '../../../base/groups.ts';
import { isInCi } from '../../../base/settings.ts';
import { asNumber, type Bytes, fromBytes, shorten, toBytes } from '../../../base/text.ts';
import type { Job } from '../../../machine/jobs/job.ts';
import type { Status } from '../../../records/events/status.ts';
import type { RunRecorder } from '../../recording/run-recorder.ts';
import type { State } from './tries.ts';

interface Reading {
  kind: 'floor' | 'ceiling';
  name: string;
  value: string;
  margin: string;
}

export interface Comparison {
  status: Status;
  detail: string;
  /** The value is a number, and so worth observing. */
  isReading: boolean;
  /** The caller runs this once the binding is final. A binding in a discarded try never is. */
  effect?: () => void;
}

export class Bounds {
  private readonly rebound = new Set<string>();
  private readonly owners = new Map<string, Job>();
  private readonly bindings = new Map<Job, { key: string; before: Bytes | undefined }[]>();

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
    const { state } = this.runRecorder;
    for (const { key, before } of this.bindings.get(job)?.toReversed() ?? []) {
      this.rebound.delete(key);
      if (before === undefined) state.unset(toBytes(key));
      else state.set(toBytes(key), before);
    }
    this.bindings.delete(job);
  }

  compare(
    { kind, name, value: given, margin: givenMargin }: Reading,
    job: Job,
    state: State = this.runRecorder.state,
  ): Comparison {
    const text = given.trim();
    const value = asNumber(text);
    const margin = asNumber(givenMargin.replace(/%$/, '') || '0');
    const refused = (detail: string): Comparison => ({ status: 'fail', detail, isReading: false });
    if (value === undefined)
      return refused(
        `${text ? `'${shorten(this.runRecorder.masker.mask(text), 80)}' is not a number` : 'the value is empty'}, so nothing is bound`,
      );
    if (margin === undefined || margin < 0)
      return refused(`the margin must be a number of at least 0, or a percentage, not '${givenMargin}'`);

    const key = `${name}_${kind}`;
    const owner = getOrAdd(this.owners, key, () => job);
    if (owner !== job)
      return refused(
        `the plan ${owner.plan.id} uses the ${kind} ${name} too, and both would be held to one number; rename one`,
      );
    const stored = state.get(toBytes(key));
    const isRebinding = this.rebind.includes(name) && !this.rebound.has(key);
    if (stored === undefined && !isRebinding && isInCi(this.runRecorder.environment.variables))
      return {
        ...refused(
          `${name} has no ${kind}, and CI binds none by itself. If it is new or renamed, bind it and commit runs/: warden run --rebind ${name}`,
        ),
        isReading: true,
      };
    if (stored === undefined || isRebinding) {
      const effect = (): void => {
        this.rebound.add(key);
        addTo(this.bindings, job, { key, before: stored });
      };
      return { ...this.bind(state, key, kind, text, stored && fromBytes(stored)), isReading: true, effect };
    }
    const bound = asNumber(stored);
    if (bound === undefined)
      return refused(`the state key ${key} is not a number; bind it again with: warden run --rebind ${name}`);
    const slack = givenMargin.endsWith('%') ? (Math.abs(bound) * margin) / 100 : margin;
    // The limit is rounded, since 0.8 - 0.1 is a little over 0.7 in binary.
    const limit = slack === 0 ? bound : Number((kind === 'floor' ? bound - slack : bound + slack).toPrecision(14));
    const holds = kind === 'floor' ? value >= limit : value <= limit;
    const [beyond, within, by] = kind === 'floor' ? ['below', 'at or above', 'less'] : ['above', 'at or below', 'plus'];
    const detail = `${text} is ${holds ? within : beyond} the ${kind} of ${stored}${slack > 0 ? ` ${by} the margin of ${givenMargin}` : ''}`;
    return holds
      ? { status: 'pass', detail, isReading: true }
      : { status: 'fail', detail: `${detail}. If that is meant: warden run --rebind ${name}`, isReading: true };
  }

  private bind(
    state: State,
    key: string,
    kind: string,
    value: string,
    before: string | undefined,
  ): Omit<Comparison, 'isReading'> {
    if (!this.runRecorder.keepsTrail)
      return { status: 'skip', detail: `${value} is not bound as the ${kind}, since this run keeps no trail` };
    if (!state.set(toBytes(key), value))
      return { status: 'fail', detail: `the ${kind} cannot be bound, since it holds a secret` };
    return { status: 'pass', detail: `${value} is bound as the ${kind}${before ? `, in place of ${before}` : ''}` };
  }
}
