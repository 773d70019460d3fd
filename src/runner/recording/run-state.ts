import type { Masker } from '../../base/secrets/masker.ts';
import { type Bytes, fromBytes } from '../../base/text.ts';
import { StateFile } from '../../records/trail/state.ts';
import type { Entry } from '../../records/trail/state-log.ts';

/** State as a run's plans see it: the file, the run's changes, and over those the secrets that may not be written. */
export class RunState {
  private readonly file: StateFile;
  private readonly withheld = new Map<Bytes, Bytes>();

  constructor(
    runs: string,
    journal: string,
    private readonly masker: Masker,
    private readonly notice: (text: string) => void,
  ) {
    this.file = new StateFile(runs, journal);
  }

  get(key: Bytes): Bytes | undefined {
    return this.withheld.get(key) ?? this.file.get(key);
  }

  /** Returns false if the value holds a secret, and so lasts only for this run. */
  set(key: Bytes, value: Bytes): boolean {
    if (this.isSecret([key, value])) {
      this.withheld.set(key, value);
      this.refuse(key);
      return false;
    }
    this.withheld.delete(key);
    this.file.save([[key, value]]);
    return true;
  }

  unset(key: Bytes): boolean {
    const wasWithheld = this.withheld.delete(key);
    return this.file.remove(key) || wasWithheld;
  }

  hasChanges(): boolean {
    return this.file.hasChanges();
  }

  unsetKeys(): string[] {
    return this.file.unsetKeys().map(fromBytes);
  }

  /** Writes the run's changes to `runs/`, leaving out any value that has since turned out to be a secret. */
  publish(): void {
    for (const key of this.file.publish(this.isSecret)) this.refuse(key);
  }

  readonly isSecret = (entry: Entry): boolean => entry.some((bytes) => this.masker.holdsSecret(bytes));

  private refuse(key: Bytes): void {
    this.notice(
      `State key ${fromBytes(key)} holds a secret: plans can read it until this run ends, and it is not written to runs/. ` +
        'If it is no secret, add the name of its variable to WARDEN_NOT_SECRET in the config.',
    );
  }
}
