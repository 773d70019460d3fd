// PostgreSQL and Redis are services like any other, for which warden knows a start command.
import type { ServiceSpec } from '../../services/graph.ts';
import type { JobEnvironment } from '../../services/job-environment.ts';
import type { Interior, StoreSite } from '../interior.ts';
import type { Snapshot } from '../snapshot.ts';
import { ownPostgres } from './postgres.ts';
import { ownRedis } from './redis.ts';

/** Whether a sandbox starts this service in warden's way. `WARDEN_POSTGRES_START` starts the user's own server. */
export function isOwnStore({ name, start }: ServiceSpec): boolean {
  return name === 'postgres' || (name === 'redis' && !start);
}

/** Gives such a service its start command, and any other back as it is. */
export function asOwnStore(
  service: ServiceSpec,
  { environment, sites, snapshot }: { environment: JobEnvironment; sites: Interior['sites']; snapshot: Snapshot },
): ServiceSpec {
  if (!isOwnStore(service)) return service;
  const own = service.name === 'postgres' ? ownPostgres : ownRedis;
  return {
    ...service,
    ...{ after: [], ready: undefined, stop: undefined, origin: "the sandbox's own" },
    ...own(sites.get(service.name) as StoreSite, environment, snapshot),
  };
}
