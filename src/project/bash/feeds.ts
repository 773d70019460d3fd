// A feed is a command whose output is what a loop of checks goes through. If it fails, the loop checks nothing.

import type { SyntaxNode } from 'unbash';
import type { CallGraph } from './call-graph.ts';
import type { Unit } from './codebase.ts';
import { searchesOrCompares } from './fate.ts';
import { ancestry, holds, type Site, siteOf } from './tree.ts';
import { usesAfter } from './variables.ts';

const LOOP = /^(While|For|ArithmeticFor|Select)$/;
const KEEPS_LINES = /^(mapfile|readarray)$/;

/** Whether the output of this substitution, or of this command of a pipeline, feeds checks. It may pass through variables. */
export function feedsChecks(site: Site, unit: Unit, callGraph: CallGraph): boolean {
  const checks = ({ from, to }: Site): boolean => callGraph.asserts(unit.analysis.callsIn(from, to), unit) !== 'no';
  const isConsumer = (consumer: Site): boolean => {
    const { node } = consumer;
    if (node.type !== 'Command') return holds(node, ({ type }) => LOOP.test(type)) && checks(consumer);
    const [call] = unit.analysis.callsIn(consumer.from, consumer.to);
    return call !== undefined && (KEEPS_LINES.test(call.program) || callGraph.asserts([call], unit) === 'yes');
  };
  // `echo` and `printf` cannot fail, and a probe would delay them until their reader may have gone.
  if (onlyPrints(site.node)) return false;
  let isInput = false;
  for (const [inner, outer] of ancestry(site)) {
    const { node } = outer;
    if (inner.node.type === 'ProcessSubstitution' && inner.node.operator === '>') return false;
    if (node.type === 'Pipeline') {
      const later = node.commands.slice(node.commands.indexOf(inner.node as never) + 1);
      if (later.some((command) => isConsumer(siteOf(outer, command)))) return true;
    } else if (node.type === 'Script' || node.type === 'CompoundList') {
      if (node.commands.at(-1) !== inner.node) return false;
    } else if (node.type === 'HereString' || node.type === 'HereDoc' || node.type === 'Redirect') {
      isInput = node.operator.startsWith('<');
    } else if (node.type === 'For') return inner.node.type === 'Word' && checks(outer);
    else if (node.type === 'ArithmeticFor') return inner.node !== node.body && checks(outer);
    else if (node.type === 'Redirected' && inner.node !== node.command)
      return isInput && isConsumer(siteOf(outer, node.command));
    else if (node.type === 'Assignment')
      // Each use lies further on in the text, so this recursion ends.
      return usesAfter(outer, unit.analysis).some((use) => feedsChecks(use, unit, callGraph));
    else if (node.type === 'Command') {
      if (isInput && isConsumer(outer)) return true;
      // What a command is given as its input, or only prints, goes on in its output.
      if (!isInput && !onlyPrints(node) && node.name?.value !== 'seq') return false;
      isInput = false;
    } else if (node.type === 'Function' || 'clause' in node) return false;
  }
  return false;
}

function onlyPrints(node: SyntaxNode): boolean {
  return node.type === 'Command' && /^(echo|printf)$/.test(node.name?.value ?? '');
}

/** Whether a status of 1 from this feed only says that it found nothing. */
export function mayFindNothing(site: Site, unit: Unit, callGraph: CallGraph): boolean {
  const { analysis } = unit;
  const last = lastPartOf(site);
  const calls = analysis.callsIn(last.from, last.to);
  return (
    holds(last.node, ({ type }) => type === 'TestCommand' || type === 'ArithmeticCommand') ||
    [
      ...calls,
      ...calls.flatMap(({ path }) =>
        callGraph
          .callsOf(path)
          .slice(-3)
          .map(({ item }) => item),
      ),
    ].some(({ program, args }) => searchesOrCompares(program, args))
  );
}

function lastPartOf(site: Site): Site {
  const inner = lastChildOf(site.node);
  return inner ? lastPartOf(siteOf(site, inner)) : site;
}

function lastChildOf(node: SyntaxNode): SyntaxNode | undefined {
  if (node.type === 'CommandExpansion' || node.type === 'ProcessSubstitution')
    return node.script?.source === undefined ? node.script?.commands.at(-1) : undefined;
  if (node.type === 'Subshell' || node.type === 'BraceGroup') return node.body.commands.at(-1);
  return node.type === 'Statement' ? node.command : undefined;
}
