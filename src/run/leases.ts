// Gives each attempt what it needs, and takes it back. With nothing configured, that is the run's environment.
import { messageOf } from '../base/errors.ts';
import { getOrAdd } from '../base/groups.ts';
import { listSome, shellQuote, shorten } from '../base/text.ts';
import type { Job, SandboxSpec } from './job.ts';
import type { JobEnvironment } from './job-environment.ts';
import { settle } from './process/leftovers.ts';
import type { Shell } from './process/supervisor.ts';
import { Sandbox } from './sandbox.ts';
import type { Stage } from './stage.ts';

export interface LeaseOptions {
  /** Keep the database of a sandbox in which a plan has failed. */
  keep: boolean;
  /** False once the run is being ended, when no check is waited for. */
  isPatient(): boolean;
  hasFailed(job: Job): boolean;
  notice(text: string): void;
}

export class Leases {
  private readonly sandboxes = new Map<SandboxSpec, Sandbox>();
  /** The shells whose processes may still run, with the plan or command that each was for. */
  private readonly owners = new Map<Shell, { name: string; sandbox?: SandboxSpec }>();
  private readonly closing = new Set<Promise<void>>();

  constructor(
    private readonly stage: Stage,
    private readonly options: LeaseOptions,
  ) {}

  /** Throws `ServiceDown` if something that the job needs is not there. */
  async acquire(job: Job): Promise<JobEnvironment> {
    await this.stage.requireShared(job.sharedServices);
    return job.sandbox ? this.sandboxOf(job.sandbox).open() : this.stage.shared;
  }

  /** Starts on a job's sandbox while other jobs run. */
  prepare({ sandbox }: Job, withServices: boolean): void {
    if (sandbox) this.sandboxOf(sandbox).prepare(withServices);
  }

  /** What a shell leaves running stays until its sandbox goes, or else until the run ends. */
  adopt(shell: Shell, name: string, sandbox?: SandboxSpec): void {
    this.owners.set(shell, { name, sandbox });
  }

  /** Waits for the checks that these shells left running, and stops the rest. */
  async stopLeftovers(shells: readonly Shell[]): Promise<void> {
    const stopped = await settle(shells, this.options.isPatient);
    this.stage.supervisor.release(shells);
    const { masker, workspace } = this.stage.shared.environment;
    for (const shell of shells) {
      // Masked before it is shortened, which could otherwise cut a secret in two.
      const names = stopped
        .filter((found) => found.shell === shell)
        .map(({ pid, words }) => ({ pid, command: words.join(' ') }))
        .map(
          ({ pid, command }) =>
            `${command.includes(workspace.dir) ? 'a subshell' : shorten(masker.mask(command), 100)} (pid ${pid})`,
        );
      if (names.length > 0)
        this.options.notice(
          `Stopped what ${this.owners.get(shell)?.name} left running in the background: ${listSome(names, 10)}`,
        );
      this.owners.delete(shell);
    }
  }

  /** Ends a sandbox. Its services and database go while later jobs run. */
  async release(spec: SandboxSpec, mayKeep: boolean): Promise<void> {
    await this.stopLeftovers([...this.owners].flatMap(([shell, { sandbox }]) => (sandbox === spec ? shell : [])));
    const sandbox = this.sandboxes.get(spec);
    this.sandboxes.delete(spec);
    if (!sandbox) return;
    const failed = spec.members.find(this.options.hasFailed);
    if (mayKeep && this.options.keep && failed && sandbox.databaseUrl) {
      sandbox.keepsDatabase = true;
      this.options.notice(
        `Kept the database of ${failed.plan.id}. Connect with: psql ${shellQuote(sandbox.databaseUrl)}`,
      );
    }
    const closing = sandbox
      .close()
      .catch((error: unknown) =>
        this.options.notice(`Could not clean up the sandbox of ${spec.name}: ${messageOf(error)}`),
      )
      .then(() => void this.closing.delete(closing));
    this.closing.add(closing);
  }

  async releaseAll(): Promise<void> {
    await this.stopLeftovers([...this.owners.keys()]);
    for (const spec of [...this.sandboxes.keys()]) await this.release(spec, true);
    await Promise.all(this.closing);
  }

  private sandboxOf(spec: SandboxSpec): Sandbox {
    return getOrAdd(this.sandboxes, spec, () => new Sandbox(spec, this.stage));
  }
}
