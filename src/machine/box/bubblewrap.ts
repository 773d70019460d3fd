// Turns the plan of a box into arguments of bwrap.
import { shellQuote } from '../../base/text.ts';

/** An overlay shows its `lower` folders, the first on top, and takes all writes in `upper`. */
export type Overlay = { kind: 'overlay'; path: string; lower: string[]; upper: string };

/** What stands at a path in a box. A `source` is outside. */
export type Mount =
  | Overlay
  | { kind: 'writable' | 'read-only'; path: string; source: string }
  | { kind: 'empty'; path: string; mode: string };

/**
 * The program that makes overlays: mount(8) in an outer box or, where the system forbids that, bwrap 0.11 or later.
 * Only mount can make them volatile. An overlay that is not volatile waits for the disk at each file that it copies,
 * and when it ends.
 */
export type OverlayMaker = 'bwrap' | 'mount';

export interface BoxPlan {
  /** A mount must come after the mounts that it lies inside. Everything that no mount covers is read-only. */
  mounts: Mount[];
  overlayMaker?: OverlayMaker;
  /** Something in the box listens on a port under 1024. */
  hasLowPort?: boolean;
  /** The IP addresses that the box answers to, besides loopback's. */
  addresses?: string[];
}

/** The empty folders that an overlay needs beside its upper one. */
export function helperFoldersOf(upper: string): [work: string, mountPoint: string] {
  return [`${upper}.work`, `${upper}.mount`];
}

/** `command` may start with more options for bwrap. */
export function bwrapArguments(plan: BoxPlan, command: readonly string[]): string[] {
  const { mounts, overlayMaker, hasLowPort, addresses = [] } = plan;
  const uid = String(process.getuid?.());
  const gid = String(process.getgid?.());
  const isRoot = uid === '0';
  const box = [
    ...'--die-with-parent --unshare-pid --unshare-ipc --ro-bind / / --dev /dev --proc /proc --chdir /'.split(' '),
    ...mounts.flatMap((mount) => wordsFor(mount, overlayMaker)),
    ...command,
  ];
  const openLowPorts = 'echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start';
  // The name server has a low port too, but it is not worth an outer box of its own, or a failure.
  const forNames = overlayMaker === 'mount' ? [`(${openLowPorts}) 2>/dev/null || :`] : [];
  const steps = [
    ...(isRoot ? [] : hasLowPort ? [openLowPorts] : forNames),
    ...addresses.map((address) => `ip address add ${shellQuote(address)} dev lo`),
    ...mounts.flatMap((mount) => (mount.kind === 'overlay' && overlayMaker === 'mount' ? mountCommand(mount) : [])),
  ];
  if (steps.length === 0) return ['--unshare-net', ...box];
  // The steps need privileges, so an outer box runs them, and an inner box then drops the privileges.
  const asUser = (user: string, group: string): string[] =>
    isRoot ? [] : ['--unshare-user', '--uid', user, '--gid', group];
  const outer = [...asUser('0', '0'), ...'--unshare-net --cap-add ALL --die-with-parent --dev-bind / /'.split(' ')];
  const inner = ['bwrap', ...asUser(uid, gid), ...(isRoot ? [] : ['--cap-drop', 'ALL']), ...box];
  const script = `(PATH=$PATH:/usr/sbin:/sbin:/usr/bin:/bin; ${steps.join('; ')}); exec "$@"`;
  return [...outer, '/bin/sh', '-ec', script, 'sh', ...inner];
}

function wordsFor(mount: Mount, overlayMaker: OverlayMaker | undefined): string[] {
  switch (mount.kind) {
    case 'empty':
      return ['--perms', mount.mode, '--tmpfs', mount.path];
    case 'overlay': {
      const [work, mountPoint] = helperFoldersOf(mount.upper);
      if (overlayMaker === 'mount') return ['--bind', mountPoint, mount.path];
      const sources = mount.lower.toReversed().flatMap((folder) => ['--overlay-src', folder]);
      return [...sources, '--overlay', mount.upper, work, mount.path];
    }
    default:
      return [mount.kind === 'writable' ? '--bind' : '--ro-bind', mount.source, mount.path];
  }
}

/** The lowest folder may be the user's, with a comma or a colon in its name, so it is named as the working folder. */
function mountCommand({ lower, upper }: Overlay): string {
  const [work, mountPoint] = helperFoldersOf(upper);
  const options = `userxattr,volatile,lowerdir=${[...lower.slice(0, -1), '.'].join(':')},upperdir=${upper},workdir=${work}`;
  return `cd ${shellQuote(lower.at(-1) as string)}; mount -n -t overlay -o ${options} overlay ${mountPoint}`;
}
