// Reads the files of a project that the other findings start from.

import { dirname } from 'node:path';
import { Folder } from '../frameworks/folder.ts';
import type { App } from '../frameworks/framework.ts';
import { entryOf } from '../frameworks/node.ts';
import { findApps, startOf } from './apps.ts';
import { type ComposeService, readCompose } from './compose.ts';
import { type DotenvFiles, findDotenvFiles } from './dotenv-files.ts';
import { type Procfile, readProcfile } from './procfile.ts';

export interface Project {
  root: Folder;
  /** The app that the config describes. */
  app?: App;
  otherApps: App[];
  procfile: Procfile;
  dotenv: DotenvFiles;
  compose: ComposeService[];
}

/** `sourced` are the dotenv files that adopted plans source, by their paths from the root. */
export function readProject(path: string, sourced: readonly string[]): Project {
  const root = new Folder(path);
  const { main: app, others: otherApps } = findApps(root);
  const procfile = readProcfile(root);
  const own = app?.folder ?? root;
  // An app without a package of its own may keep its dotenv file beside its first script.
  const entry = entryOf(own, procfile.server ?? (app && startOf(app)) ?? '');
  const dotenv = findDotenvFiles(root, [root, own, own.at(dirname(entry ?? '.'))], sourced);
  return { root, app, otherApps, procfile, dotenv, compose: readCompose(root, [root, own], dotenv.values) };
}
