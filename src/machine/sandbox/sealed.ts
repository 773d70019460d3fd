// A sealed sandbox is a box. Every address stays as it is configured, and leads to the box's own services.

import { existsSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { realPath } from '../../base/links.ts';
import { SANDBOX_FOLDER } from '../../base/liveness.ts';
import type { Variables } from '../../base/settings.ts';
import { SYSTEM_BUNDLES, trustedBundle } from '../addresses/certificate.ts';
import { Hosts } from '../addresses/hosts.ts';
import { leadTo, type PortForward } from '../addresses/port-forwards.ts';
import type { Address } from '../addresses/protocol.ts';
import { isSameAddress, modelAddresses } from '../addresses/reachable.ts';
import { Box } from '../box/box.ts';
import type { Mount } from '../box/bubblewrap.ts';
import { temporaryFolders, withSiblings } from '../box/folders.ts';
import { arranged, mountAt, type SharedFiles, sharedFilesOf } from '../box/mounts.ts';
import { NAME_SERVER } from '../box/name-server.ts';
import type { Overlays } from '../box/overlays.ts';
import { SEALED_VARIABLE } from '../box/sealing.ts';
import { Mirror } from '../outputs/mirror.ts';
import { storeAddresses, targetOf } from '../services/address.ts';
import { isStore, type ServiceSpec } from '../services/graph.ts';
import type { Store, StorePlace } from '../stores/interface/store.ts';
import type { Interior, InteriorRequest } from './interior.ts';
import { tripwire } from './interior.ts';
import { mirroredPaths, standInsFor } from './output-mounts.ts';
import type { Sealing } from './snapshot.ts';
import { storesTrustFiles } from './store-trust.ts';
import { removeMountPoints } from './unused-layers.ts';

/** A box sees the journal here, and not in the git folder, which a plan may delete. */
export const JOURNAL_IN_BOX = join(SANDBOX_FOLDER, 'journal');

const RESOLVER = '/etc/resolv.conf';

/** The shared files are cached, since they are the same for all boxes of a run and take many system calls to find. */
const sharedFiles = new WeakMap<InteriorRequest['environment'], SharedFiles & { resolver: string }>();

export async function openSealed(request: InteriorRequest, sealing: Sealing): Promise<Interior> {
  const { overlays, outputs } = sealing;
  const { environment, spec, snapshot, lacking, teardown, journal, fakes } = request;
  const defaults = storeAddresses(spec.services, environment.variables);
  const variables = { ...environment.variables, ...defaults };
  const hosts = new Hosts();
  const places = new Map(spec.services.map((service) => [service.name, placeOf(service, variables, hosts)]));
  const own = spec.services.flatMap((service) => targetOf(service, variables) ?? []);
  const forwards = [
    ...lacking.map((store) => {
      const { host, port } = targetOf(store, variables) as Address;
      const overTcp = hosts.forForward(isAbsolute(host) ? 'localhost' : host).map((one) => ({ host: one, port }));
      return tripwire(request, store, [...overTcp, ...aliasesOf(store, variables).sockets.map((path) => ({ path }))]);
    }),
    ...(fakes?.forwards(hosts) ?? []),
    ...[...environment.reachable, ...(spec.usesModel ? modelAddresses(variables) : [])]
      .filter((address) => !own.some((one) => isSameAddress(one, address)))
      .map(
        (address): PortForward => ({
          at: hosts.forForward(address.host).map((host) => ({ host, port: address.port })),
          serve: (client) => leadTo(address, client),
        }),
      ),
  ];
  const sockets = [...spec.services, ...lacking].flatMap((service) => aliasesOf(service, variables).sockets);

  const shared = sharedFiles.getOrInsertComputed(environment, () => ({
    ...findSharedFiles(request, sealing),
    resolver: environment.workspace.write(
      `resolver-${basename(request.layers.dir)}`,
      `nameserver ${NAME_SERVER}\nsearch .\n`,
      0o644,
    ),
  }));
  const standIns = standInsFor(outputs, overlays, request.layers);
  const mounts = [...(await ownMounts(request, overlays)), ...shared.mounts, ...standIns];
  if (journal) mounts.push({ kind: 'writable', path: JOURNAL_IN_BOX, source: journal });
  for (const folder of new Set(sockets.map((socket) => dirname(socket))))
    if ((mountAt(mounts, folder)?.kind ?? 'read-only') === 'read-only')
      mounts.push({ kind: 'empty', path: folder, mode: '1777' });
  const certificates = [snapshot.contents.certificate, fakes?.certificate].filter((one) => one !== undefined);
  const trustFiles = [...storesTrustFiles(spec.services, variables), variables.SSL_CERT_FILE, ...SYSTEM_BUNDLES]
    .flatMap((file) => (file && certificates.length > 0 ? resolve(environment.home.root, file) : []))
    .filter(existsSync);
  const replaced = [
    ['/etc/hosts', environment.workspace.write(`hosts-${basename(request.layers.dir)}`, hosts.file(), 0o644)],
    ...(existsSync(RESOLVER) ? [[RESOLVER, shared.resolver]] : []),
    ...[...new Set(trustFiles.map(realPath))].map((file) => [
      file,
      trustedBundle(environment.workspace, certificates, file),
    ]),
  ];
  for (const [path = '', source = ''] of replaced) mounts.push({ kind: 'read-only', path: realPath(path), source });

  if (request.isForSetUp)
    teardown.defer(() => removeMountPoints(request.layers.written, temporaryFolders(environment), mounts));
  const box = new Box(
    {
      mounts: arranged(mounts),
      overlayMaker: overlays.maker,
      hasLowPort: [...own, ...forwards.flatMap(({ at }) => at)].some(
        (target) => 'port' in target && target.port < 1024,
      ),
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

  const forClients = spec.services.flatMap(({ store, address }) =>
    Object.entries(store?.clientVariables(variables[address] as string, variables) ?? {}),
  );
  return {
    machine: box,
    mirror,
    variables: { ...defaults, ...Object.fromEntries(forClients), [SEALED_VARIABLE]: '1' },
    places,
    forwards,
  };
}

function placeOf(service: ServiceSpec, variables: Variables, hosts: Hosts): StorePlace {
  const aliases = aliasesOf(service, variables);
  const names = ['localhost', targetOf(service, variables)?.host, ...aliases.hosts];
  return {
    data: dataFolderOf(service),
    hosts: [...new Set(names.flatMap((name) => (name && !isAbsolute(name) ? hosts.forService(name) : [])))],
    sockets: aliases.sockets,
  };
}

function dataFolderOf({ name }: ServiceSpec): string {
  return join(SANDBOX_FOLDER, name);
}

function aliasesOf({ store, address }: ServiceSpec, variables: Variables): ReturnType<Store['aliasesOf']> {
  const url = variables[address];
  return store && url ? store.aliasesOf(url, variables) : { hosts: [], sockets: [] };
}

function findSharedFiles({ environment, snapshot }: InteriorRequest, { overlays, outputs }: Sealing): SharedFiles {
  const programs = Object.values(snapshot.contents.stores).flatMap(({ program }) => withSiblings(dirname(program)));
  return sharedFilesOf(environment, {
    layered: overlays.folders,
    readOnly: [...overlays.readOnly.keys()],
    writable: outputs.real,
    needed: programs.filter(existsSync),
  });
}

function ownMounts(request: InteriorRequest, overlays: Overlays): Promise<Mount[]> {
  const { environment, layers, spec } = request;
  return Promise.all([
    ...overlays.folders.map((folder) => layers.over(folder)),
    ...temporaryFolders(environment).map((folder) => layers.own(folder, folder, 0o1777)),
    ...spec.services.filter(isStore).map((store) => layers.own(store.name, dataFolderOf(store), 0o700)),
  ]);
}

/** Makes the folder of a path in the box, and takes away whatever stands at that path. */
function makeRoom(box: Box, path: string, make: (place: string) => void): void {
  const folder = box.pathOf(dirname(path));
  mkdirSync(folder, { recursive: true });
  rmSync(join(folder, basename(path)), { force: true });
  make(join(folder, basename(path)));
}
