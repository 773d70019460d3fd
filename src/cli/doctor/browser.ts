import { messageOf } from '../../base/errors.ts';
import type { Variables } from '../../base/settings.ts';
import { listSome } from '../../base/text.ts';
import { findBrowser, INSTALL_BROWSER } from '../../machine/browser/program.ts';
import { usesBrowser } from '../../project/plans/uses.ts';
import { type Finding, failure, ok } from './finding.ts';
import type { ReadPlan } from './plans.ts';

export function checkBrowser(plans: readonly ReadPlan[], variables: Variables, root: string): Finding[] {
  const users = plans.flatMap(({ source, callGraph }) => (usesBrowser(callGraph) ? source.id : []));
  if (users.length === 0) return [];
  try {
    return [ok(`browser: ${findBrowser(variables, root)}`)];
  } catch (error) {
    return [failure(`${messageOf(error)}, and a browser is used by ${listSome(users, 3)}`, INSTALL_BROWSER)];
  }
}
