import { delimiter, join } from 'node:path';
import type { Variables } from '../../base/settings.ts';
import { cell } from '../../base/text.ts';
import { helperIs } from '../../project/vocabulary/helpers.ts';
import { type Finding, failure, ok } from './finding.ts';
import type { ReadPlan } from './plans.ts';

/** This is the first version of agent-browser whose `wait` takes `--state attached` and `--state hidden`. */
const OLDEST = '0.41.2';
/** The version is pinned because npm picks an older one below Node 24. This version warns there, but works. */
export const INSTALL_BROWSER: string = `npm install --save-dev agent-browser@${OLDEST} && npx agent-browser install`;
const TIMEOUT_MS = 10_000;

/** Checks the version of the agent-browser that the browser helpers would call. tools.ts reports a missing one. */
export async function checkBrowser(plans: readonly ReadPlan[], variables: Variables, root: string): Promise<Finding[]> {
  const waits = ({ callGraph }: ReadPlan): boolean =>
    callGraph.calls.some(({ item }) => helperIs('waits', item.program));
  if (!plans.some(waits)) return [];
  const { execa } = await import('execa');
  const { code, failed, stdout, stderr, shortMessage } = await execa('agent-browser', ['--version'], {
    env: { ...variables, PATH: join(root, 'node_modules', '.bin') + delimiter + variables.PATH },
    stdin: 'ignore',
    reject: false,
    timeout: TIMEOUT_MS,
  });
  if (code === 'ENOENT') return [];
  const version = failed ? undefined : /\d+\.\d+\.\d+/.exec(stdout)?.[0];
  if (!version)
    return [
      failure(
        `agent-browser --version gives no version: ${cell(stderr + stdout || (shortMessage ?? ''))}`,
        INSTALL_BROWSER,
      ),
    ];
  return version.localeCompare(OLDEST, 'en', { numeric: true }) < 0
    ? [
        failure(
          `agent-browser ${version} is too old for the browser helpers, which need ${OLDEST} or later`,
          INSTALL_BROWSER,
        ),
      ]
    : [ok(`agent-browser ${version} is new enough`)];
}
