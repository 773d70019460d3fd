import { messageOf } from '../../base/errors.ts';
import { THIS_MACHINE } from '../../base/machine.ts';
import { embeddedFolder } from '../../base/postgres/embedded.ts';
import { parseSwitch, type Variables } from '../../base/settings.ts';
import { listSome } from '../../base/text.ts';
import { describeJudge, missingKey } from '../../citations/judge/core/settings.ts';
import { identifyJudge } from '../../citations/judge/open.ts';
import { GO_ON_UNSEALED, obstacleToSealing } from '../../machine/box/sealing.ts';
import { ownStoreOf, readGraph, type ServiceSpec, settingName } from '../../machine/services/graph.ts';
import { POSTGRES } from '../../machine/stores/postgres/store.ts';
import { carries, type Label } from '../../project/vocabulary/tiers.ts';
import { type Finding, failure, ok, warning } from './finding.ts';
import type { ReadPlan } from './plans.ts';

const ANSWER_MS = 3000;

/** Checks the services that the plans' labels name. It starts nothing, and asks no model. */
export async function checkServices(
  plans: readonly ReadPlan[],
  variables: Variables,
  names: readonly string[],
): Promise<Finding[]> {
  let graph: ServiceSpec[];
  try {
    graph = readGraph(names, variables);
  } catch (error) {
    return [failure(messageOf(error), 'correct that setting in the config')];
  }
  /** `find` says what it found, or throws what is wrong. It runs only if some plan carries the label. */
  const check = async (label: Label, fix: string, find: () => Promise<string> | string): Promise<Finding[]> => {
    const users = plans.flatMap(({ source: { id, frontMatter } }) =>
      frontMatter.tiering && carries(frontMatter.tiering, label) ? id : [],
    );
    try {
      return users.length === 0 ? [] : [ok(`${label}: ${await find()}`)];
    } catch (error) {
      return [failure(`${label} (${listSome(users, 3)}): ${messageOf(error)}`, fix)];
    }
  };
  // A home may have a server, an app or both.
  const has = (name: string): boolean => graph.some((service) => service.name === name && service.isConfigured);
  const absent = has('app') ? (has('server') ? '' : 'server') : 'app';
  const findings = [
    checkSealing(variables),
    ...graph
      .filter(({ name }) => name !== absent)
      .map((service) =>
        check(
          service.label,
          parseSwitch(variables.WARDEN_ISOLATE) && ownStoreOf(service)
            ? ''
            : `start ${service.title} and set ${service.address} in the config or env/ci-env.template.sh; or set ${settingName(service.name, 'START')}`,
          () => checkService(service, variables),
        ),
      ),
    check(
      'needs-model',
      'set OPENROUTER_API_KEY in the secrets file, WARDEN_NLI_BASE_URL for another server, or WARDEN_NLI_MODEL=onnx:FOLDER',
      () => checkModel(variables),
    ),
  ];
  return (await Promise.all(findings)).flat();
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

async function checkService(service: ServiceSpec, variables: Variables): Promise<string> {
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
