// Where a command's status goes, within its own function or script.

import type { Command, Pipeline, Statement, SyntaxNode } from 'unbash';
import type { Analysis } from './analyze.ts';
import { expands, readsStatus, startOf, waitsFor } from './status.ts';
import { ancestry, type Site } from './tree.ts';

/** A status is `handled` by a condition, `dropped`, or `returned` to whatever called its function or script. */
export type Fate = 'handled' | 'dropped' | 'returned';

export interface Circumstances {
  analysis: Analysis;
  /** The options of `set -o` that are on. */
  options?: readonly string[];
  /** The body of a function that is defined in another script. */
  bodyOf?(name: string): string | undefined;
}

/** A status of 1 from these programs is an answer: nothing was found, or two things differ. */
const SEARCHES = /^([efzp]?grep|rg|ag|ack|diff|cmp|test|\[|which|type|command|compgen|read|pidof|lsof|look|expr)$/;

export function searchesOrCompares(program: string, args: readonly string[]): boolean {
  if (program === 'git') return args.some((arg) => /^(grep|diff|check-ignore)$/.test(arg));
  return program === 'jq' ? args.some((arg) => /^-\w*e|^--exit-status/.test(arg)) : SEARCHES.test(program);
}

export function fateOf(site: Site, circumstances: Circumstances): Fate {
  const { analysis, options = [] } = circumstances;
  /** Whether only `set -e` carries the status on. That option does nothing inside a condition. */
  let isCarried = false;
  const tested = (): Fate => (isCarried ? 'dropped' : 'handled');
  let isInSubshell = false;
  /** `set -e` does nothing about a command that has `&&` after it. */
  let isSpared = false;
  for (const [inner, outer] of ancestry(site)) {
    const { node } = outer;
    const isLeaving = isCarried && !isInSubshell;
    switch (node.type) {
      case 'Function':
        return isCarried ? 'dropped' : 'returned';
      case 'AndOr': {
        const at = node.commands.indexOf(inner.node as never);
        if (at === node.commands.length - 1) break;
        // `&&` only skips what follows, unless that is the way out of a loop or function that tries again.
        if (isCarried || node.operators.slice(at).includes('||') || node.commands.slice(at + 1).some(leaves))
          return tested();
        isSpared = true;
        break;
      }
      case 'Pipeline':
        if (readsPipeStatus(outer)) return 'handled';
        if (!survivesPipe(inner, node, circumstances)) return 'dropped';
        if (node.prefixes.some(({ type }) => type === 'Negation')) return tested();
        break;
      case 'Statement':
        if (node.background)
          return waitsFor(outer, analysis).some((wait) => fateOf(wait.site, circumstances) !== 'dropped')
            ? 'handled'
            : 'dropped';
        break;
      case 'Script':
      case 'CompoundList': {
        const next = after(inner, node.commands);
        if (!next || isLeaving) break;
        const text = analysis.textOf(startOf(next), outer);
        if (/^return( "?\$\?"?)?$/.test(text)) return 'returned';
        if (text === 'exit') break;
        if (readsStatus(next, (name) => analysis.functions.get(name) ?? circumstances.bodyOf?.(name))) return 'handled';
        if (isSpared || !options.includes('errexit')) return 'dropped';
        isCarried = true;
        isInSubshell = false;
        break;
      }
      case 'If':
      case 'Elif':
        if (node.clause === inner.node) return tested();
        break;
      case 'While':
        return node.clause === inner.node ? tested() : 'dropped';
      case 'Subshell':
      case 'CommandExpansion':
        isInSubshell = true;
        isSpared = false;
        break;
      case 'Command':
        if (!givesItsStatus(inner, node)) return 'dropped';
        break;
      case 'Redirected':
        if (inner.node !== node.command) return 'dropped';
        break;
      case 'Case':
        if (inner.node.type === 'Word') return 'dropped';
        break;
      default:
        // A loop has the status of its last turn alone.
        if (/^(For|ArithmeticFor|Select|ProcessSubstitution|Coproc|TestCommand|ArithmeticCommand)$/.test(node.type))
          return 'dropped';
    }
  }
  return 'returned';
}

function after({ node }: Site, statements: readonly Statement[]): Statement | undefined {
  let low = 0;
  let high = statements.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((statements[middle] as Statement).pos <= node.pos) low = middle + 1;
    else high = middle;
  }
  return statements[low];
}

/** Whether a command ends in `break`, `continue` or `return`. */
function leaves(node: SyntaxNode): boolean {
  if (node.type === 'BraceGroup') return node.body.commands.slice(-1).some(({ command }) => leaves(command));
  return node.type === 'Command' && /^(break|continue|return)$/.test(node.name?.value ?? '');
}

function readsPipeStatus(pipeline: Site): boolean {
  const reads = (next: SyntaxNode | undefined): boolean => next !== undefined && expands(startOf(next), ['PIPESTATUS']);
  for (const [inner, { node }] of ancestry(pipeline)) {
    const at = node.type === 'AndOr' ? node.commands.indexOf(inner.node as never) : -1;
    if (node.type === 'AndOr' && node.operators[at] === '||' && reads(node.commands[at + 1])) return true;
    if (node.type === 'Script' || node.type === 'CompoundList') return reads(after(inner, node.commands));
  }
  return false;
}

/** Under pipefail the last failure counts, and a search of no input fails too. */
function survivesPipe(element: Site, { commands }: Pipeline, { options }: Circumstances): boolean {
  const later = commands.slice(commands.indexOf(element.node as never) + 1);
  const searches = (node: SyntaxNode): boolean =>
    node.type === 'Command' &&
    searchesOrCompares(
      node.name?.value ?? '',
      node.args.map(({ text }) => text),
    );
  return later.length === 0 || (options?.includes('pipefail') === true && !later.some(searches));
}

/** A command takes its status from the code in its string or, if it has no name, from its last substitution. */
function givesItsStatus(part: Site, { name, prefix }: Command): boolean {
  if (part.node.type === 'Script') return name?.value !== 'trap';
  return !name && prefix.findLast((one) => one.type === 'Assignment' && /\$\(|`/.test(one.text)) === part.node;
}
