import { join } from 'node:path';
import { type Bytes, fromBytes, toBytes } from '../../base/text.ts';
import { type Entry, StateLog } from './state-log.ts';

/** In a journal, the value of a key that was unset. No real value holds a NUL. */
const UNSET = '\0';

/** The journal that takes the changes to each `runs/`, while this process is part of a run of plans. */
const journals = new Map<string, string>();

export function journalStateIn(runs: string, journal: string | undefined): void {
  if (journal) journals.set(runs, journal);
  else journals.delete(runs);
}

export function journalOf(runs: string): string | undefined {
  return journals.get(runs);
}

/** `runs/state`, with the changes that the current run has made and not yet published. */
export class StateFile {
  readonly path: string;
  private readonly stored: StateLog;
  private readonly changes?: StateLog;

  constructor(runs: string, journal: string | undefined = journals.get(runs)) {
    this.path = join(runs, 'state');
    this.stored = new StateLog(this.path);
    this.changes = journal ? new StateLog(join(journal, 'state')) : undefined;
  }

  get(key: Bytes): Bytes | undefined {
    const value = this.changes?.entries().get(key) ?? this.stored.entries().get(key);
    return value === UNSET ? undefined : value;
  }

  entries(): ReadonlyMap<Bytes, Bytes> {
    if (!this.changes) return this.stored.entries();
    return new Map(
      [...new Map([...this.stored.entries(), ...this.changes.entries()])].filter(([, value]) => value !== UNSET),
    );
  }

  getText(key: string): string | undefined {
    const value = this.get(toBytes(key));
    return value === undefined ? undefined : fromBytes(value);
  }

  /** The entries change together or not at all. */
  save(entries: readonly Entry[]): void {
    (this.changes ?? this.stored).save(entries);
  }

  saveText(entries: Record<string, string>): void {
    this.save(Object.entries(entries).map(([key, value]) => [toBytes(key), toBytes(value)]));
  }

  /** Removes a key, and says whether it was there. */
  remove(key: Bytes): boolean {
    if (!this.changes) return this.stored.remove(key);
    const wasThere = this.get(key) !== undefined;
    if (wasThere) this.changes.save([[key, UNSET]]);
    return wasThere;
  }

  hasChanges(): boolean {
    return (this.changes?.entries().size ?? 0) > 0;
  }

  /** The keys that the run has unset. */
  unsetKeys(): Bytes[] {
    return [...(this.changes?.entries() ?? [])].flatMap(([key, value]) => (value === UNSET ? key : []));
  }

  /** Writes the run's changes to `runs/state`, except those that `isSecret` picks. Returns the keys held back. */
  publish(isSecret: (entry: Entry) => boolean): Bytes[] {
    const saved = [...(this.changes?.entries() ?? [])].filter(([, value]) => value !== UNSET);
    for (const key of this.unsetKeys()) this.stored.remove(key);
    const secrets = new Set(saved.filter(isSecret));
    // A value may have been published before it was known to be a secret.
    for (const [key, value] of secrets) if (this.stored.entries().get(key) === value) this.stored.remove(key);
    const fresh = saved.filter((entry) => !secrets.has(entry) && this.stored.entries().get(entry[0]) !== entry[1]);
    if (fresh.length > 0) this.stored.save(fresh);
    return [...secrets].map(([key]) => key);
  }

  strayLines(): number[] {
    return this.stored.strayLines();
  }
}
