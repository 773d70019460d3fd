// Gives each attempt what it needs, and takes it back. With nothing configured, that is the run's environment.

import { messageOf } from '../base/errors.ts';
import { addTo, getOrAdd } from '../base/groups.ts';
import { listSome, shellQuote, shorten } from '../base/text.ts';
import { withoutDriver } from '../database/url.ts';
import { isBare, type Job, type SandboxSpec } from './job.ts';
import { Lease } from './lease.ts';
import { settle } from './process/leftovers.ts';
import type { Shell } from './process/shell.ts';
import { Sandbox } from './sandbox.ts';
import type { Stage } from './stage.ts';

export interface LeaseOptions {
  /** Keep the database of a sandbox in which a plan has failed. */
  keep: boolean;
  /** A sandbox with services may serve the next plan too. */
  reuse: boolean;
  /** False once the run is being ended, when no check is waited for. */
  isPatient(): boolean;
  hasFailed(job: Job): boolean;
  /** Whether a plan that has not started yet needs a sandbox of this kind. */
  isStillWanted(kind: string): boolean;
  notice(text: string): void;
}

export class Leases {
  /** How many sandboxes with services were brought up, and how long that took in all. */
  readonly boots = { count: 0, ms: 0 };
  private readonly sandboxes = new Map<SandboxSpec, Sandbox>();
  private readonly idle = new Map<string, Sandbox[]>();
  private readonly charged = new WeakSet<Sandbox>();
  /** The shells whose processes may still run, with the plan or command that each was for. */
  private readonly owners = new Map<Shell, { name: string; sandbox?: Sandbox }>();
  private readonly closing = new Set<Promise<void>>();

  constructor(
    private readonly stage: Stage,
    private readonly options: LeaseOptions,
  ) {}

  /** Throws `ServiceDown` if something that the job needs is not there. */
  async acquire(job: Job): Promise<Lease> {
    const { stage } = this;
    const sandbox = job.sandbox && this.sandboxOf(job.sandbox);
    await stage.stack.require(job.sharedServices);
    if (!sandbox) return new Lease(job, stage.shared, stage, undefined, 0);
    const environment = await sandbox.open();
    const bootMs = this.charged.has(sandbox) ? 0 : sandbox.bootMs;
    this.charged.add(sandbox);
    if (bootMs > 0 && sandbox.spec.services.length > 0)
      [this.boots.count, this.boots.ms] = [this.boots.count + 1, this.boots.ms + bootMs];
    return new Lease(job, environment, stage, sandbox, bootMs);
  }

  /** Starts on a job's sandbox while other jobs run, unless it may get one of theirs. */
  prepare({ sandbox }: Job, withServices: boolean): void {
    if (sandbox && !this.isReusable(sandbox)) this.sandboxOf(sandbox).prepare(withServices);
  }

  /** What a shell leaves running stays until its sandbox goes, or else until the run ends. */
  adopt(shell: Shell, name: string, spec?: SandboxSpec): void {
    this.owners.set(shell, { name, sandbox: spec && this.sandboxes.get(spec) });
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

  /** Hands a sandbox on, or ends it. Its services and database go while later jobs run. */
  async release(spec: SandboxSpec, { mayKeep, mayReuse }: { mayKeep: boolean; mayReuse: boolean }): Promise<void> {
    const sandbox = this.sandboxes.get(spec);
    if (!sandbox) return;
    this.sandboxes.delete(spec);
    const isReusable = mayReuse && this.isReusable(spec) && this.charged.has(sandbox);
    const isUnspoilt = (): boolean => !spec.members.some((job) => job.isDestructive || this.options.hasFailed(job));
    // As without sandboxes, a server that a plan starts stays up for the plans after it.
    if (!(isReusable && isBare(spec) && isUnspoilt())) await this.stopLeftovers(this.shellsIn(sandbox));
    if (isReusable && isUnspoilt() && (isBare(spec) || this.options.isStillWanted(spec.kind))) {
      if (sandbox.seal && !isBare(spec)) sandbox.seal.visitor = undefined;
      addTo(this.idle, spec.kind, sandbox);
      return;
    }
    const failed = spec.members.find(this.options.hasFailed);
    if (mayKeep && this.options.keep && failed && sandbox.databaseUrl) {
      sandbox.keepsDatabase = true;
      const url = shellQuote(withoutDriver(sandbox.databaseUrl));
      this.options.notice(`Kept the database of ${failed.plan.id}. Connect with: psql ${url}`);
    }
    this.close(sandbox);
  }

  async releaseAll(): Promise<void> {
    await this.stopLeftovers([...this.owners.keys()]);
    for (const spec of [...this.sandboxes.keys()]) await this.release(spec, { mayKeep: true, mayReuse: false });
    for (const sandbox of [...this.idle.values()].flat()) this.close(sandbox);
    await Promise.all(this.closing);
  }

  private close(sandbox: Sandbox): void {
    const closing = sandbox
      .close()
      .catch((error: unknown) =>
        this.options.notice(`Could not clean up the sandbox of ${sandbox.spec.name}: ${messageOf(error)}`),
      )
      .then(() => void this.closing.delete(closing));
    this.closing.add(closing);
  }

  private isReusable(spec: SandboxSpec): boolean {
    return this.options.reuse || isBare(spec);
  }

  private shellsIn(sandbox: Sandbox): Shell[] {
    return [...this.owners].flatMap(([shell, owner]) => (owner.sandbox === sandbox ? shell : []));
  }

  private sandboxOf(spec: SandboxSpec): Sandbox {
    return getOrAdd(this.sandboxes, spec, () => this.idle.get(spec.kind)?.pop() ?? new Sandbox(spec, this.stage));
  }
}
