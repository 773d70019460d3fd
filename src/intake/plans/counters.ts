// The functions with which an old plan counts its results.
import type { SyntaxNode } from 'unbash';
import { Analysis, type Call } from '../../bash/parse/analyze.ts';
import { mentionsResults } from '../../bash/parse/reach.ts';
import { childrenOf } from '../../bash/parse/tree.ts';

export type Outcome = 'pass' | 'fail' | 'skip';

/** Text that takes the place of a stretch of a script. */
export interface Edit {
  from: number;
  to: number;
  text: string;
}

/** Not `expect_fail` or `check_pass`, which run something. */
const COUNTER = /^(?:_|(?:log|record|mark|report|print)_)?(pass|fail|skip)$/i;

export function outcomeOf(name: string): Outcome | undefined {
  return COUNTER.exec(name)?.[1]?.toLowerCase() as Outcome | undefined;
}

/** `command fail` and `/bin/skip` are programs. */
export function isCounterCall({ site, program }: Call): boolean {
  return site.node.name?.value === program && outcomeOf(program) !== undefined;
}

export function usesCounter(code: string): boolean {
  const { calls, functions } = new Analysis(code);
  return calls.some(isCounterCall) || [...functions.keys()].some(outcomeOf);
}

/** Has each counter record its result first, since it may go on to shift or to exit. */
export function recordingEdits(analysis: Analysis): Edit[] {
  const edits: Edit[] = [];
  const visit = (node: SyntaxNode): void => {
    if (node.type === 'Script' && node.source !== undefined) return;
    for (const child of childrenOf(node)) visit(child);
    const outcome = node.type === 'Function' && outcomeOf(node.name.value);
    if (!outcome) return;
    const { pos, end, type } = node.body;
    const body = analysis.code.slice(pos, end);
    const handsOn = analysis
      .callsIn(pos, end)
      .some((call) => isCounterCall(call) && outcomeOf(call.program) === outcome);
    if (handsOn || mentionsResults(body)) return;
    // One that prints all its words as one may be called without quotes.
    const record = `warden_${outcome} "${/\$\{?[*@]/.test(body) && !/\$\{?1/.test(body) ? '$*' : '$@'}"`;
    if (type === 'BraceGroup')
      edits.push({ from: pos + 1, to: pos + 1, text: ` ${record}${body[1] === '\n' ? '' : ';'}` });
    else edits.push({ from: pos, to: pos, text: `{ ${record}; ` }, { from: end, to: end, text: '; }' });
  };
  visit(analysis.tree);
  return edits;
}

export function edited(text: string, edits: readonly Edit[]): string {
  let done = 0;
  const pieces = edits
    .toSorted((a, b) => a.from - b.from)
    .map(({ from, to, text: added }) => {
      const kept = text.slice(done, from);
      done = to;
      return kept + added;
    });
  return pieces.join('') + text.slice(done);
}
