import { once } from 'node:events';
import { connect } from 'node:net';
import { messageOf } from '../base/errors.ts';
import type { Variables } from '../base/settings.ts';
import { listSome } from '../base/text.ts';
import { embeddedFolder } from '../database/embedded.ts';
import { describeModel, missingKey, readJudgeSettings } from '../judge/settings.ts';
import { carries, type Label } from '../plans/tiers.ts';
import { type Finding, failure, ok } from './finding.ts';
import type { ReadPlan } from './plans.ts';

const CONNECT_TIMEOUT_MS = 3000;
const DEFAULT_PORTS: Record<string, number> = { 'http:': 80, 'https:': 443, 'redis:': 6379, 'rediss:': 6379 };

/** A check says what it found, or throws what is wrong. */
const SERVICES: [label: Label, check: (variables: Variables) => Promise<string>, fix: string][] = [
  ['needs-postgres', checkPostgres, 'start Postgres, and set DATABASE_URL in the config or env/ci-env.template.sh'],
  [
    'needs-redis',
    ({ REDIS_URL }) => reach('REDIS_URL', REDIS_URL),
    'start Redis, and set REDIS_URL in the config or env/ci-env.template.sh',
  ],
  [
    'needs-server',
    checkServer,
    'start the server, and set SERVER_URL or APP_URL in the config or env/ci-env.template.sh',
  ],
  ['needs-model', checkModel, 'set OPENROUTER_API_KEY in the secrets file, or WARDEN_NLI_BASE_URL for another server'],
];

/** Checks the services that the plans' labels name. It only connects, and sends no request. */
export async function checkServices(plans: readonly ReadPlan[], variables: Variables): Promise<Finding[]> {
  const findings = SERVICES.map(async ([label, check, fix]) => {
    const users = plans.flatMap(({ source: { id, frontMatter } }) =>
      frontMatter.tiering && carries(frontMatter.tiering, label) ? id : [],
    );
    if (users.length === 0) return [];
    try {
      return ok(`${label}: ${await check(variables)}`);
    } catch (error) {
      return failure(`${label} (${listSome(users, 3)}): ${messageOf(error)}`, fix);
    }
  });
  return (await Promise.all(findings)).flat();
}

async function checkPostgres(variables: Variables): Promise<string> {
  const { DATABASE_URL } = variables;
  if (embeddedFolder(variables)) return 'the embedded database starts when it is needed';
  if (!DATABASE_URL) throw new Error('DATABASE_URL is not set');
  const database = new (await import('../database/connect.ts')).Database(DATABASE_URL);
  await database.connect();
  await database.close();
  return `${database.description} accepts connections`;
}

async function checkServer(variables: Variables): Promise<string> {
  const names = ['SERVER_URL', 'APP_URL'].filter((name) => variables[name]);
  if (names.length === 0) throw new Error('neither SERVER_URL nor APP_URL is set');
  return (await Promise.all(names.map((name) => reach(name, variables[name])))).join(', ');
}

async function checkModel(variables: Variables): Promise<string> {
  const settings = readJudgeSettings(variables);
  const missing = missingKey(settings);
  if (missing) throw new Error(missing);
  return `${describeModel(settings.model)}, ${settings.endpoint}; no request was sent`;
}

async function reach(name: string, url: string | undefined): Promise<string> {
  if (!url || !URL.canParse(url)) throw new Error(`${name} is not set to a URL`);
  const { hostname, port, protocol, host } = new URL(url);
  const socket = connect(Number(port) || (DEFAULT_PORTS[protocol] ?? 0), hostname.replace(/^\[|\]$/g, ''));
  try {
    await once(socket, 'connect', { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) });
    return `${host} (${name}) accepts connections`;
  } catch (error) {
    throw new Error(`${host} (${name}) is unreachable: ${messageOf(error)}`);
  } finally {
    socket.destroy();
  }
}
