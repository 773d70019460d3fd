// What a box sees of the machine's files: all of them, but for /tmp, /run and the private folders.
import { cpSync, existsSync, mkdirSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { findCheckout } from '../base/checkout.ts';
import { UserError } from '../base/errors.ts';
import { isDirectory, isInside } from '../base/files.ts';
import { PACKAGE_ROOT } from '../base/installation.ts';
import type { Environment } from '../session/environment.ts';

const HIDDEN = ['/tmp', '/run', '/dev/shm'];
/** These name files that are read inside. */
const FILE_SETTING =
  /^(WARDEN_(SEED_DUMP|AUTH_CUSTOM|NLI_MODEL)|BASH_ENV|PG(PASSFILE|SERVICEFILE|SSL\w+)|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|CURL_CA_BUNDLE)$/;

/** `replaced` has files that stand in for others, by the path that they get. `copies` is where private folders go. */
export function mountsOf(environment: Environment, replaced: ReadonlyMap<string, string>, copies: string): string[] {
  const { variables, config } = environment;
  const temporary = variables.TMPDIR && isAbsolute(variables.TMPDIR) ? [variables.TMPDIR] : [];
  const visible = visiblePaths(environment);
  const emptied = [...HIDDEN, ...temporary.filter((path) => !visible.includes(path))].filter(isDirectory).map(real);
  const isHidden = (path: string): boolean => emptied.some((folder) => isInside(folder, path) && folder !== path);
  const mounts = [
    ...[...new Set(emptied)].map((path) => ({ path, words: ['--perms', '1777', '--tmpfs', path] })),
    ...[...new Set(visible.flatMap((path) => (existsSync(path) ? [path, real(path)] : [])))]
      .filter((path) => isHidden(path) && !emptied.includes(path))
      .filter((path, _, all) => path === real(path) || !all.some((other) => other !== path && isInside(other, path)))
      .map((path) => ({ path, words: ['--bind', path, path] })),
  ];
  return [
    ...mounts.sort((a, b) => a.path.length - b.path.length).flatMap(({ words }) => words),
    ...config.private.flatMap((folder, at) => ['--bind', copyOf(folder, join(copies, String(at))), real(folder)]),
    ...[...replaced].flatMap(([path, file]) => ['--bind', file, real(path)]),
  ];
}

function visiblePaths({ home, workspace, variables }: Environment): string[] {
  const checkout = findCheckout(home.root);
  const programs = [...(variables.PATH ?? '').split(delimiter), dirname(process.execPath)];
  return [
    home.root,
    home.dir,
    join(home.root, 'node_modules'),
    ...(checkout ? [checkout.top, checkout.gitDir] : []),
    workspace.dir,
    ...(variables.NODE_PATH ?? '').split(delimiter),
    variables.HOME ?? homedir(),
    // An installed warden finds its libraries in the node_modules around it.
    PACKAGE_ROOT.replace(/(\/node_modules)\/.*/, '$1'),
    // The programs in a bin/ need the lib/ beside it.
    ...programs.flatMap((folder) => (/^\.?bin$/.test(basename(folder)) ? [folder, dirname(folder)] : folder)),
    ...Object.entries(variables).flatMap(([name, value]) =>
      value && FILE_SETTING.test(name) ? value.replace(/^onnx:/, '') : [],
    ),
  ].filter(isAbsolute);
}

function copyOf(folder: string, copy: string): string {
  if (existsSync(folder) && !isDirectory(folder))
    throw new UserError(`WARDEN_PRIVATE names ${folder}, which is no folder`);
  // The copy needs a place to stand.
  mkdirSync(folder, { recursive: true });
  cpSync(real(folder), copy, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
  return copy;
}

/** The part of a path that exists, without its links. */
function real(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(real(dirname(path)), basename(path));
}
