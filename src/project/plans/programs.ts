import { type CallGraph, isSource } from '../bash/call-graph.ts';
import { HELPERS } from '../vocabulary/helpers.ts';

const PLAIN_BUILTIN =
  /^(:|\[|break|cd|continue|declare|echo|exit|export|false|let|local|printf|read|return|set|shift|test|true|unset)$/;
const RUNS_A_SERVICE = /^warden_service/;

/** Whether a plan may start any program. Where its bash does not show that it starts none, it counts as starting one. */
export function startsPrograms(callGraph: CallGraph): boolean {
  const isInShell = (name: string, args: readonly string[]): boolean => {
    const helper = HELPERS.get(name);
    if (!helper) return PLAIN_BUILTIN.test(name) || callGraph.callsOf(name).length > 0;
    if (helper.tools.length > 0 || RUNS_A_SERVICE.test(name)) return false;
    if (!helper.traits.includes('tests')) return true;
    // Such a helper's last parameter is the command that it runs.
    const [command = '', ...rest] = args.slice(helper.roles.length - 1);
    return isInShell(command, rest);
  };
  const isSafe = callGraph.calls.every((found) => {
    const { item: call, unit } = found;
    return (
      unit.analysis.isSound &&
      (isSource(call) ? callGraph.scriptOf(found) !== 'unknown' : isInShell(call.path, call.args))
    );
  });
  return !isSafe || !callGraph.plan.analysis.isSound;
}
