// A store is a service that each sandbox starts by itself, from the snapshot's data folder. All that differs between
// stores is behind this interface.

import * as z from 'zod/mini';
import type { Machine } from '../../../base/machine.ts';
import type { Variables } from '../../../base/settings.ts';
import type { Workspace } from '../../../base/workspace.ts';
import type { Environment } from '../../../project/home/environment.ts';
import type { AddressVariable } from '../../../project/vocabulary/addresses.ts';
import type { Label } from '../../../project/vocabulary/tiers.ts';
import type { Protocol } from '../../addresses/protocol.ts';

export const SAVED_STORE = z.object({
  /** The path of the server's program. */
  program: z.string(),
  /** The password that the server asks for outside a box, where any user of the machine can connect. */
  password: z.optional(z.string()),
});
/** What a snapshot remembers of a store, beside its data folder. */
export type SavedStore = z.infer<typeof SAVED_STORE>;

export interface Store extends Protocol {
  name: string;
  /** The store's name as it stands in a sentence. */
  title: string;
  label: Label;
  /** The variable that holds its address. */
  address: AddressVariable;
  /** The address that a sandbox gives it if the home has none. */
  usualUrl: string;
  /** The setting whose command fills the store. Without that command, sandboxes get a copy of the user's data. */
  setUp?: string;
  /** Whether the config's start command takes the place of warden's own in a sandbox. */
  takesStartCommand: boolean;

  /** False for the URL of something else, such as SQLite or a fake. */
  isAddress(url: string): boolean;
  /** The other places where a client that is given this URL may look. */
  aliasesOf(url: string, variables: Variables): { hosts: string[]; sockets: string[] };
  wantsTls(url: string, variables: Variables): boolean;
  /** The files, beside the system's, in which its clients look for the authorities that they trust. */
  trustFiles(url: string, variables: Variables): string[];
  /** The variables that lead clients to this URL, or with `moved` to an unsealed server in its place. */
  clientVariables(url: string, variables: Variables, moved?: MovedStore): Variables;

  /** A `PATH` on which its clients start sooner. `given` are the variables that a sandbox sets. */
  quickerPath?(path: string, given: Variables): string;

  /** Says which server was found, or throws a `UserError` that says how to install one. */
  findServer(variables: Variables): Promise<string>;
  /** Works out what the snapshot is to hold. It makes nothing yet. */
  plan(request: StoreRequest): Promise<NewStore>;
  /** How a sandbox starts the server on its own data folder. */
  startIn(site: StoreSite, saved: SavedStore): { start: string; isReady?(): boolean };
}

export interface MovedStore {
  port: number;
  password?: string;
  /** A file with the certificate that the server shows. */
  trusted?: string;
}

/** The run whose snapshot is being made. */
export interface StoreRequest {
  environment: Environment;
  storage: Workspace;
  isSealed: boolean;
  /** The key and the certificate that a store shows to a client which asks for TLS. */
  certificate?: string;
  signal: AbortSignal;
  notice(text: string): void;
  /** Gives the notice if the work takes long. */
  ifSlow<T>(notice: string, work: Promise<T>): Promise<T>;
}

export interface NewStore {
  saved: SavedStore;
  /** All that the empty store is made from, beside the config. A kept migration lasts only while this is the same. */
  identity: unknown;
  /** Makes the data folder and returns its path. A store without this method starts in an empty folder. */
  makeDataFolder?(): Promise<string>;
  /** Prepares the running server, before any set-up. */
  fill?(site: StoreSite): Promise<void>;
  isEmpty?(site: StoreSite): Promise<boolean>;
  /** A value that changes when something writes to the new store. */
  writesSoFar(site: StoreSite): Promise<unknown>;
}

/** Where a store runs, as its own processes see it. */
export interface StorePlace {
  data: string;
  hosts: string[];
  sockets: string[];
}

export interface StoreSite extends StorePlace {
  machine: Machine;
  /** The sandbox's variables, and the store's address among them. */
  variables: Variables;
  url: string;
  isSealed: boolean;
  certificate?: string;
}
