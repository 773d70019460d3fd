import { messageOf } from '../../base/errors.ts';
import { THIS_MACHINE } from '../../base/machine.ts';
import { embeddedFolder } from '../../base/postgres/embedded.ts';
import { parseSwitch, type Variables } from '../../base/settings.ts';
import { listSome } from '../../base/text.ts';
import { describeJudge, missingKey } from '../../citations/judge/core/settings.ts';
import { identifyJudge } from '../../citations/judge/open.ts';
import { GO_ON_UNSEALED, obstacleToSealing } from '../../machine/box/sealing.ts';
import { isStore, ownStoreOf, type ServiceSpec, settingName } from '../../machine/services/graph.ts';
import { type RunEnvironment, withServices } from '../../machine/services/run-environment.ts';
import { POSTGRES } from '../../machine/stores/postgres/store.ts';
import type { Environment } from '../../project/home/environment.ts';
import { SET_UPS } from '../../project/vocabulary/set-ups.ts';
import { carries, type Label } from '../../project/vocabulary/tiers.ts';
import { missingServer } from '../../runner/schedule/placement.ts';
import { type Finding, failure, ok, warning } from './finding.ts';
import type { ReadPlan } from './plans.ts';
import { checkPrograms } from './programs.ts';

const ANSWER_MS = 3000;

/** Checks the services that the plans' labels name. It starts nothing, and asks no model. */
export async function checkServices(plans: readonly ReadPlan[], environment: Environment): Promise<Finding[]> {
  const { variables } = environment;
  let services: RunEnvironment;
  try {
    services = withServices(environment);
  } catch (error) {
    return [failure(messageOf(error), 'correct that setting in the config')];
  }
  const { graph } = services;
  const isolates = parseSwitch(variables.WARDEN_ISOLATE);
  const usersOf = (label: Label): string[] =>
    plans.flatMap(({ source: { id, frontMatter } }) =>
      frontMatter.tiering && carries(frontMatter.tiering, label) ? id : [],
    );
  const started = graph.filter((one) => one.start && !isStore(one) && usersOf(one.label).length > 0);
  /** `find` says what it found, or throws what is wrong. It runs only if some plan carries the label. */
  const check = async (
    label: Label,
    fix: string,
    find: () => Promise<string>,
    users: string[] = usersOf(label),
  ): Promise<Finding[]> => {
    try {
      return users.length === 0 ? [] : [ok(`${label}: ${await find()}`)];
    } catch (error) {
      return [failure(`${label} (${listSome(users, 3)}): ${messageOf(error)}`, fix)];
    }
  };
  // A sandbox that starts one of the project's programs also starts every store that has an address.
  const withStores = isolates ? started.flatMap(({ label }) => usersOf(label)) : [];
  const usersOfService = (service: ServiceSpec): string[] => [
    ...new Set([...usersOf(service.label), ...(isStore(service) && service.isConfigured ? withStores : [])]),
  ];
  const hasPostgres = graph.some((one) => one.store === POSTGRES && usersOfService(one).length > 0);
  const setUps = isolates && plans.length > 0 ? SET_UPS.filter((one) => hasPostgres || one !== POSTGRES.setUp) : [];
  const findings = [
    checkSealing(variables),
    ...neededOf(services).map((service) =>
      check(service.label, fixFor(service, variables), () => checkService(service, services), usersOfService(service)),
    ),
    checkPrograms([...setUps, ...started.map(({ name }) => settingName(name, 'START'))], environment),
    check(
      'needs-model',
      'set OPENROUTER_API_KEY in the secrets file, WARDEN_NLI_BASE_URL for another server, or WARDEN_NLI_MODEL=onnx:FOLDER',
      () => checkModel(variables),
    ),
  ];
  return (await Promise.all(findings)).flat();
}

/** A home may have a server, an app or both. An APP_URL that nothing starts is often only the address in the app's links. */
function neededOf({ graph, variables }: RunEnvironment): ServiceSpec[] {
  const [server, app] = ['server', 'app'].map((name) => graph.find((one) => one.name === name) as ServiceSpec);
  if (!app?.isConfigured) return graph.filter((one) => one !== app);
  if (!server?.isConfigured) return graph.filter((one) => one !== server);
  const isOnlyAnAddress = !app.start && (server.start || parseSwitch(variables.WARDEN_ISOLATE));
  return graph.filter((one) => one !== app || !isOnlyAnAddress);
}

function fixFor(service: ServiceSpec, variables: Variables): string {
  const start = settingName(service.name, 'START');
  if (!parseSwitch(variables.WARDEN_ISOLATE))
    return `start ${service.title} and set ${service.address} in the config or env/ci-env.template.sh; or set ${start}`;
  return ownStoreOf(service)
    ? ''
    : `set ${start}; or start ${service.title} yourself, and list its address in WARDEN_REACH`;
}

/** An obstacle to sealing is only a warning without WARDEN_ISOLATE, since then only a run with --isolate meets it. */
async function checkSealing(variables: Variables): Promise<Finding[]> {
  const obstacle = await obstacleToSealing(variables);
  if (!obstacle) return [ok('sandboxes: bubblewrap can seal them')];
  const isFatal = parseSwitch(variables.WARDEN_ISOLATE) && !parseSwitch(variables.WARDEN_UNSEALED);
  return [
    (isFatal ? failure : warning)(
      `sandboxes cannot be sealed here: ${obstacle.why}`,
      `${obstacle.mend}. ${GO_ON_UNSEALED}`,
    ),
  ];
}

async function checkService(service: ServiceSpec, environment: RunEnvironment): Promise<string> {
  const { variables, config } = environment;
  const url = variables[service.address];
  const command = service.start;
  const wouldStart = `${service.title} would start with ${settingName(service.name, 'START')}: ${command}`;
  const isolates = parseSwitch(variables.WARDEN_ISOLATE);
  const own = isolates && ownStoreOf(service);
  if (own) return `each sandbox runs its own: ${await own.findServer(variables)}`;
  if (service.store === POSTGRES && !command && embeddedFolder(variables))
    return 'the embedded database starts when it is needed';
  if (command && (!url || isolates)) return wouldStart;
  if (!url)
    throw new Error(
      service.name === 'server' ? 'neither SERVER_URL nor APP_URL is set' : `${service.address} is not set`,
    );
  if (isolates && config.shared.length === 0 && missingServer(environment) === service)
    throw new Error(`a sandbox can neither start nor reach ${service.title}`);
  const { protocol } = service;
  const { problem } = await protocol.askIfReady(url, variables, THIS_MACHINE, AbortSignal.timeout(ANSWER_MS));
  const { host, port } = protocol.targetOf(url, variables);
  const where = `${host}:${port} (${service.address})`;
  if (!problem)
    return `${where} accepts connections${command ? `, so ${settingName(service.name, 'START')} would not run` : ''}`;
  if (command) return wouldStart;
  throw new Error(problem.includes(`${host}:${port} is unreachable`) ? problem : `${where} is unreachable: ${problem}`);
}

async function checkModel(variables: Variables): Promise<string> {
  const settings = await identifyJudge(variables, { mayDownload: false });
  const missing = missingKey(settings);
  if (missing) throw new Error(missing);
  return `${describeJudge(settings)}; no request was sent`;
}
