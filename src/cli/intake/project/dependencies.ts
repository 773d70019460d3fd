import type { Folder } from '../frameworks/folder.ts';
import { packageIn } from '../frameworks/node.ts';
import { PYTHON_MANIFESTS } from '../frameworks/python.ts';
import { SPRING_MANIFESTS } from '../frameworks/spring.ts';

const MANIFESTS = [PYTHON_MANIFESTS, 'requirements/*.txt', SPRING_MANIFESTS, '{Gemfile,go.mod,mix.exs,Cargo.toml}'];

/** Returns the text of each file that lists an app's libraries, without comments and indirect dependencies. */
export function dependenciesOf(folder: Folder): { text: string; from: string }[] {
  return [
    ...folder.find(...MANIFESTS).map((file) => ({
      text: folder.text(file).replace(/^\s*#.*|.*\/\/ indirect$/gm, ''),
      from: folder.pathOf(file),
    })),
    { text: Object.keys(packageIn(folder).dependencies).join('\n'), from: folder.pathOf('package.json') },
  ];
}
