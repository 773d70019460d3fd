// What plans run on: the shells, the shared services and the snapshot. It can outlast a run.

import { dirname } from 'node:path';
import { displayPath } from '../base/files.ts';
import { timed } from '../base/teardown.ts';
import { Caller, type CallerParts, type Outlet } from '../helpers/caller.ts';
import { Jq } from '../helpers/json/jq.ts';
import { printingOutlet } from '../helpers/printing.ts';
import { serve } from '../helpers/requests.ts';
import type { SandboxOptions } from '../sandbox/sandbox.ts';
import { fillSnapshot } from '../sandbox/set-up.ts';
import { type Contents, Snapshot } from '../sandbox/snapshot.ts';
import { freeBytesIn } from '../sandbox/storage.ts';
import type { Job } from '../schedule/job.ts';
import { sharedServicesOf, storesOf } from '../schedule/placement.ts';
import type { RunEnvironment } from '../services/run-environment.ts';
import { Shells, type ShellsOptions } from '../services/shells.ts';
import { type Boots, Stack } from '../services/stack.ts';

/** An empty PostgreSQL takes a tenth of this. */
const SCANT_BYTES = 300e6;

export interface StageOptions extends Omit<ShellsOptions, 'helpersFor'> {
  /** The run's journal. */
  journal?: string;
  /** A stage that holds the shared services and the snapshot in this one's place, so that they outlast it. */
  kept?: Stage;
}

export class Stage {
  readonly shells: Shells;
  readonly stack: Stack;
  readonly jq = new Jq();
  /** With the names of the stores that it has. */
  private taken?: { snapshot: Snapshot; stores: string[] };
  private readonly boots: Boots = new Map();

  constructor(
    environment: RunEnvironment,
    private readonly options: StageOptions,
  ) {
    this.shells = new Shells(environment, { ...options, helpersFor: this.helpersWith({}) });
    const { teardown, outside } = this.shells;
    this.stack = options.kept?.stack ?? new Stack(this.shells.hostIn(outside), { mayFind: true });
    teardown.defer(() => this.forgetSnapshot());
    teardown.defer(() => (options.kept ? this.stack.checkAll() : this.stack.stop()));
  }

  /** For a sandbox of the jobs that it was opened for. */
  get sandboxOptions(): SandboxOptions {
    const { kept, journal } = this.options;
    return { shells: this.shells, snapshot: (kept ?? this).taken?.snapshot as Snapshot, boots: this.boots, journal };
  }

  /** Helpers for a shell that is no plan. Their results go to `show`, or else only their failures, to its output. */
  helpersWith(parts: Pick<CallerParts, 'state' | 'lease'>, show?: (text: string) => void): ShellsOptions['helpersFor'] {
    return (shell, environment, print) => {
      const printing = printingOutlet(environment.masker, show ?? print, this.options.onError);
      let hasFailure = false;
      const result: Outlet['result'] = (one) => {
        hasFailure ||= one.status === 'fail';
        if (show || one.status === 'fail') printing.result(one);
      };
      const caller = new Caller({ ...parts, shell, environment, jq: this.jq, outlet: { ...printing, result } });
      return { serve: (request) => serve(request, caller), hasFailure: () => hasFailure, close: () => caller.close() };
    };
  }

  /** Brings up what these jobs share, and takes the snapshot, unless its `contents` are given. What is there stays. */
  async open(jobs: readonly Job[], contents?: Contents): Promise<void> {
    // What has gone down since an earlier run gets another try.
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

  private async takeSnapshot(jobs: readonly Job[], contents: Contents | undefined): Promise<void> {
    const { shells } = this;
    const stores = storesOf(jobs, shells.outside.graph);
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
      await fillSnapshot(stores, { shells, snapshot }).catch(async (error: unknown) => {
        await this.forgetSnapshot();
        throw error;
      });
  }
}
