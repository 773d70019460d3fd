import type { Folder } from '../frameworks/folder.ts';

/** A sandbox has stores of its own. */
const STORES = /^(postgres(ql)?|db|database|redis)$/;
const WATCHES_ASSETS = /^(css|js|assets|webpack\w*|vite|tailwind\w*|esbuild|log)\b|\bwatch\b/;

export interface Procfile {
  from: string;
  server?: string;
  release?: string;
  workers: Record<string, string>;
  /** The names of the processes that only rebuild assets while someone edits them. */
  watchers: string[];
}

export function readProcfile(root: Folder): Procfile {
  const [from = 'Procfile'] = root.find('Procfile', 'Procfile.dev');
  const procfile: Procfile = { from, workers: {}, watchers: [] };
  for (const [, title = '', command = ''] of root
    .text(from)
    .matchAll(/^[ \t]*([A-Za-z][\w-]*)[ \t]*:[ \t]*(\S.*?)[ \t]*$/gm)) {
    const name = title.toLowerCase();
    if (name === 'web') procfile.server = command;
    else if (/^(server|app|rails|backend|api)$/.test(name) && !procfile.server) procfile.server = command;
    else if (/^(migrate|release)$/.test(name)) procfile.release ??= command;
    else if (!/worker/.test(name) && WATCHES_ASSETS.test(`${name} ${command}`)) procfile.watchers.push(name);
    else if (!STORES.test(name) && !/^(console|postdeploy|server|app)$/.test(name)) procfile.workers[name] = command;
  }
  return procfile;
}
