import { readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { ifPresent, isDirectory } from './files.ts';

export interface Checkout {
  top: string;
  gitDir: string;
}

/** The git work tree that a folder is in. */
export function findCheckout(folder: string): Checkout | undefined {
  for (let top = folder; ; top = dirname(top)) {
    const marker = join(top, '.git');
    if (isDirectory(marker)) return { top, gitDir: marker };
    // A linked work tree or a submodule has a file that says where its git folder is.
    const link = /^gitdir: (.*)/.exec(ifPresent(() => readFileSync(marker, 'utf8')) ?? '')?.[1];
    if (link) return { top, gitDir: resolve(top, link.trim()) };
    if (top === dirname(top)) return undefined;
  }
}
