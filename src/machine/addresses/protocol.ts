import type { Machine } from '../../base/machine.ts';
import type { Variables } from '../../base/settings.ts';

export interface Address {
  host: string;
  port: number;
}

export interface Readiness {
  /** Why the service is not ready. Absent if it is ready. */
  problem?: string;
  /** The service answers, though with an error that a start command may be about to mend. */
  isAnswering?: boolean;
}

/** How warden reads the address of one kind of service, and asks the service there. */
export interface Protocol {
  /** Throws a `UserError` for a URL that cannot be used. */
  targetOf(url: string, variables: Variables): Address;
  /** Makes the service's URL for another port of this machine, keeping the rest of `url` if one is given. */
  urlAt(port: number, url: string | undefined, variables: Variables): string;
  /** Makes a function that points a setting such as `$SERVER_URL/sign-in` at the new address. */
  readdresser(from: string, to: string, variables: Variables): (value: string) => string;
  askIfReady(url: string, variables: Variables, machine: Machine, signal: AbortSignal): Promise<Readiness>;
  /** The service logs an error for a connection that is dropped unused, so warden makes none. */
  logsBareConnections?: boolean;
}

export const LOOPBACK_NAMES = ['localhost', '127.0.0.1', '[::1]', '0.0.0.0'];
