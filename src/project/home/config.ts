import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { UserError } from '../../base/errors.ts';
import { displayPath } from '../../base/files.ts';
import { Masker } from '../../base/secrets/masker.ts';
import { SecretRules, secretsIn } from '../../base/secrets/rules.ts';
import { switchSetting, type Variables } from '../../base/settings.ts';
import { indent, shellQuote } from '../../base/text.ts';
import type { Workspace } from '../../base/workspace.ts';
import type { Home } from './locate.ts';
import { changedDeclarations, changedItems, changedScalars, sourceFiles } from './snapshot.ts';

export const CONFIG_NAME = 'warden.config.sh';
/** Linux starts no program whose environment has a larger value than 128 KB. */
const LARGEST_EXPORT = 100_000;
/** Only this home's config may set these, not the config of a run around this one. */
const NEVER_INHERITED = [
  'DESTRUCTIVE',
  'PREFLIGHT',
  'RUNTIME_CHECKS',
  'WARDEN_CHAINS',
  'WARDEN_SHARED',
  'WARDEN_SERVICES',
  'WARDEN_ENV_EXAMPLE',
];

export interface Config {
  /** The environment with the config applied. Everything that the config set is exported. */
  variables: Variables;
  /** Bash that declares the config's arrays and functions, which no environment can carry. */
  declarations: string;
  /** The values in the config's arrays that are secrets. */
  secrets: string[];
  rules: SecretRules;
  /** The paths of `ENV_FILES`, if it is set. */
  envFiles?: string[];
  /** The path of `WARDEN_ENV_EXAMPLE`, if it is set. */
  envExample?: string;
  phases: string[];
  /** Each chain lists the selectors of plans that share a sandbox. */
  chains: string[][];
  /** The selectors of plans that never get a sandbox. */
  shared: string[];
  /** The entries of `WARDEN_SERVICES`, `WARDEN_REACH`, `WARDEN_POSTGRES_SETTINGS` and `WARDEN_WRITABLE`. */
  services: string[];
  reachable: string[];
  postgresSettings: string[];
  writable: string[];
  /** The entries of `WARDEN_FAKES`. */
  faked: string[];
  /** The paths of `WARDEN_POSTGRES_SETUP_INPUTS`. */
  migrationInputs: string[];
  preflight: string[];
  runtimeChecks: string[];
  /** Whether every run needs consent. */
  destructive: boolean;
  /** The text of the config file. */
  text: string;
  /** What the config printed while it was sourced. */
  output: string;
}

export function loadConfig(home: Home, inherited: Variables, workspace: Workspace): Config {
  const path = join(home.dir, CONFIG_NAME);
  const base = Object.fromEntries(Object.entries(inherited).filter(([name]) => !NEVER_INHERITED.includes(name)));
  const pathOf = (given: string): string => resolve(home.root, given);
  if (!existsSync(path))
    return {
      variables: base,
      declarations: '',
      secrets: [],
      rules: new SecretRules(),
      phases: [],
      chains: [],
      shared: [],
      services: [],
      reachable: wordsOf(base.WARDEN_REACH ?? ''),
      faked: wordsOf(base.WARDEN_FAKES ?? ''),
      postgresSettings: wordsOf(base.WARDEN_POSTGRES_SETTINGS ?? ''),
      writable: wordsOf(base.WARDEN_WRITABLE ?? '').map(pathOf),
      migrationInputs: wordsOf(base.WARDEN_POSTGRES_SETUP_INPUTS ?? '').map(pathOf),
      preflight: [],
      runtimeChecks: [],
      destructive: false,
      text: '',
      output: '',
    };

  const { snapshots, output } = sourceFiles([path], home.root, base, workspace);
  const [before, after] = snapshots;
  if (!before || !after) {
    const cause = new Masker(secretsIn(base)).mask(withoutSourceLines(output)) || 'it exits before its end';
    throw new UserError(
      `${displayPath(path)} does not source cleanly:\n${indent(cause, '  ')}\nFix that line; if it may fail, end it with \`|| true\`.`,
    );
  }
  const variables = { ...base, ...changedScalars(before, after) };
  const oversized = Object.entries(variables).filter(([, value = '']) => Buffer.byteLength(value) > LARGEST_EXPORT);
  for (const [name] of oversized) delete variables[name];
  const items = (name: string): string[] => after.items.get(name)?.filter(Boolean) ?? [];
  const list = (name: string): string[] => (after.arrays.has(name) ? items(name) : items(name).flatMap(wordsOf));
  const rules = new SecretRules(items('WARDEN_NOT_SECRET').flatMap(wordsOf));
  return {
    variables,
    rules,
    declarations:
      changedDeclarations(before, after) +
      oversized.map(([name, value = '']) => `${name}=${shellQuote(value)}\n`).join(''),
    secrets: changedItems(before, after).flatMap(([name, value, key]) => rules.secretsOfItem(name, key, value)),
    envFiles: after.items.get('ENV_FILES')?.map(pathOf),
    envExample: variables.WARDEN_ENV_EXAMPLE ? pathOf(variables.WARDEN_ENV_EXAMPLE) : undefined,
    phases: list('WARDEN_PHASES'),
    chains: items('WARDEN_CHAINS').map(wordsOf),
    shared: items('WARDEN_SHARED').flatMap(wordsOf),
    services: items('WARDEN_SERVICES').flatMap(wordsOf),
    reachable: items('WARDEN_REACH').flatMap(wordsOf),
    faked: items('WARDEN_FAKES').flatMap(wordsOf),
    postgresSettings: list('WARDEN_POSTGRES_SETTINGS'),
    writable: list('WARDEN_WRITABLE').map(pathOf),
    migrationInputs: list('WARDEN_POSTGRES_SETUP_INPUTS').map(pathOf),
    preflight: items('PREFLIGHT'),
    runtimeChecks: items('RUNTIME_CHECKS'),
    destructive: switchSetting(variables, 'DESTRUCTIVE'),
    text: readFileSync(path, 'utf8'),
    output,
  };
}

/** Bash quotes the line of a syntax error, and that line may hold a secret not yet known as one. */
export function withoutSourceLines(output: string): string {
  return output.replace(/\n.*:\d+: `.*'$/gm, '');
}

function wordsOf(text: string): string[] {
  return text.split(/\s+/).filter(Boolean);
}
