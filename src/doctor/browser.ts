import { spawnSync } from 'node:child_process';
import { delimiter, join } from 'node:path';
import { codeOf } from '../base/errors.ts';
import type { Variables } from '../base/settings.ts';
import { cell } from '../base/text.ts';
import { type Finding, failure, ok } from './finding.ts';
import type { ReadPlan } from './plans.ts';

/** The first whose `wait` takes `--state attached` and `--state hidden`. */
const OLDEST = '0.41.2';
const HELPERS_THAT_WAIT = /^warden_browser_(wait|open|login)$/;
const FIX = 'npm install --save-dev agent-browser@latest';
const TIMEOUT_MS = 10_000;

/** Checks the agent-browser that lib/browser.sh would call. A missing one is for tools.ts to report. */
export function checkBrowser(plans: readonly ReadPlan[], variables: Variables, root: string): Finding[] {
  const waits = ({ reach }: ReadPlan): boolean => reach.calls.some(({ item }) => HELPERS_THAT_WAIT.test(item.program));
  if (!plans.some(waits)) return [];
  const { error, status, stdout, stderr } = spawnSync('agent-browser', ['--version'], {
    env: { ...variables, PATH: join(root, 'node_modules', '.bin') + delimiter + variables.PATH },
    encoding: 'utf8',
    timeout: TIMEOUT_MS,
  });
  if (codeOf(error) === 'ENOENT') return [];
  const version = status === 0 ? /\d+\.\d+\.\d+/.exec(stdout)?.[0] : undefined;
  if (!version)
    return [failure(`agent-browser --version gives no version: ${cell(error?.message ?? stderr + stdout)}`, FIX)];
  return version.localeCompare(OLDEST, 'en', { numeric: true }) < 0
    ? [failure(`agent-browser ${version} is too old for the browser helpers, which need ${OLDEST} or later`, FIX)]
    : [ok(`agent-browser ${version} is new enough`)];
}
