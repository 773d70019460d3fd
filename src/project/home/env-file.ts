import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { EXIT, messageOf, UserError } from '../../base/errors.ts';
import { displayPath, ifPresent, isDirectory, readText } from '../../base/files.ts';
import { Masker } from '../../base/secrets/masker.ts';
import { secretsIn } from '../../base/secrets/rules.ts';
import type { Variables } from '../../base/settings.ts';
import { indent, shellQuote } from '../../base/text.ts';
import type { Workspace } from '../../base/workspace.ts';
import { Analysis } from '../bash/analyze.ts';
import { type Config, withoutSourceLines } from './config.ts';
import type { Home } from './locate.ts';
import {
  changedDeclarations,
  changedItems,
  changedScalars,
  type Snapshot,
  type Sourced,
  sourceFiles,
} from './snapshot.ts';

/** What sourcing the env file does. It is worked out once, so every plan gets the same values. */
export interface EnvFile {
  variables: Variables;
  declarations: string;
  /** The variables that the secrets file set. */
  secretNames: Set<string>;
  /** The values from the env file that must be masked. */
  secrets: string[];
}

export const EMPTY_ENV_FILE: EnvFile = { variables: {}, declarations: '', secretNames: new Set(), secrets: [] };

export interface SecretsSetup {
  path: string;
  exists: boolean;
  example: string;
  /** The names in `env/secrets.local.example.sh`. */
  declared: string[];
  /** The commands that make the file. */
  commands: string[];
}

/** Returns undefined for a home with no `env/`, which needs no secrets. */
export function secretsSetup(home: Home, variables: Variables): SecretsSetup | undefined {
  if (!isDirectory(join(home.dir, 'env'))) return undefined;
  const given = variables.WARDEN_SECRETS_FILE || '~/.config/robin/warden-secrets.sh';
  const path = resolve(given.replace(/^~(?=\/)/, () => homedir()));
  const example = join(home.dir, 'env', 'secrets.local.example.sh');
  const from = shellQuote(displayPath(example));
  const to = shellQuote(path);
  const commands = [`mkdir -p ${shellQuote(dirname(path))}`, `cp ${from} ${to}`, `chmod 600 ${to}`];
  return { path, exists: existsSync(path), example, declared: assignedNames(example), commands };
}

export function loadEnvFile(home: Home, config: Config, workspace: Workspace): EnvFile {
  const setup = secretsSetup(home, config.variables);
  if (!setup) return EMPTY_ENV_FILE;
  const secrets = setup.exists ? setup.path : secretsFromEnvironment(setup, config.variables, workspace);
  const template = join(home.dir, 'env', 'ci-env.template.sh');
  // The secrets come first so that the template can use them, and last so that they win.
  const files = [
    workspace.write('declarations.sh', config.declarations),
    secrets,
    ...(existsSync(template) ? [template, secrets] : []),
  ];
  const sourced = asEnvFileError(() => sourceFiles(files, home.root, config.variables, workspace));
  if (sourced.failed) throw sourcingError(sourced, secrets, template);

  const [, before, withSecrets] = sourced.snapshots as [Snapshot, Snapshot, Snapshot];
  const after = sourced.snapshots.at(-1) as Snapshot;
  const secretNames = new Set([...Object.keys(changedScalars(before, withSecrets)), ...assignedNames(secrets)]);
  // A file may also set a variable to the value that it had anyway.
  const restated = [...secretNames, ...assignedNames(template)].filter((name) => after.scalars.has(name));
  const variables = {
    ...Object.fromEntries(restated.map((name) => [name, after.scalars.get(name)])),
    ...changedScalars(before, after),
  };
  const inArrays = changedItems(before, after).flatMap(([name, value]) =>
    config.rules.secretsOf(name, value, secretNames.has(name)),
  );
  return {
    variables,
    declarations: changedDeclarations(before, after),
    secretNames,
    secrets: [...config.rules.secretsIn(variables, secretNames), ...inArrays],
  };
}

export function formatVariables(variables: Variables): string {
  return Object.entries(variables)
    .map(([name, value]) => (value === undefined ? `unset ${name}\n` : `export ${name}=${shellQuote(value)}\n`))
    .join('');
}

function assignedNames(path: string): string[] {
  const text = ifPresent(() => readText(path)) ?? '';
  return [...new Set(new Analysis(text).assignments.flatMap(({ name, within }) => (name && !within ? name : [])))];
}

function secretsFromEnvironment(
  { path, declared, commands }: SecretsSetup,
  variables: Variables,
  workspace: Workspace,
): string {
  const missing = declared.filter((name) => variables[name] === undefined);
  if (missing.length > 0) {
    throw new UserError(
      `there is no secrets file at ${path}, so the env file cannot be made. Create it, then fill in the values:\n` +
        `${indent(commands.join('\n'), '  ')}\nOr, as in CI, set ${missing.join(', ')} in the environment (empty counts).`,
      EXIT.noEnvFile,
    );
  }
  return workspace.write(
    'secrets.sh',
    formatVariables(Object.fromEntries(declared.map((name) => [name, variables[name]]))),
  );
}

function asEnvFileError<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw new UserError(`the env file cannot be made: ${messageOf(error)}`, EXIT.noEnvFile);
  }
}

function sourcingError({ snapshots, output }: Sourced, secrets: string, template: string): UserError {
  const [, before, withSecrets, withTemplate] = snapshots;
  if (!before || !withSecrets || withTemplate) {
    // Bash's own message would quote the secret.
    const line = /:(\d+): /.exec(output)?.[1];
    const place = displayPath(secrets) + (line ? `:${line}` : '');
    return new UserError(
      `${place}: the secrets file does not source cleanly. Write each line as NAME='value', with no space around the =`,
      EXIT.noEnvFile,
    );
  }
  const masker = new Masker(
    secretsIn(Object.fromEntries(withSecrets.scalars), new Set(Object.keys(changedScalars(before, withSecrets)))),
  );
  const cause = masker.mask(withoutSourceLines(output)) || 'it exits before its end';
  return new UserError(
    `${displayPath(template)} does not source cleanly, so the env file cannot be made:\n${indent(cause, '  ')}`,
    EXIT.noEnvFile,
  );
}
