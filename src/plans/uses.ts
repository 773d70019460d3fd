// What a plan uses of the trail, as far as its bash shows. Where that is unknown, it counts as a use.
import type { Call } from '../bash/parse/analyze.ts';
import { isDotenv, isSource, type Reach } from '../bash/parse/reach.ts';
import { helperIs } from '../helpers/catalog.ts';

const STATE_FILE = /\bruns\/state\b/;
const TRAIL_FILE = /\bruns\/(asserts|observations)|(WARDEN_DIR\}?"?|\.warden)\/(logs|runs\/[$*])/;

export function usesState(reach: Reach): boolean {
  return (
    !reach.plan.analysis.isSound ||
    // This also finds a script that the plan writes, and then runs.
    mentions(reach, /\bruns\/state\b|\bwarden_(save|get)_state\b/) ||
    reach.calls.some((found) => {
      const { item: call } = found;
      if (isSource(call)) return reach.scriptOf(found) === 'unknown' && !isDotenv(call.args[0] ?? '');
      return (
        [call.program, ...call.args].some((word) => helperIs('state', word)) || runsWarden(call, ['citations', 'state'])
      );
    })
  );
}

export function readsStateFile(reach: Reach): boolean {
  return mentions(reach, STATE_FILE);
}

/** Whether it reads the rest of `runs/` or `logs/` as files, which then have to be up to date. */
export function readsTrail(reach: Reach): boolean {
  return mentions(reach, TRAIL_FILE) || reach.calls.some(({ item }) => runsWarden(item, ['report', 'history']));
}

export function readsOwnLog(reach: Reach): boolean {
  return mentions(reach, /WARDEN_LOG/);
}

/** Under `set -e`, warden's ERR trap can name a line in a function too, unless that would change a trap of the plan's. */
export function mayExtendErrTrap(reach: Reach): boolean {
  const setsErrexit = ({ program, args }: Call): boolean =>
    program === 'set' && args.some((arg) => /^-\w*e|^errexit$/.test(arg));
  const mayTrap = reach.calls.some(
    (found) =>
      (found.item.program === 'trap' && found.item.args.includes('ERR')) ||
      (isSource(found.item) && reach.scriptOf(found) === 'unknown'),
  );
  return !mayTrap && reach.calls.some(({ item }) => setsErrexit(item));
}

function runsWarden({ program, args }: Call, commands: readonly string[]): boolean {
  return program === 'warden' && args.some((arg) => commands.includes(arg));
}

/** In a command or an assignment, and not in a comment. */
function mentions(reach: Reach, pattern: RegExp): boolean {
  const units = new Set(reach.calls.map(({ unit }) => unit)).add(reach.plan);
  return [...units].some(
    ({ analysis: { code, tree } }) =>
      pattern.test(code) && tree.commands.some(({ pos, end }) => pattern.test(code.slice(pos, end))),
  );
}
