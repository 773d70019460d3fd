// What a plan uses of the trail and of the browser, as far as its bash shows. Where that is unknown, it counts as a use.
import type { Call } from '../bash/analyze.ts';
import { type CallGraph, isDotenv, isSource } from '../bash/call-graph.ts';
import { helperIs } from '../vocabulary/helpers.ts';

const STATE_FILE = /\bruns\/state\b/;
const TRAIL_FILE = /\bruns\/(asserts|observations)|(WARDEN_DIR\}?"?|\.warden)\/(logs|runs\/[$*])/;

export function usesState(callGraph: CallGraph): boolean {
  return (
    !callGraph.plan.analysis.isSound ||
    // This also finds a script that the plan writes, and then runs.
    mentions(callGraph, /\bruns\/state\b|\bwarden_(save|get)_state\b/) ||
    callGraph.calls.some((found) => {
      const { item: call } = found;
      if (isSource(call)) return callGraph.scriptOf(found) === 'unknown' && !isDotenv(call.args[0] ?? '');
      return (
        [call.program, ...call.args].some((word) => helperIs('state', word)) || runsWarden(call, ['citations', 'state'])
      );
    })
  );
}

export function readsStateFile(callGraph: CallGraph): boolean {
  return mentions(callGraph, STATE_FILE);
}

/** Whether the plan reads the rest of `runs/` or `logs/` as files, which then have to be up to date. */
export function readsTrail(callGraph: CallGraph): boolean {
  return mentions(callGraph, TRAIL_FILE) || callGraph.calls.some(({ item }) => runsWarden(item, ['report', 'history']));
}

export function readsOwnLog(callGraph: CallGraph): boolean {
  return mentions(callGraph, /WARDEN_LOG/);
}

export function usesBrowser(callGraph: CallGraph): boolean {
  return callGraph.calls.some(({ item }) => helperIs('browses', item.program));
}

/** Under `set -e`, warden's ERR trap can name a line in a function too, unless that would change a trap of the plan's. */
export function mayExtendErrTrap(callGraph: CallGraph): boolean {
  const setsErrexit = ({ program, args }: Call): boolean =>
    program === 'set' && args.some((arg) => /^-\w*e|^errexit$/.test(arg));
  const mayTrap = callGraph.calls.some(
    (found) =>
      (found.item.program === 'trap' && found.item.args.includes('ERR')) ||
      (isSource(found.item) && callGraph.scriptOf(found) === 'unknown'),
  );
  return !mayTrap && callGraph.calls.some(({ item }) => setsErrexit(item));
}

function runsWarden({ program, args }: Call, commands: readonly string[]): boolean {
  return program === 'warden' && args.some((arg) => commands.includes(arg));
}

/** Whether the pattern occurs in a command or an assignment. A comment between commands does not count. */
function mentions(callGraph: CallGraph, pattern: RegExp): boolean {
  const units = new Set(callGraph.calls.map(({ unit }) => unit)).add(callGraph.plan);
  return [...units].some(
    ({ analysis: { code, tree } }) =>
      pattern.test(code) && tree.commands.some(({ pos, end }) => pattern.test(code.slice(pos, end))),
  );
}
