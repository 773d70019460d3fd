// Finds out which of the user's folders this machine can make copy-on-write.
import { mkdirSync, mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isInside } from '../../base/files.ts';
import type { Variables } from '../../base/settings.ts';
import { cell } from '../../base/text.ts';
import { bwrapArguments, helperFoldersOf, type Overlay, type OverlayMaker } from './bubblewrap.ts';

export interface Overlays {
  /** Absent if this machine can make no overlays at all. */
  maker?: OverlayMaker;
  /** The folders that get an overlay. */
  folders: string[];
  /** The folders that cannot get an overlay, each with the reason. */
  readOnly: Map<string, string>;
}

export interface OverlayRequest {
  wanted: string[];
  /** The paths that stay real. A wanted folder inside one needs an overlay of its own. */
  real: string[];
  /** A folder for the trial boxes. */
  scratch: string;
}

/** Finds out by making trial boxes, since the system may refuse an overlay for many reasons. */
export async function findOverlays({ wanted, real, scratch }: OverlayRequest, { PATH }: Variables): Promise<Overlays> {
  const covers = (outer: string, inner: string): boolean =>
    isInside(outer, inner) && !real.some((path) => isInside(outer, path) && isInside(path, inner));
  const outermost = (folders: string[]): string[] =>
    folders.filter((folder) => !folders.some((other) => other !== folder && covers(other, folder)));
  const { execa } = await import('execa');
  const newFolder = (): string => mkdtempSync(join(scratch, 'trial-'));
  const problemWith = async (overlayMaker: OverlayMaker, folders: string[]): Promise<string | undefined> => {
    const mounts = folders.map((path): Overlay => ({ kind: 'overlay', path, lower: [path], upper: newFolder() }));
    for (const folder of mounts.flatMap(({ upper }) => helperFoldersOf(upper))) mkdirSync(folder);
    const words = bwrapArguments({ mounts, overlayMaker }, ['/bin/sh', '-c', ':']);
    const { failed, stderr } = await execa('bwrap', words, { env: { PATH }, stdin: 'ignore', reject: false });
    return failed ? cell(stderr, 200) || 'it says nothing' : undefined;
  };

  // An overlay would hide a mount inside its folder, if the kernel allowed the overlay at all.
  const mountPoints = readMountPoints();
  const problems = new Map<string, string>();
  for (const folder of wanted) {
    const inner = mountPoints.find((point) => point !== folder && isInside(folder, point));
    if (inner) problems.set(folder, `${inner} is mounted inside it`);
  }
  const sound = (): string[] => wanted.filter((folder) => !problems.has(folder));
  let maker: OverlayMaker | undefined = 'mount';
  if (await problemWith(maker, [...outermost(sound()), newFolder()])) {
    let refusal = await problemWith(maker, [newFolder()]);
    if (refusal && !(await problemWith('bwrap', [newFolder()]))) {
      maker = 'bwrap';
      refusal = undefined;
    }
    for (const folder of sound()) {
      const problem = refusal ?? (await problemWith(maker, [folder]));
      if (problem) problems.set(folder, `the system refuses an overlay (${problem})`);
    }
    if (refusal) maker = undefined;
  }
  const folders = outermost(sound());
  const isCovered = (folder: string): boolean => folders.some((outer) => covers(outer, folder));
  return { maker, folders, readOnly: new Map([...problems].filter(([folder]) => !isCovered(folder))) };
}

function readMountPoints(): string[] {
  return readFileSync('/proc/self/mountinfo', 'utf8')
    .split('\n')
    .flatMap((line) => line.split(' ')[4] ?? [])
    .map((point) => point.replace(/\\(\d{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8))));
}
