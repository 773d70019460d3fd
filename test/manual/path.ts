import { chmodSync, existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';

/** Takes programs off a project's PATH. A folder that has one is replaced by links to its other programs. */
export function hide(home, ...programs) {
  const folders = [...new Set(home.env.PATH.split(delimiter))].map((folder, at) => {
    if (!programs.some((name) => existsSync(join(folder, name)))) return folder;
    const links = join(home.scratch, `path-${at}`);
    mkdirSync(links);
    for (const name of readdirSync(folder))
      if (!programs.includes(name)) symlinkSync(join(folder, name), join(links, name));
    return links;
  });
  home.env.PATH = folders.join(delimiter);
  return home;
}

/** Writes a script at this path from `$HOME`, and returns its folder. */
export function program(home, path, script) {
  home.write({ [`../../${path}`]: `#!/bin/sh\n${script}\n` });
  chmodSync(join(home.scratch, path), 0o755);
  return dirname(join(home.scratch, path));
}

export function putOnPath(home, ...folders) {
  home.env.PATH = [...folders, home.env.PATH].join(delimiter);
}
