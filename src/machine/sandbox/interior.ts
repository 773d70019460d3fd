// What a sandbox is before any service starts in it. sealed.ts and unsealed.ts each make one.

import type { Machine, Target } from '../../base/machine.ts';
import type { Variables } from '../../base/settings.ts';
import type { Teardown } from '../../base/teardown.ts';
import type { PortForward } from '../addresses/port-forwards.ts';
import type { Fakes } from '../fakes/fakes.ts';
import type { SandboxSpec } from '../jobs/job.ts';
import type { Mirror } from '../outputs/mirror.ts';
import type { ServiceSpec } from '../services/graph.ts';
import type { RunEnvironment } from '../services/run-environment.ts';
import type { StorePlace } from '../stores/interface/store.ts';
import type { Layers } from './layers.ts';
import type { Snapshot } from './snapshot.ts';

export interface InteriorRequest {
  environment: RunEnvironment;
  spec: Omit<SandboxSpec, 'members'>;
  snapshot: Snapshot;
  layers: Layers;
  teardown: Teardown;
  /** A sealed sandbox serves these itself. */
  fakes?: Fakes;
  /** The run's journal, which plans write to. */
  journal?: string;
  /** The sandbox gets warden's own terminal. */
  isInteractive?: boolean;
  /** What the sandbox writes becomes part of the snapshot. */
  isForSetUp?: boolean;
  /** The home's stores that the sandbox does not hold. `trespassed` is called when something connects to one. */
  lacking: ServiceSpec[];
  trespassed(store: ServiceSpec): void;
}

export interface Interior {
  machine: Machine;
  /** Absent where the sandbox works on the real files. */
  mirror?: Mirror;
  /** The variables that the sandbox sets, which win over every other setting. */
  variables: Variables;
  /** Where each store runs, by the store's name. */
  places: Map<string, StorePlace>;
  forwards: PortForward[];
}

/** Stands at the addresses of a store that the sandbox lacks, and reports whoever connects. */
export function tripwire(request: InteriorRequest, store: ServiceSpec, at: Target[]): PortForward {
  return {
    at,
    serve(client) {
      request.trespassed(store);
      client.destroy();
    },
  };
}
