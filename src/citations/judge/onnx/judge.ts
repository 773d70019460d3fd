import { messageOf, UserError } from '../../../base/errors.ts';
import type { ModelFiles } from '../core/model-files.ts';
import type { Answer, Judge, Pair, Usage } from '../core/types.ts';
import { ModelProcess } from './model-process.ts';

const MOST_CHARACTERS = 2_000_000;

/** An NLI classifier on this machine. */
export class OnnxJudge implements Judge {
  readonly usage: Usage = { promptTokens: 0, completionTokens: 0, retries: 0 };
  readonly adapted: string[] = [];
  stopped?: string;
  private readonly process = new ModelProcess();
  private readonly loaded: Promise<unknown>;
  private queue: Promise<unknown>;

  constructor(private readonly files: ModelFiles) {
    this.loaded = this.process.perform({ load: files });
    this.queue = this.loaded.catch((error) => this.stop(this.describe(error)));
  }

  /** A model that cannot load is a mistake in the setup, and no outage to wait out. */
  async probe(): Promise<undefined> {
    await this.loaded.catch((error) => {
      if (this.stopped === this.describe(error)) throw new UserError(this.stopped);
    });
  }

  ask(build: () => Pair): Promise<Answer | undefined> {
    const asked = this.queue.then(async (): Promise<Answer | undefined> => {
      if (this.stopped) return undefined;
      const pair = build();
      if (pair.premise.length + pair.hypothesis.length > MOST_CHARACTERS)
        return { verdict: 'ERROR', error: `the pair has over ${MOST_CHARACTERS} characters` };
      return this.process.perform({ pair }).catch((error) => void this.stop(this.describe(error)));
    });
    this.queue = asked;
    return asked;
  }

  stop(reason: string): void {
    this.stopped ??= reason;
    this.process.end();
  }

  private describe(error: unknown): string {
    return `cannot run the model in ${this.files.folder}: ${messageOf(error)}`;
  }
}
