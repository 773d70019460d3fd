import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from './processes.ts';
import { project, ROOT } from './project.ts';

/** Copies examples/notes, with one change to a file. Its database gets a port on which nothing listens. */
export async function exampleProject(file = 'server.mjs', from = '', to = '') {
  const home = project();
  cpSync(join(ROOT, 'examples/notes'), home.root, { recursive: true, filter: (path) => !/\/(runs|logs)$/.test(path) });
  symlinkSync(join(ROOT, 'node_modules'), join(home.root, 'node_modules'));
  return home.write({
    '../.env': home.read('../.env').replace('54329', await freePort()),
    [`../${file}`]: home.read(`../${file}`).replace(from, to),
  });
}
