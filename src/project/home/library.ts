import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { ifPresent, listDirectory } from '../../base/files.ts';
import { SHELL_DIR } from '../../base/installation.ts';
import { shellQuote } from '../../base/text.ts';
import type { Workspace } from '../../base/workspace.ts';
import type { Home } from './locate.ts';

const STOCK_DIR = join(SHELL_DIR, 'lib');

export const stockFiles = (): string[] => listDirectory(STOCK_DIR);
export const isStockFile = (name: string): boolean => stockFiles().includes(name);

export interface Library {
  /** The folder that plans know as `$WARDEN_LIB`. */
  dir: string;
  /** The text of the project's own shell files by name, other than its copies of the stock ones. */
  ownFiles: Map<string, string>;
}

/** Prepares warden's helpers, laid over the project's `lib/` if it has one. */
export function prepareLibrary(home: Home, workspace: Workspace): Library {
  const projectDir = join(home.dir, 'lib');
  const projectFiles = listDirectory(projectDir);
  if (projectFiles.length === 0) return { dir: STOCK_DIR, ownFiles: new Map() };

  // The rest of the home is linked beside `lib/`, for files that reach `../fixtures` from their own path.
  const dir = workspace.path('home/lib');
  mkdirSync(dir, { recursive: true });
  for (const name of listDirectory(home.dir))
    if (name !== 'lib') symlinkSync(join(home.dir, name), workspace.path(`home/${name}`));

  const stock = stockFiles();
  const source = (folder: string, name: string): string => `source ${shellQuote(join(folder, name))}`;
  const ownNames = projectFiles.filter((name) => !stock.includes(name));
  const ownFiles = new Map<string, string>();
  for (const name of ownNames) {
    const path = join(projectDir, name);
    const text = /\.(ba)?sh$/.test(name) ? ifPresent(() => readFileSync(path, 'utf8')) : undefined;
    if (text !== undefined) ownFiles.set(name, text);
    // A file that climbs from its own path to the project's root has to be read where it is.
    const forward = `if [[ \${BASH_SOURCE[0]} == "$0" ]]; then exec bash ${shellQuote(path)} "$@"; fi\n${source(projectDir, name)}`;
    if (text?.includes('../..')) writeFileSync(join(dir, name), `#!/usr/bin/env bash\n${forward}\n`, { mode: 0o755 });
    else symlinkSync(path, join(dir, name));
  }
  // The project's copy may source any of its siblings, so all of ours follow it.
  const allOurs = stock.map((name) => source(STOCK_DIR, name) + (name === 'assert.sh' ? ' --again' : ''));
  for (const name of stock) {
    const lines = projectFiles.includes(name) ? [source(projectDir, name), ...allOurs] : [source(STOCK_DIR, name)];
    // The redirection keeps these lines out of a `set -x` trace.
    writeFileSync(join(dir, name), `{\n${lines.join('\n')}\n} 2>/dev/null\n`);
  }
  return { dir, ownFiles };
}

/** The message for a script that sources the bash warden's helpers, which would replace ours and record nothing. */
export function stockCopyMessage(path: string): string {
  const name = basename(path);
  return `lib/${name} is sourced by its path, which loads the bash warden's helpers in place of warden's. Write: source "$WARDEN_LIB/${name}"`;
}
