// Gives each attempt what it needs, and takes it back. With nothing configured, that is the run's environment.
import { rmSync } from 'node:fs';
import { messageOf } from '../../base/errors.ts';
import { isDirectory } from '../../base/files.ts';
import { listSome, shorten } from '../../base/text.ts';
import { isBare, type Job, type SandboxSpec } from '../jobs/job.ts';
import { settle } from '../process/leftovers.ts';
import type { Shell } from '../process/shell.ts';
import { ServiceDown } from '../services/service.ts';
import type { Shells } from '../services/shells.ts';
import { keepDown, type ServiceStack } from '../services/stack.ts';
import { keepSandbox } from './kept.ts';
import { Lease } from './lease.ts';
import { Sandbox, type SandboxOptions } from './sandbox.ts';

export interface PoolOptions {
  shells: Shells;
  /** The services outside the sandboxes. */
  sharedStack: ServiceStack;
  sandboxOptions(): SandboxOptions;
  /** With `--keep`: the command that opens the sandbox in this folder. */
  keptCommand?(folder: string): string;
  /** A sandbox may serve the next plan too. */
  reuse: boolean;
  /** False once the run is being ended, since leftover checks are then no longer waited for. */
  isPatient(): boolean;
  hasFailed(job: Job): boolean;
  /** Whether a plan that has not started yet needs a sandbox of this kind. */
  isStillWanted(kind: string): boolean;
}

export class Pool {
  /** How many sandboxes with services were brought up, and how long that took in all. */
  readonly boots = { count: 0, ms: 0 };
  private readonly sandboxes = new Map<SandboxSpec, Sandbox>();
  private readonly idle = new Map<string, Sandbox[]>();
  private readonly lent = new WeakSet<Sandbox>();
  /** The shells whose processes may still run, with the plan or command that each was for. */
  private readonly owners = new Map<Shell, { name: string; sandbox?: Sandbox }>();
  private readonly closing = new Set<Promise<void>>();
  private readonly discarded = new Set<string>();

  constructor(private readonly options: PoolOptions) {}

  /** Throws `ServiceDown` if something that the job needs is not there. */
  async acquire(job: Job): Promise<Lease> {
    const { shells, sharedStack } = this.options;
    const { discarded } = this;
    const spec = job.sandbox;
    const sandbox = spec && this.sandboxOf(spec);
    // A service that starts again for this plan must not get the last plan's answers.
    (spec?.isSealed ? sandbox : shells.outside)?.fakes?.restart();
    await sharedStack.require(job.sharedServices);
    if (!sandbox) return new Lease(job, shells.outside, { sharedStack, discarded }, 0);
    const environment = await sandbox.open().catch(keepDown);
    if (environment instanceof ServiceDown) {
      // A service that broke while the sandbox was idle fails the plan that had it last, and not this plan.
      const isHandedOn = sandbox.served.size > 0 && !spec.members.some(({ plan }) => sandbox.served.has(plan.id));
      if (!isHandedOn) throw environment;
      await this.release(spec, { mayKeep: false, mayReuse: false });
      return this.acquire(job);
    }
    const bootMs = this.lent.has(sandbox) ? 0 : sandbox.bootMs;
    this.lent.add(sandbox);
    if (bootMs > 0 && !isBare(spec)) {
      this.boots.count += 1;
      this.boots.ms += bootMs;
    }
    return new Lease(job, environment, { sandbox, sharedStack, discarded }, bootMs);
  }

  /** How many sandboxes are being brought up. */
  get starting(): number {
    return [...this.sandboxes.values()].filter(({ isStarting }) => isStarting).length;
  }

  /**
   * Starts to make a sandbox early, unless its job may reuse a running job's. Returns undefined if there is nothing to
   * do.
   */
  prepare(spec: SandboxSpec, withPrograms: boolean): Promise<unknown> | undefined {
    const { reuse, shells } = this.options;
    // Calls from its boot would reach the fakes of the plan that is running.
    const sharesFakes = !spec.isSealed && shells.outside.fakes !== undefined;
    return reuse && !isBare(spec) ? undefined : this.sandboxOf(spec).prepare(withPrograms && !sharesFakes);
  }

  /** What a shell leaves running stays until its sandbox goes, or else until the run ends. */
  adopt(shell: Shell, name: string, spec?: SandboxSpec): void {
    this.owners.set(shell, { name, sandbox: spec && this.sandboxes.get(spec) });
  }

  /** Waits for the checks that these shells left running, and stops the rest. */
  async stopLeftovers(shells: readonly Shell[]): Promise<void> {
    const { supervisor, outside, options } = this.options.shells;
    const stopped = await settle(shells, this.options.isPatient);
    supervisor.release(shells);
    // The command is masked before it is shortened, which could otherwise cut a secret in two.
    const nameOf = (command: string): string =>
      command.includes(outside.workspace.dir) ? 'a subshell' : shorten(outside.masker.mask(command), 100);
    for (const shell of shells) {
      const names = stopped
        .filter((found) => found.shell === shell)
        .map(({ pid, words }) => `${nameOf(words.join(' '))} (pid ${pid})`);
      if (names.length > 0)
        options.notice(
          `Stopped what ${this.owners.get(shell)?.name} left running in the background: ${listSome(names, 10)}`,
        );
      this.owners.delete(shell);
    }
  }

  /** Hands a sandbox on, keeps it or closes it. Closing goes on in the background while later jobs run. */
  async release(spec: SandboxSpec, { mayKeep, mayReuse }: { mayKeep: boolean; mayReuse: boolean }): Promise<void> {
    const { reuse, keptCommand, hasFailed, isStillWanted, shells } = this.options;
    const sandbox = this.sandboxes.get(spec);
    if (!sandbox) return;
    this.sandboxes.delete(spec);
    const toKeep = (): Job | undefined =>
      mayKeep && keptCommand && this.lent.has(sandbox) ? spec.members.find(hasFailed) : undefined;
    // A sandbox without services has no boot to save.
    const isReusable = (): boolean =>
      reuse &&
      !isBare(spec) &&
      mayReuse &&
      this.lent.has(sandbox) &&
      !(sandbox.isSpoilt || sandbox.stack?.hasLostOne || toKeep() || spec.members.some((job) => job.isDestructive));
    await this.stopLeftovers(this.shellsIn(sandbox));
    if (isReusable() && isStillWanted(spec.kind)) {
      this.idle.getOrInsert(spec.kind, []).push(sandbox);
      return;
    }
    const failed = toKeep();
    if (!failed) return this.inBackground(sandbox, sandbox.close());
    const of = { home: shells.outside.home.dir, plans: spec.members.map(({ plan }) => plan.path) };
    this.inBackground(sandbox, keepSandbox(sandbox, this.options.sandboxOptions().snapshot, of));
    shells.options.notice(`Kept the sandbox of ${failed.plan.id}. Open it with: ${keptCommand?.(sandbox.layers.dir)}`);
  }

  async releaseAll(): Promise<void> {
    await this.stopLeftovers([...this.owners.keys()]);
    for (const spec of [...this.sandboxes.keys()]) await this.release(spec, { mayKeep: true, mayReuse: false });
    for (const sandbox of [...this.idle.values()].flat()) this.inBackground(sandbox, sandbox.close());
    await Promise.all(this.closing);
    for (const path of this.discarded) if (!isDirectory(path)) rmSync(path, { force: true });
  }

  private inBackground({ spec }: Sandbox, ending: Promise<void>): void {
    const { notice } = this.options.shells.options;
    const closing = ending
      .catch((error: unknown) => notice(`Could not clean up the sandbox of ${spec.name}: ${messageOf(error)}`))
      .then(() => void this.closing.delete(closing));
    this.closing.add(closing);
  }

  private shellsIn(sandbox: Sandbox): Shell[] {
    return [...this.owners].flatMap(([shell, owner]) => (owner.sandbox === sandbox ? shell : []));
  }

  private sandboxOf(spec: SandboxSpec): Sandbox {
    return this.sandboxes.getOrInsertComputed(
      spec,
      () => this.idle.get(spec.kind)?.pop() ?? new Sandbox(spec, this.options.sandboxOptions()),
    );
  }
}
