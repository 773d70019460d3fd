import { readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { EXIT, UserError } from '../base/errors.ts';
import { SHELL_DIR } from '../base/installation.ts';
import type { Variables } from '../base/settings.ts';
import { Workspace } from '../base/workspace.ts';
import { type Config, loadConfig } from '../home/config.ts';
import { EMPTY_ENV_FILE, type EnvFile, formatVariables, loadEnvFile, secretsSetup } from '../home/env-file.ts';
import { type Library, prepareLibrary } from '../home/library.ts';
import type { Home } from '../home/locate.ts';
import { Masker } from '../secrets/masker.ts';
import { secretsIn } from '../secrets/rules.ts';
import { nextRunId } from '../trail/run-id.ts';

/** A home with its config loaded. */
export interface Configured {
  home: Home;
  workspace: Workspace;
  library: Library;
  config: Config;
  /** The id that the config saw, which the run takes unless another gets there first. */
  expectedRun: string;
}

export interface Environment extends Configured {
  envFile: EnvFile;
  /** What a plan has once it sources the env file. */
  variables: Variables;
  masker: Masker;
  secrets: string[];
  /** What to tell the user about it. */
  notices: string[];
}

/** Set by the env file, so that a command knows whether its plan sourced it. */
const SOURCED = 'WARDEN_ENV_SOURCED';
const CONTEXT_FILE = 'context.json';
const PLAN_VARIABLES = ['WARDEN_CHANNEL', 'WARDEN_PLAN_NAME', 'WARDEN_LOG', 'WARDEN_ENV_FILE', SOURCED];

export function configure(home: Home, runSuffix: string = ''): Configured {
  const workspace = new Workspace(home.root);
  const library = prepareLibrary(home, workspace);
  const expectedRun = nextRunId(home.runs, runSuffix);
  const inherited: Variables = {
    ...process.env,
    WARDEN_DIR: home.dir,
    PROJECT_ROOT: home.root,
    WARDEN_LIB: library.dir,
    WARDEN_RUN_ID: expectedRun,
  };
  // Some faults are known only by bash's own messages.
  const { LANGUAGE, LC_ALL, LC_MESSAGES, LANG } = inherited;
  if (!/^(C|POSIX|en)/.test(LANGUAGE || LC_ALL || LC_MESSAGES || LANG || 'C')) inherited.LANGUAGE = 'en';
  // A run inside a plan is a run of its own.
  for (const name of PLAN_VARIABLES) delete inherited[name];
  return { home, workspace, library, expectedRun, config: loadConfig(home, inherited, workspace) };
}

/** Adds the env file. A command that runs nothing goes on without it, if there is no secrets file to mask. */
export function provision(configured: Configured, secretsAre: 'required' | 'optional'): Environment {
  const { home, config, workspace } = configured;
  try {
    return withEnvFile(configured, loadEnvFile(home, config, workspace));
  } catch (error) {
    const isUnavailable = error instanceof UserError && error.exitCode === EXIT.noEnvFile;
    if (secretsAre === 'required' || !isUnavailable || secretsSetup(home, config.variables)?.exists) throw error;
    return withEnvFile(configured);
  }
}

export function withEnvFile(configured: Configured, envFile: EnvFile = EMPTY_ENV_FILE): Environment {
  const { config } = configured;
  const variables = { ...config.variables, ...envFile.variables };
  // A secrets file may also hold the model's name under a name of its own.
  const secrets = [
    ...secretsIn(process.env),
    ...secretsIn(config.variables),
    ...config.secrets,
    ...envFile.secrets,
  ].filter((secret) => secret !== variables.WARDEN_NLI_MODEL);
  const masker = new Masker(secrets);
  const overridden = Object.keys(envFile.variables).filter(
    (name) => name !== 'PATH' && process.env[name] !== undefined && process.env[name] !== envFile.variables[name],
  );
  const notices = [
    config.output,
    overridden.length > 0 ? `The env file overrides ${overridden.join(', ')}, which you set in the environment.` : '',
  ];
  return {
    ...configured,
    envFile,
    variables,
    masker,
    secrets,
    notices: notices.filter(Boolean).map((notice) => masker.mask(notice)),
  };
}

/** Writes `$WARDEN_ENV_FILE`, and returns the environment that every plan of the run starts with. */
export function planVariables({ config, envFile, workspace, secrets }: Environment, run: string): Variables {
  const withWarden = (path: string | undefined): string =>
    join(SHELL_DIR, 'bin') + delimiter + (path ?? '/usr/bin:/bin');
  const fromFile = { ...envFile.variables };
  if (fromFile.PATH) fromFile.PATH = withWarden(fromFile.PATH);
  const content = formatVariables(fromFile) + envFile.declarations;
  const variables: Variables = {
    ...config.variables,
    PATH: withWarden(config.variables.PATH),
    WARDEN_NODE: process.execPath,
    WARDEN_RUN_ID: run,
    WARDEN_ENV_FILE: workspace.write('env.sh', content && `${content}export ${SOURCED}=1\n`),
  };
  const changes = Object.entries(fromFile).map(
    ([name, value]): Change => [name, variables[name] ?? null, value ?? null],
  );
  workspace.write(CONTEXT_FILE, JSON.stringify({ changes, secrets } satisfies PlanContext));
  return variables;
}

type Change = [name: string, before: string | null, after: string | null];
interface PlanContext {
  changes: Change[];
  secrets: string[];
}

/** Gives a command inside a plan the env file's values, except those that the plan chose itself. */
export function joinPlan(channel: string): Masker {
  const { changes, secrets } = JSON.parse(readFileSync(join(dirname(channel), CONTEXT_FILE), 'utf8')) as PlanContext;
  if (!process.env[SOURCED]) {
    const untouched = changes.filter(([name, before]) => (process.env[name] ?? null) === before);
    applyToProcess(Object.fromEntries(untouched.map(([name, , after]) => [name, after ?? undefined])));
  }
  return new Masker([...secrets, ...secretsIn(process.env)]);
}

/** Libraries read their settings (proxies, PG*) from the process's own environment. */
export function applyToProcess(variables: Variables): void {
  for (const [name, value] of Object.entries(variables)) {
    if (value === undefined) delete process.env[name];
    else process.env[name] = value;
  }
}
