import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const SETTINGS = ['registry', 'cache', 'cafile', 'strict-ssl', 'proxy', 'https-proxy'];
let variables;

/** Returns the variables that lead npm to the caller's registry and cache, with none of the caller's tokens. */
export function registryVariables() {
  variables ??= Object.fromEntries([
    ['NODE_EXTRA_CA_CERTS', process.env.NODE_EXTRA_CA_CERTS],
    ...Array.from(
      execFileSync('npm', ['config', 'get', ...SETTINGS], { encoding: 'utf8' }).matchAll(/^([\w-]+)=(?!null$)(.+)$/gm),
      ([, name, value]) => [`npm_config_${name.replace('-', '_')}`, value],
    ),
  ]);
  return variables;
}

let answers;

/** Tells whether the registry answers. It is asked with an empty cache, since npm would answer from a full one. */
export function registryAnswers() {
  if (answers !== undefined) return answers;
  const HOME = mkdtempSync(join(tmpdir(), 'warden-npm-'));
  const env = { ...registryVariables(), PATH: process.env.PATH, HOME, npm_config_cache: HOME };
  answers =
    spawnSync('npm', ['view', 'picocolors', 'name', '--fetch-retries=0'], { env, timeout: 60_000 }).status === 0;
  rmSync(HOME, { recursive: true });
  return answers;
}
