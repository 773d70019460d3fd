import { EXIT, UserError } from '../../base/errors.ts';
import { Masker } from '../../base/secrets/masker.ts';
import type { SecretRules } from '../../base/secrets/rules.ts';
import type { Variables } from '../../base/settings.ts';
import { listSome } from '../../base/text.ts';
import { Workspace } from '../../base/workspace.ts';
import { recoverJournals } from '../../records/trail/recover.ts';
import { nextRunId } from '../../records/trail/run-id.ts';
import { Analysis } from '../bash/analyze.ts';
import { Codebase } from '../bash/codebase.ts';
import { ADDRESS_VARIABLES } from '../vocabulary/addresses.ts';
import { type Config, loadConfig } from './config.ts';
import { type Setting, valuesOf } from './dotenv.ts';
import { readStandIn } from './env-example.ts';
import { EMPTY_ENV_FILE, type EnvFile, loadEnvFile, secretsSetup } from './env-file.ts';
import { type Library, prepareLibrary, stockFiles } from './library.ts';
import type { Home } from './locate.ts';
import { envFilesOf, everyValue, readEnvFiles } from './project-dotenv.ts';

/** A home with its config loaded. */
export interface Configured {
  home: Home;
  workspace: Workspace;
  library: Library;
  config: Config;
  /** The run id that the config saw, which the run takes unless another run gets there first. */
  expectedRun: string;
}

export interface Environment extends Configured {
  envFile: EnvFile;
  /** The variables that a plan has once it sources the env file. */
  variables: Variables;
  /** What the project's dotenv files set. */
  dotenv: Setting[];
  rules: SecretRules;
  masker: Masker;
  secrets: string[];
  /** What to tell the user about the config and the env files. */
  notices: string[];
  /** Why the env file could not be made, where a command went on without it. */
  lack?: UserError;
}

/** The env file sets this variable, so that a command knows whether its plan sourced the file. */
export const ENV_SOURCED = 'WARDEN_ENV_SOURCED';
const SERVICE_COMMAND = /^WARDEN_(\w+_)?(START|READY|STOP|SETUP|BUILD)$/;
const PLAN_VARIABLES = [
  'CHANNEL',
  'CONTEXT',
  'JOURNAL',
  'PLAN_NAME',
  'LOG',
  'ENV_FILE',
  'ENV_SOURCED',
  'SANDBOX_FILE',
  'TRY',
];

export function configure(home: Home, runSuffix: string = '', addresses: Variables = {}): Configured {
  const workspace = Workspace.outside(home);
  const library = prepareLibrary(home, workspace);
  recoverJournals(home);
  const expectedRun = nextRunId(home.runs, runSuffix);
  const inherited: Variables = {
    ...process.env,
    ...addresses,
    WARDEN_DIR: home.dir,
    PROJECT_ROOT: home.root,
    WARDEN_LIB: library.dir,
    WARDEN_RUN_ID: expectedRun,
  };
  // warden reads bash's own messages for the cause of a fault, so they must be in English.
  const { LANGUAGE, LC_ALL, LC_MESSAGES, LANG } = inherited;
  if (!/^(C|POSIX|en)/.test(LANGUAGE || LC_ALL || LC_MESSAGES || LANG || 'C')) inherited.LANGUAGE = 'en';
  // A run inside a plan is a run of its own.
  for (const name of PLAN_VARIABLES) delete inherited[`WARDEN_${name}`];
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
    return { ...withEnvFile(configured), lack: error };
  }
}

export function withEnvFile(configured: Configured, envFile: EnvFile = EMPTY_ENV_FILE): Environment {
  const { config } = configured;
  const { rules } = config;
  const variables = { ...config.variables, ...envFile.variables };
  const standIn = readStandIn(config);
  const { settings: own, problems } = readEnvFiles(envFilesOf(config, configured.home.root));
  const settings = [...standIn.settings, ...own];
  const dotenv = valuesOf(settings, variables);
  // Only files that the config names may say where a service is.
  const adopted = ADDRESS_VARIABLES.filter(
    (name) =>
      config.envFiles && dotenv[name] && !variables[name] && !(name === 'DATABASE_URL' && variables.WARDEN_EMBEDDED_DB),
  );
  for (const name of adopted) config.variables[name] = variables[name] = dotenv[name];
  // The model's name is not taken for a secret, even if a secrets file also holds it under another name.
  const secrets = [
    ...rules.secretsIn(process.env),
    ...rules.secretsIn(config.variables),
    ...config.secrets,
    ...envFile.secrets,
    ...[dotenv, ...everyValue(settings, { ...variables, ...dotenv })].flatMap((values) => rules.secretsIn(values)),
    ...Object.entries(variables).flatMap(([name, command = '']) =>
      SERVICE_COMMAND.test(name) ? rules.literalSecrets(new Analysis(command).assignments) : [],
    ),
  ].filter((secret) => secret !== variables.WARDEN_NLI_MODEL);
  const masker = new Masker(secrets, rules);
  const overridden = Object.keys(envFile.variables).filter(
    (name) => name !== 'PATH' && process.env[name] !== undefined && process.env[name] !== envFile.variables[name],
  );
  const notices = [
    config.output,
    ...standIn.notices,
    config.envFiles && problems.length > 0 ? `ENV_FILES is not read whole. ${listSome(problems, 3)}` : '',
    overridden.length > 0 ? `The env file overrides ${overridden.join(', ')}, which you set in the environment.` : '',
  ];
  return {
    ...configured,
    envFile,
    variables,
    dotenv: settings,
    rules,
    masker,
    secrets,
    notices: notices.filter(Boolean).map((notice) => masker.mask(notice)),
  };
}

export function codebaseOf(home: Home, environment: Environment | undefined): Codebase {
  const declarations = environment?.config.declarations ?? '';
  const variables = environment?.variables ?? {};
  return new Codebase({ ...home, stockFiles: stockFiles(), declarations, variables });
}

/** Libraries read their settings (proxies, PG*) from the process's own environment. */
export function applyToProcess(variables: Variables): void {
  for (const [name, value] of Object.entries(variables)) {
    if (value === undefined) delete process.env[name];
    else process.env[name] = value;
  }
}
