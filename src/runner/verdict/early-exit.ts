import type { Call } from '../../project/bash/analyze.ts';
import { type CallGraph, isSource, mentionsResults } from '../../project/bash/call-graph.ts';
import type { Unit } from '../../project/bash/codebase.ts';
import { ancestry, nodesAfter } from '../../project/bash/tree.ts';
import type { Frame } from './reports.ts';

/** A frame of bash's stack, with the script that it is in. */
export interface Position extends Pick<Frame, 'line' | 'callee'> {
  unit: Unit;
}

/** Finds the first assertion that the plan would have reached, had it not ended at this stack. */
export function assertionPassedOver(
  stack: readonly Position[],
  callGraph: CallGraph,
): { unit: Unit; line: number } | undefined {
  for (const { unit, line, callee } of stack) {
    const { analysis } = unit;
    if (!analysis.isSound) {
      const below = analysis.code.split('\n').findIndex((text, index) => index >= line - 1 && mentionsResults(text));
      if (below >= 0) return { unit, line: below + 1 };
      continue;
    }
    const call = callsAfter(unit, line, callee).find((later) => callGraph.asserts([later], unit) !== 'no');
    if (call) return { unit, line: analysis.lineOf(call) };
  }
  return undefined;
}

function callsAfter({ analysis }: Unit, line: number, callee: string): Call[] {
  const here = analysis.calls.filter(
    ({ site }) => analysis.lineAt(site.from) <= line && line <= analysis.lineAt(site.to),
  );
  const named = here.filter((call) => isCallOf(call, callee));
  if (here.length === 0 || callee === '')
    return analysis.calls.filter((call) => !call.within && analysis.lineOf(call) > line);
  return (named.length > 0 ? named : here).flatMap(({ site, within }) => {
    const after = new Set(nodesAfter(site));
    const follows = (later: Call): boolean => Array.from(ancestry(later.site)).some(([{ node }]) => after.has(node));
    // The body of a function that is defined further down would not have run either.
    return analysis
      .callsIn(site.from, analysis.code.length)
      .filter((later) => later.within === within && follows(later));
  });
}

function isCallOf(call: Call, callee: string): boolean {
  if (callee === 'source') return isSource(call);
  // A probe stands before `exec` and `builtin exit`.
  if (callee === '_warden_probe') return call.site.node.name?.value === 'exec' || call.program === 'exit';
  return call.program === callee;
}
