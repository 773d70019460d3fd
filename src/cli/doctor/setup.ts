import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { closest, distance } from 'fastest-levenshtein';
import { messageOf } from '../../base/errors.ts';
import { displayPath, isInside } from '../../base/files.ts';
import { shellQuote } from '../../base/text.ts';
import { CONFIG_NAME } from '../../project/home/config.ts';
import { readStandIn } from '../../project/home/env-example.ts';
import { secretsSetup } from '../../project/home/env-file.ts';
import {
  type Configured,
  configure,
  type Environment,
  provision,
  withEnvFile,
} from '../../project/home/environment.ts';
import type { Home } from '../../project/home/locate.ts';
import { readEnvFiles } from '../../project/home/project-dotenv.ts';
import { SETTINGS } from '../../project/home/settings.ts';
import { type Finding, failure, ok, warning } from './finding.ts';

/** Checks the config and the secrets. There is no environment if the config is broken. */
export function checkSetup(home: Home): { findings: Finding[]; environment?: Environment } {
  let configured: Configured;
  try {
    configured = configure(home);
  } catch (error) {
    return { findings: [failure(messageOf(error))] };
  }
  const config = join(home.dir, CONFIG_NAME);
  const findings = [
    ok(
      existsSync(config)
        ? `config: ${displayPath(config)} sources cleanly`
        : 'config: there is none, and none is needed',
    ),
    ...checkSpelling(configured),
  ];
  try {
    const environment = provision(configured, 'required');
    return { environment, findings: [...findings, ...checkSecretsFile(environment), ...checkEnvFiles(configured)] };
  } catch (error) {
    return {
      environment: withEnvFile(configured),
      findings: [...findings, failure(messageOf(error)), ...checkMode(configured)],
    };
  }
}

/** Looks for misspelt settings, which would otherwise do nothing without any sign. */
function checkSpelling({ config }: Configured): Finding[] {
  const known = Object.values(SETTINGS).flatMap((rows) => rows.map(([usage]) => usage.replace(/=.*/, '')));
  const given = new Set(config.text.match(/\bWARDEN_\w+(?==)/g));
  return [
    ...[...given].flatMap((name) => {
      const meant = closest(name, known);
      return [1, 2].includes(distance(name, meant)) ? warning(`${name} is no setting`, `did you mean ${meant}?`) : [];
    }),
    ...(given.has('WARDEN_PRIVATE')
      ? [warning('WARDEN_PRIVATE is ignored, since each sandbox has its own files', 'delete it from the config')]
      : []),
  ];
}

function checkEnvFiles({ config }: Configured): Finding[] {
  const { problems } = readEnvFiles(config.envFiles ?? []);
  return [
    ...readStandIn(config).notices.map((text): Finding => ({ level: 'warn', text })),
    ...problems.map((problem) => warning(problem, 'mend it; until then `warden_load_env` fails on that file')),
  ];
}

function checkSecretsFile(environment: Environment): Finding[] {
  const setup = secretsSetup(environment.home, environment.config.variables);
  if (!setup) return [ok('secrets: the home has no env/, and needs none')];
  if (!setup.exists)
    return [
      ok(setup.declared.length > 0 ? 'secrets: the environment supplies them all' : 'secrets: none are declared'),
    ];
  const missing = setup.declared.filter(
    (name) => !environment.envFile.secretNames.has(name) && environment.config.variables[name] === undefined,
  );
  return [
    ok(`secrets: ${displayPath(setup.path)} sources cleanly`),
    ...checkMode(environment),
    ...(missing.length > 0
      ? [
          warning(
            `the secrets file does not set ${missing.join(', ')}`,
            'add the lines from env/secrets.local.example.sh',
          ),
        ]
      : []),
  ];
}

function checkMode({ home, config }: Configured): Finding[] {
  const setup = secretsSetup(home, config.variables);
  // The example file holds no secrets, so its mode does not matter.
  if (!setup?.exists || setup.path === setup.example) return [];
  const mode = statSync(setup.path).mode & 0o777;
  return [
    ...(mode & 0o077
      ? [
          failure(
            `other users can reach the secrets file: its mode is ${mode.toString(8)}`,
            `chmod 600 ${shellQuote(setup.path)}`,
          ),
        ]
      : []),
    ...(isInside(home.root, setup.path) && home.root !== homedir()
      ? [warning('the secrets file is inside the checkout', 'move it out, and set WARDEN_SECRETS_FILE')]
      : []),
  ];
}
