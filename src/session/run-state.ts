import type { Bytes } from '../base/text.ts';
import type { Masker } from '../secrets/masker.ts';
import { StateFile } from '../trail/state.ts';

/** State as a run's plans see it: the file, and over it the secrets that may not be written there. */
export class RunState {
  private readonly file: StateFile;
  private readonly withheld = new Map<Bytes, Bytes>();

  constructor(
    runs: string,
    private readonly masker: Masker,
  ) {
    this.file = new StateFile(runs);
  }

  get(key: Bytes): Bytes | undefined {
    return this.withheld.get(key) ?? this.file.entries().get(key);
  }

  /** Returns false if the value holds a secret, and so lasts only for this run. */
  set(key: Bytes, value: Bytes): boolean {
    if ([key, value].some((bytes) => this.masker.maskBytes(bytes) !== bytes)) {
      this.withheld.set(key, value);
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
}
