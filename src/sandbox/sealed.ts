// A sealed sandbox is a box. Every address stays as it is configured, and leads to the box's own services.

import { existsSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { postgresTarget } from '../base/enclosure.ts';
import { getOrAdd } from '../base/groups.ts';
import { realPath } from '../base/links.ts';
import { SANDBOX_FOLDER } from '../base/liveness.ts';
import type { Variables } from '../base/settings.ts';
import { connectionOf } from '../database/url.ts';
import { libpqVariables, targetOf } from '../services/address.ts';
import { isStore, type ServiceSpec } from '../services/graph.ts';
import { isSameAddress, modelAddresses } from '../services/reach.ts';
import { Box } from './box/box.ts';
import type { Mount } from './box/bubblewrap.ts';
import { temporaryFolders, withSiblings } from './box/folders.ts';
import { Hosts } from './box/hosts.ts';
import { arranged, mountAt, type SharedFiles, sharedFilesOf } from './box/mounts.ts';
import type { Overlays } from './box/overlays.ts';
import { SEALED_VARIABLE } from './box/sealing.ts';
import { type Door, leadTo } from './doors.ts';
import type { Interior, InteriorRequest, StoreSite } from './interior.ts';
import { Mirror } from './outputs/mirror.ts';
import { mirroredPaths, standInsFor } from './outputs/mounts.ts';
import type { Sealing } from './snapshot.ts';
import { storeAddresses } from './stores/addresses.ts';
import { trustedBundle, trustFiles } from './stores/certificate.ts';

/** Not in the git folder, which a plan may delete. */
export const JOURNAL_IN_BOX = join(SANDBOX_FOLDER, 'journal');

/** Where libpq looks for a socket, on one system or another. */
const SOCKET_FOLDERS = ['/run/postgresql', '/tmp'];

/** It is the same for all boxes of a run, and takes many system calls to work out. */
const sharedFiles = new WeakMap<InteriorRequest['environment'], SharedFiles>();

export async function openSealed(request: InteriorRequest, sealing: Sealing): Promise<Interior> {
  const { overlays, outputs } = sealing;
  const { environment, spec, snapshot, lacking, teardown, journal } = request;
  const defaults = storeAddresses(spec.services, environment.variables);
  const variables = { ...environment.variables, ...defaults };
  const hosts = new Hosts();
  const sites = new Map(spec.services.map((service) => [service.name, siteOf(service, variables, hosts)]));
  const own = spec.services.flatMap((service) => targetOf(service, variables) ?? []);
  const doors = [
    ...lacking.map((store): Door => {
      const { host, port } = targetOf(store, variables) as { host: string; port: number };
      const places = [
        ...hosts.forDoor(host.startsWith('/') ? 'localhost' : host),
        ...socketFoldersOf(store, variables),
      ];
      const serve: Door['serve'] = (client) => {
        request.trespassed(store);
        client.destroy();
      };
      return { at: places.map((place) => postgresTarget(place, port)), serve };
    }),
    ...[...environment.reach, ...(spec.usesModel ? modelAddresses(variables) : [])]
      .filter((address) => !own.some((one) => isSameAddress(one, address)))
      .map(
        (address): Door => ({
          at: hosts.forDoor(address.host).map((host) => ({ host, port: address.port })),
          serve: (client) => leadTo(address, client),
        }),
      ),
  ];
  const sockets = [...spec.services, ...lacking].flatMap((service) =>
    socketFoldersOf(service, variables).map((folder) => join(folder, `.s.PGSQL.${targetOf(service, variables)?.port}`)),
  );

  const shared = getOrAdd(sharedFiles, environment, () => findSharedFiles(request, sealing));
  const standIns = standInsFor(outputs, overlays, request.layers);
  const mounts = [...(await ownMounts(request, overlays, sites)), ...shared.mounts, ...standIns];
  if (journal) mounts.push({ kind: 'writable', path: JOURNAL_IN_BOX, source: journal });
  for (const folder of new Set(sockets.map((socket) => dirname(socket))))
    if ((mountAt(mounts, folder)?.kind ?? 'read-only') === 'read-only')
      mounts.push({ kind: 'empty', path: folder, mode: '1777' });
  const { certificate } = snapshot.contents;
  const replaced = [
    ['/etc/hosts', environment.workspace.write(`hosts-${basename(request.layers.dir)}`, hosts.file(), 0o644)],
    ...(certificate ? trustFiles(variables) : []).map((file) => [file, trustedBundle(environment, certificate, file)]),
  ];
  for (const [path = '', source = ''] of replaced) mounts.push({ kind: 'read-only', path: realPath(path), source });

  const box = new Box(
    {
      mounts: arranged(mounts),
      overlayMaker: overlays.maker,
      hasLowPort: [...own, ...doors.flatMap(({ at }) => at)].some((target) => 'port' in target && target.port < 1024),
      addresses: [...hosts.addresses],
    },
    { path: variables.PATH, isInteractive: request.isInteractive },
  );
  teardown.defer(() => box.close());
  await box.open();
  mkdirSync(box.pathOf(SANDBOX_FOLDER), { recursive: true });
  for (const { path, target } of shared.links) makeRoom(box, path, (place) => symlinkSync(target, place));
  // The user's own server may have its socket in the checkout.
  for (const socket of sockets) for (const path of [socket, `${socket}.lock`]) makeRoom(box, path, () => {});
  const mirror = new Mirror(box, mirroredPaths(outputs, mounts));
  // Old logs are many, and only a plan that reads them gets them.
  for (const { path } of standIns) if (path !== outputs.logs) mirror.copyAllIn(path);

  const url = sites.has('postgres') ? variables.DATABASE_URL : undefined;
  return {
    enclosure: box,
    mirror,
    variables: { ...defaults, ...(url && libpqVariables(url, variables)), [SEALED_VARIABLE]: '1' },
    sites,
    doors,
  };
}

function siteOf(service: ServiceSpec, variables: Variables, hosts: Hosts): StoreSite {
  const url = variables[service.address];
  const names = [
    'localhost',
    targetOf(service, variables)?.host,
    url && service.name === 'postgres' ? connectionOf(url, variables).parameters.host : undefined,
  ];
  return {
    data: join(SANDBOX_FOLDER, service.name),
    hosts: [...new Set(names.flatMap((name) => (name && !name.startsWith('/') ? hosts.forService(name) : [])))],
    socketFolders: socketFoldersOf(service, variables),
  };
}

function socketFoldersOf(service: ServiceSpec, variables: Variables): string[] {
  const host = service.name === 'postgres' ? targetOf(service, variables)?.host : undefined;
  return host ? [...new Set([...SOCKET_FOLDERS, host].filter((one) => one.startsWith('/')).map(realPath))] : [];
}

function findSharedFiles({ environment, snapshot }: InteriorRequest, { overlays, outputs }: Sealing): SharedFiles {
  const { postgres, redis } = snapshot.contents;
  const programs = [postgres?.bin, redis && dirname(redis)].flatMap((folder) => (folder ? withSiblings(folder) : []));
  return sharedFilesOf(environment, {
    layered: overlays.folders,
    readOnly: [...overlays.readOnly.keys()],
    writable: outputs.real,
    needed: programs.filter(existsSync),
  });
}

function ownMounts(request: InteriorRequest, overlays: Overlays, sites: Interior['sites']): Promise<Mount[]> {
  const { environment, layers, spec } = request;
  return Promise.all([
    ...overlays.folders.map((folder) => layers.over(folder)),
    ...temporaryFolders(environment).map((folder) => layers.own(folder, folder, 0o1777)),
    ...spec.services.filter(isStore).map(({ name }) => layers.own(name, (sites.get(name) as StoreSite).data, 0o700)),
  ]);
}

/** Makes the folder of a path in the box, and takes away whatever stands at that path. */
function makeRoom(box: Box, path: string, make: (place: string) => void): void {
  const folder = box.pathOf(dirname(path));
  mkdirSync(folder, { recursive: true });
  rmSync(join(folder, basename(path)), { force: true });
  make(join(folder, basename(path)));
}
