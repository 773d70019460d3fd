// What a sandbox is before any service starts in it. sealed.ts and unsealed.ts each make one.

import type { Enclosure } from '../base/enclosure.ts';
import type { Variables } from '../base/settings.ts';
import type { Teardown } from '../base/teardown.ts';
import type { SandboxSpec } from '../schedule/job.ts';
import type { ServiceSpec } from '../services/graph.ts';
import type { RunEnvironment } from '../services/run-environment.ts';
import type { Door } from './doors.ts';
import type { Layers } from './layers.ts';
import type { Mirror } from './outputs/mirror.ts';
import type { Snapshot } from './snapshot.ts';

export interface InteriorRequest {
  environment: RunEnvironment;
  spec: Omit<SandboxSpec, 'members'>;
  snapshot: Snapshot;
  layers: Layers;
  teardown: Teardown;
  /** The run's journal, which plans write to. */
  journal?: string;
  /** It gets warden's own terminal. */
  isInteractive?: boolean;
  /** The stores of the home that it does not hold, and what to do when something connects to one. */
  lacking: ServiceSpec[];
  trespassed(store: ServiceSpec): void;
}

/** Where a store runs, as its own processes see it. */
export interface StoreSite {
  data: string;
  hosts: string[];
  socketFolders: string[];
}

export interface Interior {
  enclosure: Enclosure;
  /** Absent where the sandbox works on the real files. */
  mirror?: Mirror;
  /** What it sets, over every other setting. */
  variables: Variables;
  /** By the store's name. */
  sites: Map<string, StoreSite>;
  doors: Door[];
}
