import { messageOf } from '../base/errors.ts';
import { parseSwitch, type Variables } from '../base/settings.ts';
import { listSome } from '../base/text.ts';
import { embeddedFolder } from '../database/embedded.ts';
import { describeModel, missingKey, readJudgeSettings } from '../judge/settings.ts';
import { carries, type Label } from '../plans/tiers.ts';
import { parseAddress } from '../services/address.ts';
import {
  ADDRESS_VARIABLE,
  addressOf,
  commandOf,
  isConfigured,
  SERVICE_LABEL,
  SERVICE_TITLE,
  SERVICES,
  type ServiceName,
  settingName,
} from '../services/catalog.ts';
import { askIfReady } from '../services/readiness.ts';
import { type Finding, failure, ok } from './finding.ts';
import type { ReadPlan } from './plans.ts';

const ANSWER_MS = 3000;

/** Checks the services that the plans' labels name. It starts nothing, and asks no model. */
export async function checkServices(plans: readonly ReadPlan[], variables: Variables): Promise<Finding[]> {
  /** A check says what it found, or throws what is wrong. */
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
  const absent = isConfigured('app', variables) ? (isConfigured('server', variables) ? '' : 'server') : 'app';
  const findings = [
    ...SERVICES.filter((service) => service !== absent).map((service) =>
      check(
        SERVICE_LABEL[service],
        `start ${SERVICE_TITLE[service]} and set ${ADDRESS_VARIABLE[service]} in the config or env/ci-env.template.sh; or set ${settingName(service, 'START')}`,
        () => checkService(service, variables),
      ),
    ),
    check('needs-model', 'set OPENROUTER_API_KEY in the secrets file, or WARDEN_NLI_BASE_URL for another server', () =>
      checkModel(variables),
    ),
  ];
  return (await Promise.all(findings)).flat();
}

async function checkService(service: ServiceName, variables: Variables): Promise<string> {
  const [url, command] = [addressOf(service, variables), commandOf(service, 'START', variables)];
  const wouldStart = `${SERVICE_TITLE[service]} would start with ${settingName(service, 'START')}: ${command}`;
  const isolates = parseSwitch(variables.WARDEN_ISOLATE);
  if (service === 'postgres' && !command && embeddedFolder(variables)) {
    if (isolates) throw new Error('the embedded database cannot give each plan a database of its own (WARDEN_ISOLATE)');
    return 'the embedded database starts when it is needed';
  }
  if (command && (!url || (isolates && service !== 'postgres'))) return wouldStart;
  if (!url)
    throw new Error(
      service === 'server' ? 'neither SERVER_URL nor APP_URL is set' : `${ADDRESS_VARIABLE[service]} is not set`,
    );
  const { problem } = await askIfReady(service, variables, AbortSignal.timeout(ANSWER_MS));
  const where =
    service === 'postgres'
      ? ADDRESS_VARIABLE[service]
      : `${parseAddress(service, url).url.host} (${ADDRESS_VARIABLE[service]})`;
  if (!problem)
    return `${where} accepts connections${command ? `, so ${settingName(service, 'START')} would not run` : ''}`;
  if (command) return wouldStart;
  throw new Error(service === 'postgres' ? problem : `${where} is unreachable: ${problem}`);
}

function checkModel(variables: Variables): string {
  const settings = readJudgeSettings(variables);
  const missing = missingKey(settings);
  if (missing) throw new Error(missing);
  return `${describeModel(settings.model)}, ${settings.endpoint}; no request was sent`;
}
