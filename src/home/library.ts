import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { listDirectory } from '../base/files.ts';
import { SHELL_DIR } from '../base/installation.ts';
import { shellQuote } from '../base/text.ts';
import type { Workspace } from '../base/workspace.ts';
import type { Home } from './locate.ts';

const STOCK_DIR = join(SHELL_DIR, 'lib');

export interface Library {
  /** `$WARDEN_LIB` */
  dir: string;
  /** The project's own files, other than its copies of the stock ones. */
  ownFiles: string[];
  /** The project keeps copies of stock files, whose recording must not replace ours. */
  hasStockCopies: boolean;
}

/** Our helpers, laid over the project's `lib/` if it has one. */
export function prepareLibrary(home: Home, workspace: Workspace): Library {
  const projectDir = join(home.dir, 'lib');
  const projectFiles = listDirectory(projectDir);
  if (projectFiles.length === 0) return { dir: STOCK_DIR, ownFiles: [], hasStockCopies: false };

  // The rest of the home stands beside it, for files that reach `../fixtures` from their own path.
  const dir = workspace.path('home/lib');
  mkdirSync(dir, { recursive: true });
  for (const name of listDirectory(home.dir))
    if (name !== 'lib') symlinkSync(join(home.dir, name), workspace.path(`home/${name}`));

  const stockFiles = listDirectory(STOCK_DIR);
  const ownFiles = projectFiles.filter((name) => !stockFiles.includes(name));
  for (const name of ownFiles) symlinkSync(join(projectDir, name), join(dir, name));
  const source = (folder: string, name: string): string => `source ${shellQuote(join(folder, name))}`;
  // The project's copy may source any of its siblings, so all of ours follow it.
  const allOurs = stockFiles.map((name) => source(STOCK_DIR, name) + (name === 'assert.sh' ? ' --again' : ''));
  for (const name of stockFiles) {
    const lines = projectFiles.includes(name) ? [source(projectDir, name), ...allOurs] : [source(STOCK_DIR, name)];
    writeFileSync(join(dir, name), `${lines.join('\n')}\n`);
  }
  return {
    dir,
    ownFiles: ownFiles.map((name) => join(projectDir, name)),
    hasStockCopies: ownFiles.length < projectFiles.length,
  };
}
