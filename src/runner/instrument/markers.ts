// Bash's stack gives a call's line and name. Where those do not tell which call it was, the call gets a marker:
// a word that expands to nothing, and notes its site in a variable as it does.
import type { Call } from '../../project/bash/analyze.ts';
import { isSource } from '../../project/bash/call-graph.ts';
import { fateOf } from '../../project/bash/fate.ts';
import { ancestry, siteOf } from '../../project/bash/tree.ts';
import type { Prober } from './probes.ts';

/** A marker is its site's number times this, plus the last digits of the line that it ran on. */
export const MARKED_LINES = 100_000;

/** These commands need no marker, since they are always found and call no code of the plan's. */
const BUILTIN =
  /^(:|\[|true|false|test|echo|printf|read|cd|set|shopt|shift|unset|local|export|declare|typeset|readonly|return|exit|break|continue|trap|wait|kill|let|alias|exec|mapfile|readarray|warden_(pass|fail|skip))$/;

/** The name that bash's stack gives for a call; undefined if only running it tells. */
export function calleeOf(call: Call): string | undefined {
  if (isSource(call)) return 'source';
  const { name } = call.site.node;
  const word = name?.value === 'command' ? call.path : (name?.value ?? '');
  return word === 'eval' || /[$`]/.test(word) ? undefined : word;
}

export function addMarkers(prober: Prober): void {
  const { analysis, unit } = prober;
  const calls = analysis.calls.filter(({ site }) => !BUILTIN.test(site.node.name?.value ?? ''));
  const marked = new Set(calls.filter((call) => unit.caller || hasLooseLine(call, prober)));
  for (const onLine of Map.groupBy(calls, (call) => analysis.lineOf(call)).values()) {
    const hasUnknown = onLine.some((call) => calleeOf(call) === undefined);
    for (const alike of hasUnknown ? [onLine] : Map.groupBy(onLine, calleeOf).values()) {
      const differ = alike.length > 1 && new Set(alike.map(({ site }) => fateOf(site, { analysis }))).size > 1;
      if (differ || alike.some(({ program }) => program === 'eval')) for (const call of alike) marked.add(call);
    }
  }
  for (const { site } of marked) {
    const last = site.node.args.at(-1) ?? site.node.name;
    if (!last || site.offset === undefined) continue;
    const marker = `_warden_at[\${#BASH_SOURCE[@]}]=${prober.numberOf(site) * MARKED_LINES}+LINENO%${MARKED_LINES}`;
    const end = siteOf(site, last).to;
    prober.insertions.around({ from: end - 2, to: end }, '', ` \${_warden_none[${marker}]-}`);
  }
}

/** Bash counts the lines of a trap from its own start, and those of a substitution from the command around it. */
function hasLooseLine({ site }: Call, { analysis }: Prober): boolean {
  let isInside = false;
  for (const [inner, outer] of ancestry(site)) {
    if (inner.node.type === 'Script' && outer.node.type === 'Command') return true;
    if (/^(CommandExpansion|ProcessSubstitution)$/.test(outer.node.type)) isInside = true;
    else if (isInside && outer.node.type === 'Statement' && analysis.lineAt(outer.from) !== analysis.lineAt(outer.to))
      return true;
  }
  return false;
}
