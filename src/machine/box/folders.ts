// The folders that a box treats specially. Their paths have all links resolved, unless noted.
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { findCheckout } from '../../base/checkout.ts';
import { ifPresent, isDirectory, listDirectory } from '../../base/files.ts';
import { PACKAGE_ROOT } from '../../base/installation.ts';
import { realPath } from '../../base/links.ts';
import type { Environment } from '../../project/home/environment.ts';

const TEMPORARY = ['/tmp', '/var/tmp'];
/** The settings that name files which programs in a box read. */
const FILE_SETTING =
  /^(WARDEN_(SEED_DUMP|AUTH_CUSTOM|NLI_MODEL|CR24_RENDERS|POSTGRES_BIN)|BASH_ENV|PG(PASSFILE|SERVICEFILE|SSL\w+)|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|CURL_CA_BUNDLE)$/;

/** The folders of which a plan may change its own copy: the checkout, its repository and `$HOME`. */
export function userFolders({ home, variables }: Environment): string[] {
  const checkout = findCheckout(home.root);
  // A linked work tree keeps its objects and branches in the repository that it was made from.
  const common = checkout && ifPresent(() => readFileSync(join(checkout.gitDir, 'commondir'), 'utf8').trim());
  const project = checkout ? [checkout.top, resolve(checkout.gitDir, common ?? '.')] : [home.root];
  // A user who is not in /etc/passwd has / as $HOME, which is not that user's own folder.
  const notOwn = ['/', ...existing(TEMPORARY)];
  const own = existing([variables.HOME ?? homedir()]).filter((folder) => !notOwn.includes(folder));
  return existing([...project, home.dir, ...own]);
}

/** The folders that start empty in each box, except for what the set-ups left there. */
export function temporaryFolders(environment: Environment): string[] {
  const taken = userFolders(environment);
  return existing([...TEMPORARY, environment.variables.TMPDIR]).filter((folder) => !taken.includes(folder));
}

/** The folders that hold live things such as sockets, and so always start empty. */
export function runtimeFolders({ variables }: Environment): [path: string, mode: string][] {
  return [
    ...existing(['/run', '/var/run', '/dev/shm']).map((folder): [string, string] => [folder, '1777']),
    ...existing([variables.XDG_RUNTIME_DIR]).map((folder): [string, string] => [folder, '0700']),
  ];
}

/** The paths that a plan must find, even inside a folder that a box empties. Their links are not resolved. */
export function neededPaths({ home, config, variables, workspace }: Environment): string[] {
  const listed = (name: string): string[] => (variables[name] ?? '').split(delimiter).filter(isAbsolute);
  const programs = [...listed('PATH'), dirname(process.execPath)];
  const entriesOf = (folder: string): string[] => listDirectory(folder).map((name) => join(folder, name));
  return [
    home.dir,
    workspace.dir,
    variables.HOME ?? homedir(),
    // Any entry of the project's root may be a link, as .env and node_modules often are.
    ...entriesOf(home.root),
    ...(config.envFiles ?? []),
    ...listed('NODE_PATH'),
    // An installed warden finds its libraries in the node_modules around it.
    PACKAGE_ROOT.replace(/(\/node_modules)\/.*/, '$1'),
    ...programs.flatMap(withSiblings),
    // A profile of nix is a folder of links into a store.
    ...programs
      .filter((folder) => /^\/(tmp|run|var\/tmp|dev)\//.test(folder))
      .flatMap(entriesOf)
      .flatMap((file) => [file, ...withSiblings(dirname(realPath(file)))]),
    ...Object.entries(variables).flatMap(([name, value]) =>
      value && FILE_SETTING.test(name) ? withSiblings(resolve(home.root, value.replace(/^onnx:/, ''))) : [],
    ),
  ].filter((path) => isAbsolute(path) && existsSync(path));
}

/** The programs in a bin/ need the lib/ beside it. */
export function withSiblings(folder: string): string[] {
  return /^\.?bin$/.test(basename(folder)) ? [folder, dirname(folder)] : [folder];
}

function existing(paths: readonly (string | undefined)[]): string[] {
  return [...new Set(paths.flatMap((path) => (path && isAbsolute(path) && isDirectory(path) ? realPath(path) : [])))];
}
