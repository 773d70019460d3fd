// What plans run on: the shells, the shared services and the snapshot. These can outlast a run.

import { dirname } from 'node:path';
import { displayPath } from '../../base/files.ts';
import { timed } from '../../base/teardown.ts';
import { type BrowserOptions, Chromium } from '../../machine/browser/chromium.ts';
import type { Job } from '../../machine/jobs/job.ts';
import { freeBytesIn } from '../../machine/process/storage.ts';
import type { SandboxOptions } from '../../machine/sandbox/sandbox.ts';
import { fillSnapshot } from '../../machine/sandbox/set-up.ts';
import { type Contents, Snapshot } from '../../machine/sandbox/snapshot.ts';
import { Faking } from '../../machine/services/faking.ts';
import type { RunEnvironment } from '../../machine/services/run-environment.ts';
import { Shells, type ShellsOptions } from '../../machine/services/shells.ts';
import { type Boots, ServiceStack } from '../../machine/services/stack.ts';
import { carries } from '../../project/vocabulary/tiers.ts';
import type { ResultSink } from '../../records/events/attempt-event.ts';
import { HelperContext, type HelperContextParts } from '../helpers/core/context.ts';
import { Jq } from '../helpers/json/jq.ts';
import { printingSink } from '../helpers/printing-sink.ts';
import { serve } from '../helpers/serve.ts';
import { unsealedAmong } from '../schedule/faked.ts';
import { sharedServicesOf, storesOf } from '../schedule/placement.ts';

/** Less free space than this earns a warning. An empty PostgreSQL cluster takes a tenth of it. */
const SCANT_BYTES = 300e6;

export interface SharedServicesOptions extends Omit<ShellsOptions, 'helpersFor'> {
  /** The folder of the run's journal. */
  journal?: string;
  /** A longer-lived instance that holds the services and the snapshot for this one, so that they outlast the run. */
  kept?: SharedServices;
  browser?: BrowserOptions;
}

export class SharedServices {
  readonly shells: Shells;
  readonly stack: ServiceStack;
  readonly jq = new Jq();
  readonly chromium: Chromium;
  private readonly faking: Faking;
  /** The current snapshot, and the names of the stores in it. */
  private taken?: { snapshot: Snapshot; stores: string[] };
  private readonly boots: Boots = new Map();

  constructor(
    environment: RunEnvironment,
    private readonly options: SharedServicesOptions,
  ) {
    this.shells = new Shells(environment, { ...options, helpersFor: this.helpersWith({}) });
    const { teardown, outside } = this.shells;
    this.stack = options.kept?.stack ?? new ServiceStack(this.shells.hostIn(outside), { mayFind: true });
    this.faking = new Faking(this.shells);
    teardown.defer(() => this.faking.closeOutside());
    teardown.defer(() => this.forgetSnapshot());
    teardown.defer(() => (options.kept ? this.stack.checkAll() : this.stack.stop()));
    this.chromium = new Chromium(environment, options.browser ?? {});
    teardown.defer(() => this.chromium.close());
  }

  /** What a sandbox is made from. The snapshot is there only after `open` was given a job with a sandbox. */
  get sandboxOptions(): SandboxOptions {
    const { kept, journal } = this.options;
    const { shells, faking, boots } = this;
    return { shells, faking, snapshot: (kept ?? this).taken?.snapshot as Snapshot, boots, journal };
  }

  /**
   * Serves helpers to a shell that is not a plan. Results go to `show`. Without `show`, only failures are printed, to
   * the shell's own output.
   */
  helpersWith(
    parts: Pick<HelperContextParts, 'state' | 'lease'>,
    show?: (text: string) => void,
  ): ShellsOptions['helpersFor'] {
    return (shell, environment, print) => {
      const printing = printingSink(environment.masker, show ?? print, this.options.onError);
      let hasFailure = false;
      const emit: ResultSink = (event) => {
        const isFailure = event.type === 'fault' || (event.type === 'result' && event.result.status === 'fail');
        hasFailure ||= isFailure;
        if (show || isFailure || event.type !== 'result') printing(event);
      };
      const context = new HelperContext({ ...parts, shell, environment, jq: this.jq, chromium: this.chromium, emit });
      return {
        serve: (request) => serve(request, context),
        hasFailure: () => hasFailure,
        close: () => context.close(),
      };
    };
  }

  /**
   * Starts the services that the jobs share and takes the snapshot, keeping whatever is already there. Given
   * `contents`, it starts no service and uses them as the snapshot's.
   */
  async open(jobs: readonly Job[], contents?: Contents): Promise<void> {
    await this.openFakes(jobs);
    // A service that has gone down since an earlier run gets another try.
    await this.stack.forget(() => false);
    await this.stack.bringUp(contents ? [] : sharedServicesOf(jobs, this.shells.outside));
    if (jobs.some((job) => job.sandbox && job.hasCodeToRun))
      await timed('take the snapshot', () => (this.options.kept ?? this).takeSnapshot(jobs, contents));
  }

  async forgetSnapshot(): Promise<void> {
    const { taken } = this;
    this.taken = undefined;
    if (taken) await timed('remove the snapshot', () => taken.snapshot.close());
  }

  close(): Promise<void> {
    return this.shells.teardown.unwind();
  }

  private async openFakes(jobs: readonly Job[]): Promise<void> {
    const unsealed = this.shells.outside.faked.length > 0 ? unsealedAmong(jobs) : [];
    if (unsealed.length === 0) return;
    const holder = this.options.kept ?? this;
    await holder.faking.openOutside(unsealed.every(({ plan }) => carries(plan, 'needs-model')));
    this.faking.useOutside(holder.shells.outside.fakes);
  }

  private async takeSnapshot(jobs: readonly Job[], contents: Contents | undefined): Promise<void> {
    const { shells } = this;
    const stores = storesOf(jobs, shells.outside);
    if (this.taken && stores.every(({ name }) => this.taken?.stores.includes(name))) return;
    await this.forgetSnapshot();
    const snapshot = await Snapshot.empty(
      shells.outside,
      jobs.some((job) => job.sandbox?.isSealed),
    );
    this.taken = { snapshot, stores: stores.map(({ name }) => name) };
    for (const [folder, why] of snapshot.sealing?.overlays.readOnly ?? [])
      this.options.notice(
        `${displayPath(folder)} is read-only in sandboxes, since ${why}. WARDEN_WRITABLE names the paths that plans may change.`,
      );
    const free = freeBytesIn(snapshot.storage.dir);
    if (free < SCANT_BYTES && stores.length > 0)
      this.options.notice(
        `Sandboxes are stored in ${dirname(snapshot.storage.dir)}, which has only ${Math.round(free / 1e6)} MB free. If that runs out, name a roomier folder in TMPDIR. Sealed sandboxes cannot use one on overlayfs or NFS.`,
      );
    if (contents) snapshot.contents = contents;
    else
      await fillSnapshot(stores, { shells, faking: this.faking, snapshot }).catch(async (error: unknown) => {
        await this.forgetSnapshot();
        throw error;
      });
  }
}
