// An error such as a bad substitution makes bash abandon the top-level command that it is in, and go on.
// So a script's commands go in `{ … }` blocks that end in a probe, which notices that wherever stderr was sent.
import type { Statement } from 'unbash';
import type { Call } from '../../project/bash/analyze.ts';
import { type CallGraph, isSource } from '../../project/bash/call-graph.ts';
import { type Site, siteOf } from '../../project/bash/tree.ts';
import { type Prober, probe, probeOnFailure, separatorAfter } from './probes.ts';

/** Bash runs a block's commands by recursion, so a very long one would overflow its stack. */
const LONGEST_BLOCK = 500;
const EXTENDED_PATTERN = /[@?*+!]\(/;

/**
 * Whether a command may change how bash reads the lines after it. Bash reads a block whole before it runs any of it.
 */
export function mayChangeParsing(call: Call, { codebase }: CallGraph): boolean {
  if (isSource(call)) return !codebase.isOurs(call.args[0] ?? '');
  return /^(alias|unalias|shopt|eval)$/.test(call.program) || (call.program === 'set' && call.args.includes('posix'));
}

/**
 * Puts the script in blocks, and returns its last probe. `mayEnd` says whether a block should end between two lines.
 */
export function addBlocks(
  prober: Prober,
  kind: 'plan' | 'code',
  mayEnd: (line: number, nextLine: number) => boolean,
): string {
  const { analysis } = prober;
  const top = topOf(prober);
  const script = prober.numberOf(top);
  const statements = analysis.tree.commands;
  let first = 0;
  for (const [index, statement] of statements.entries()) {
    const next = statements[index + 1];
    if (next) {
      const line = analysis.lineAt(statement.end);
      const nextLine = analysis.lineAt(next.pos);
      const isWanted =
        mayEnd(line, nextLine) ||
        index - first >= LONGEST_BLOCK ||
        EXTENDED_PATTERN.test(analysis.code.slice(next.pos, next.end));
      if (line === nextLine || !isWanted) continue;
    }
    const start = siteOf(top, statements[first] as Statement);
    const opening = first === 0 ? '' : `${probeOnFailure(`open ${script}`)}; `;
    const [before, after] = blockOf(script, prober.numberOf(start));
    prober.insertions.around(
      { from: start.from, to: statement.end },
      `{ ${opening}${before}`,
      `${separatorAfter(statement)} ${after} }`,
    );
    first = index + 1;
  }
  if (kind === 'plan') return probe(`end_plan ${script}`);
  return statements.length > 0 ? probeOnFailure(`end ${script}`) : '';
}

/**
 * A command of warden's would cost time, and would change `$?` and `$_` for the block's first command. So the block's
 * start is noted by arithmetic, inside a redirection of descriptor 57 to itself: `57>&$((NOTE, 57))` does nothing else.
 * The note puts the block's site in the script's slot of `_warden_open`. It then evaluates slot 0, whose text assigns
 * PIPESTATUS as the block before left it, and clears that slot.
 */
export function blockOf(script: number, site: number): [before: string, after: string] {
  const note = `_warden_open[${script * 1000}+\${#BASH_SOURCE[@]}]=${site},_warden_open[0],_warden_open[0]=0`;
  return ['{ ', `} 57>&$((${note},57)); ${probeOnFailure(`close ${script}`)};`];
}

export function topOf({ analysis: { tree, code } }: Prober): Site {
  return { node: tree, offset: 0, from: 0, to: code.length };
}
