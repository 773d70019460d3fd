// Where a command's status goes, within its own function or script.
import type { Command, Pipeline, Statement, SyntaxNode } from 'unbash';
import type { Analysis } from './analyze.ts';
import { ancestry, childrenOf, type Site } from './tree.ts';

/** A status is `handled` by a condition, `dropped`, or `returned` to whatever called its function or script. */
export type Fate = 'handled' | 'dropped' | 'returned';

export interface Circumstances {
  analysis: Analysis;
  /** Those of `set -o` that are on. */
  options?: readonly string[];
  /** The body of a function that is defined in another script. */
  bodyOf?(name: string): string | undefined;
}

/** A status of 1 from these is an answer: nothing was found, or two things differ. */
const SEARCHES = /^([efzp]?grep|rg|ag|ack|diff|cmp|test|\[|which|type|command|compgen|read|pidof|lsof|look|expr)$/;
const READS_STATUS = /\$\?|\$\{\?\}|PIPESTATUS/;

export function searchesOrCompares(program: string, args: readonly string[]): boolean {
  if (program === 'git') return args.some((arg) => /^(grep|diff|check-ignore)$/.test(arg));
  return program === 'jq' ? args.some((arg) => /^-\w*e|^--exit-status/.test(arg)) : SEARCHES.test(program);
}

export function fateOf(site: Site, circumstances: Circumstances): Fate {
  const { analysis, options = [] } = circumstances;
  /** Only `set -e` carries it on, which does nothing inside a condition. */
  let isCarried = false;
  const tested = (): Fate => (isCarried ? 'dropped' : 'handled');
  let isInSubshell = false;
  for (const [inner, outer] of ancestry(site)) {
    const { node } = outer;
    const isLeaving = isCarried && !isInSubshell;
    switch (node.type) {
      case 'Function':
        return isCarried ? 'dropped' : 'returned';
      case 'AndOr':
        if (node.commands.at(-1) !== inner.node) return tested();
        break;
      case 'Pipeline':
        if (readsPipeStatus(outer, analysis)) return 'handled';
        if (!survivesPipe(inner, node, circumstances)) return 'dropped';
        if (node.prefixes.some(({ type }) => type === 'Negation')) return tested();
        break;
      case 'Statement':
        if (node.background) return isWaitedFor(outer, circumstances) ? 'handled' : 'dropped';
        break;
      case 'Script':
      case 'CompoundList': {
        const next = after(inner, node.commands);
        if (!next || isLeaving) break;
        const text = startOf(next, outer, analysis);
        if (/^return( "?\$\?"?)?$/.test(text)) return 'returned';
        if (text === 'exit') break;
        if (READS_STATUS.test(text) || READS_STATUS.test(firstOfFunction(text, circumstances))) return 'handled';
        if (!options.includes('errexit')) return 'dropped';
        [isCarried, isInSubshell] = [true, false];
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
  let [low, high] = [0, statements.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((statements[middle] as Statement).pos <= node.pos) low = middle + 1;
    else high = middle;
  }
  return statements[low];
}

/** The text of the first thing that a statement expands. */
function startOf(statement: Statement, list: Site, analysis: Analysis): string {
  let node: SyntaxNode = statement;
  while (!/^(Command|TestCommand|ArithmeticCommand|Word|Function)$/.test(node.type)) {
    const first: SyntaxNode | undefined = childrenOf(node).find(({ type }) => type !== 'Negation' && type !== 'Time');
    if (!first) break;
    node = first;
  }
  return node.type === 'Function' ? '' : analysis.textOf(node, list);
}

/** A function can read the status of the command before its call. */
function firstOfFunction(call: string, { analysis, bodyOf }: Circumstances): string {
  const [name = ''] = call.split(/\s/, 1);
  const body = analysis.functions.get(name) ?? bodyOf?.(name) ?? '';
  return /^[\s{(]*(?:#.*\n\s*)*([^;\n]*)/.exec(body)?.[1] ?? '';
}

function readsPipeStatus(pipeline: Site, analysis: Analysis): boolean {
  for (const [inner, outer] of ancestry(pipeline)) {
    const { node } = outer;
    if (
      node.type === 'AndOr' &&
      analysis
        .textOf(node, outer)
        .slice(inner.node.end - node.pos)
        .includes('PIPESTATUS')
    )
      return true;
    if (node.type !== 'Script' && node.type !== 'CompoundList') continue;
    const next = after(inner, node.commands);
    return next !== undefined && startOf(next, outer, analysis).includes('PIPESTATUS');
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

/** A command has the status of code in its string, or with no name, that of its last substitution. */
function givesItsStatus(part: Site, { name, prefix }: Command): boolean {
  if (part.node.type === 'Script') return name?.value !== 'trap';
  return !name && prefix.findLast((one) => one.type === 'Assignment' && /\$\(|`/.test(one.text)) === part.node;
}

function isWaitedFor(job: Site, circumstances: Circumstances): boolean {
  const { analysis } = circumstances;
  return analysis
    .callsIn(job.to, analysis.code.length)
    .some(
      ({ program, args, site }) => program === 'wait' && args.length > 0 && fateOf(site, circumstances) !== 'dropped',
    );
}
