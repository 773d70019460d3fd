// What a plan's bash starts with, and what a warden command inside it finds.
import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import * as z from 'zod/mini';
import { SHELL_DIR } from '../../base/installation.ts';
import { Masker } from '../../base/secrets/masker.ts';
import { SecretRules } from '../../base/secrets/rules.ts';
import type { Variables } from '../../base/settings.ts';
import { formatVariables } from './env-file.ts';
import { applyToProcess, ENV_SOURCED, type Environment } from './environment.ts';

const CONTEXT = z.object({
  /** What the env file changes: a name, its value before, and its value after. */
  changes: z.array(z.tuple([z.string(), z.nullable(z.string()), z.nullable(z.string())])),
  secrets: z.array(z.string()),
  notSecret: z.array(z.string()),
});

export interface WrittenEnvironment {
  /** The variables that a plan has before it sources the env file. */
  variables: Variables;
  /** Bash that declares the config's arrays and functions. */
  declarations: string;
}

/** The variables that every shell of a run starts with. */
export function baseVariables({ config }: Environment): Variables {
  return { ...config.variables, PATH: withWarden(config.variables.PATH), WARDEN_NODE: process.execPath };
}

/** Writes an env file of this name for the environment. */
export function writeJobEnvironment(environment: Environment, name: string): WrittenEnvironment {
  const { config, envFile, workspace, secrets, rules } = environment;
  const fromFile = { ...envFile.variables };
  if (fromFile.PATH) fromFile.PATH = withWarden(fromFile.PATH);
  const content = formatVariables(fromFile) + envFile.declarations;
  const variables = baseVariables(environment);
  const context: z.infer<typeof CONTEXT> = {
    changes: Object.entries(fromFile).map(([key, value]) => [key, variables[key] ?? null, value ?? null]),
    secrets,
    notSecret: [...rules.notSecret],
  };
  variables.WARDEN_ENV_FILE = workspace.write(`${name}.sh`, content && `${content}export ${ENV_SOURCED}=1\n`);
  variables.WARDEN_CONTEXT = workspace.write(`${name}.json`, JSON.stringify(context));
  return { variables, declarations: config.declarations };
}

/** Gives a command inside a plan the env file's values, except those that the plan chose itself. */
export function joinPlan(): Masker {
  const { changes, secrets, notSecret } = CONTEXT.parse(
    JSON.parse(readFileSync(process.env.WARDEN_CONTEXT ?? '', 'utf8')),
  );
  if (!process.env[ENV_SOURCED]) {
    const untouched = changes.filter(([name, before]) => (process.env[name] ?? null) === before);
    applyToProcess(Object.fromEntries(untouched.map(([name, , after]) => [name, after ?? undefined])));
  }
  const rules = new SecretRules(notSecret);
  return new Masker([...secrets, ...rules.secretsIn(process.env)], rules);
}

function withWarden(path: string | undefined): string {
  return join(SHELL_DIR, 'bin') + delimiter + (path ?? '/usr/bin:/bin');
}
