// Finds the calls of `pass`, `fail` and `skip` that are the outcomes of one check.

import type { SyntaxNode } from 'unbash';
import type { Analysis, Call } from '../../../project/bash/analyze.ts';
import { ancestry, nodesAfter } from '../../../project/bash/tree.ts';
import { outcomeOf } from '../../../project/vocabulary/counters.ts';
import { isCounterCall } from './counters.ts';

/** An `if`, a `case` or a list of `&&` and `||`, and which of its branches holds a call. */
interface Way {
  choice: SyntaxNode;
  branch: SyntaxNode | number;
}

const LEAVES = /^(return|continue|break|exit)$/;

const isPass = ({ program }: Call): boolean => outcomeOf(program) === 'pass';

/** Maps each call of a counter to the call whose words name its check. That is a `pass`, if the check has one. */
export function pairCalls(analysis: Analysis): Map<Call, Call> {
  const calls = analysis.calls.filter((call) => isCounterCall(call) && !outcomeOf(call.within ?? ''));
  const namers = new Map(calls.map((call) => [call, call]));
  const paired = new Set<Call>();
  const pair = (call: Call, pass: Call): void => {
    namers.set(call, pass);
    paired.add(call).add(pass);
  };
  pairByBranch(calls, pair);
  // A check may also leave early, as in `test || { fail …; return; }; pass …`.
  for (const chain of chainsOf(calls, paired)) {
    const pass = chain.find(isPass);
    if (pass) for (const call of chain.filter((one) => one === pass || !isPass(one))) pair(call, pass);
  }
  return namers;
}

function pairByBranch(calls: readonly Call[], pair: (call: Call, pass: Call) => void): void {
  const ways = new Map(calls.map((call) => [call, waysTo(call)]));
  const placed = calls.flatMap((call) => (ways.get(call) as Way[]).map((way, depth) => ({ ...way, call, depth })));
  const inChoice = Map.groupBy(placed, ({ choice }) => choice);
  for (const [call, own] of ways) {
    const outcome = outcomeOf(call.program);
    for (const { choice, branch } of isPass(call) ? own.slice(0, 1) : own) {
      const all = inChoice.get(choice) ?? [];
      const passes = all.filter((one) => isPass(one.call) && (isPass(call) || one.branch !== branch));
      if (passes.length === 0) continue;
      // A branch may hold several checks of its own, which are matched in their order.
      const direct = passes.length === 1 ? passes : passes.filter(({ depth }) => depth === 0);
      const candidates = direct.filter((one) => one.branch === direct[0]?.branch);
      const peers = all.filter((one) => one.branch === branch && !one.depth && outcomeOf(one.call.program) === outcome);
      const position = peers.findIndex((one) => one.call === call);
      const pass = candidates[Math.max(position, 0)] ?? (outcome === 'fail' ? candidates.at(-1) : undefined);
      // A skip of several checks is none of them.
      if (pass && pass.call !== call && (outcome !== 'skip' || passes.length === 1)) pair(call, pass.call);
      break;
    }
  }
}

/** Lists the choices around a call within its function, the innermost first. */
function waysTo({ site }: Call): Way[] {
  const ways: Way[] = [];
  for (const [inner, { node: choice }] of ancestry(site)) {
    if (choice.type === 'Function') break;
    if (choice.type === 'If' || choice.type === 'Case') ways.push({ choice, branch: inner.node });
    if (choice.type !== 'AndOr') continue;
    const before = choice.operators.slice(0, choice.commands.indexOf(inner.node as never));
    ways.push({ choice, branch: before.filter((operator) => operator === '||').length });
  }
  return ways;
}

/** Groups the unpaired calls that follow each other in one function, where each except the last leaves it. */
function chainsOf(calls: readonly Call[], paired: ReadonlySet<Call>): Call[][] {
  const chains: Call[][] = [];
  for (const [at, call] of calls.entries()) {
    if (paired.has(call)) continue;
    const previous = calls[at - 1];
    const chain = chains.at(-1);
    if (previous && chain?.at(-1) === previous && isPassedOver(call, previous)) chain.push(call);
    else chains.push([call]);
  }
  return chains;
}

/** Whether the code leaves after `earlier`, in a way that keeps `later` from running. */
function isPassedOver(later: Call, earlier: Call): boolean {
  const leaving = leavingAfter(earlier, later.site.from);
  if (!leaving || earlier.within !== later.within) return false;
  const loop = [...ancestry(earlier.site)].find(([, { node }]) => /^(For|ArithmeticFor|While)$/.test(node.type))?.[1];
  return /^(return|exit)$/.test(leaving) || later.site.from < (loop?.to ?? 0);
}

/** Returns the `return`, `continue`, `break` or `exit` that follows a call in its own block, before `limit`. */
export function leavingAfter({ site }: Call, limit: number = Infinity): string | undefined {
  const block = [...ancestry(site)].find(([, { node }]) => /^(CompoundList|Script)$/.test(node.type))?.[1];
  const rest = nodesAfter(site).filter(({ end }) => end <= Math.min(block?.node.end ?? 0, limit));
  return rest
    .map((node) => (node.type === 'Statement' ? node.command : node))
    .map((command) => (command.type === 'Command' ? (command.name?.value ?? '') : ''))
    .find((name) => LEAVES.test(name));
}
