// Whether code shows that it looks at a status: that of the command before it, or that of a job.
import { parse, type SyntaxNode } from 'unbash';
import type { Analysis, Call } from './analyze.ts';
import { ancestry, childrenOf, holds, parameterOf, type Site } from './tree.ts';

const SIMPLE = /^(Command|TestCommand|ArithmeticCommand|Word|Function)$/;
const LOOP = /^(While|For|ArithmeticFor|Select)$/;

/** The first thing that a statement expands. */
export function startOf(statement: SyntaxNode): SyntaxNode {
  const first = SIMPLE.test(statement.type)
    ? undefined
    : childrenOf(statement).find(({ type }) => type !== 'Negation' && type !== 'Time');
  return first ? startOf(first) : statement;
}

/** Whether a node expands one of these parameters before it runs any command of its own. */
export function expands(node: SyntaxNode, names: readonly string[]): boolean {
  if (node.type === 'Function') return false;
  if (node.type === 'Script') return node.commands[0] !== undefined && expands(startOf(node.commands[0]), names);
  const name = parameterOf(node);
  return (name !== undefined && names.includes(name)) || childrenOf(node).some((child) => expands(child, names));
}

/** Whether the first thing that a statement does is to read `$?` or PIPESTATUS, perhaps in a function. */
export function readsStatus(statement: SyntaxNode, bodyOf: (name: string) => string | undefined): boolean {
  const start = startOf(statement);
  const body = start.type === 'Command' && start.name ? bodyOf(start.name.value) : undefined;
  return [start, ...(body ? [parse(body)] : [])].some((node) => expands(node, ['?', 'PIPESTATUS']));
}

/** The calls of `wait` that return this job's status. A `wait` returns the status of its last argument. */
export function waitsFor(job: Site, analysis: Analysis): Call[] {
  const nextJob = analysis.structures.find(({ node, from }) => node.type === 'Statement' && from >= job.to)?.from;
  const isLatestAt = (site: Site): boolean =>
    site.from >= job.to && site.from < (nextJob ?? Infinity) && !hasLeftLoop(job, site);
  /** Whether this code names the job's pid, by itself or among others. */
  const namesJob = (node: SyntaxNode, at: Site, depth: number): boolean =>
    holds(node, (inner) => {
      const name = parameterOf(inner);
      return name === '!' ? isLatestAt(at) : name !== undefined && depth < 4 && holdsJob(name, at, depth + 1);
    });
  const holdsJob = (name: string, at: Site, depth: number): boolean => {
    const sites = analysis.assignments.flatMap(({ name: own, site }) =>
      own === name && site.from >= job.to && site.from < at.from ? site : [],
    );
    // An assignment that appends keeps the earlier values, and any other replaces them.
    const from = sites.findLastIndex(({ node }) => !addsTo(node, name));
    return sites.slice(Math.max(0, from)).some((site) => {
      const { node } = site;
      if (!addsTo(node, name) && hasLeftLoop(site, at)) return false;
      return (node.type === 'For' ? (node.wordlist ?? []) : [node]).some((one) => namesJob(one, site, depth));
    });
  };
  return analysis.callsIn(job.to, analysis.code.length).filter(({ program, site }) => {
    const last = site.node.args.at(-1);
    return program === 'wait' && last !== undefined && !/\[[@*]\]/.test(last.text) && namesJob(last, site, 0);
  });
}

function addsTo(node: SyntaxNode, name: string): boolean {
  return (
    node.type === 'Assignment' &&
    Boolean(node.append || node.index || holds(node, (inner) => parameterOf(inner) === name))
  );
}

/** Whether `later` is outside a loop that `site` is in, and so comes only after its last turn. */
function hasLeftLoop(site: Site, later: Site): boolean {
  return [...ancestry(site)].some(([, { node, to }]) => LOOP.test(node.type) && to <= later.from);
}
