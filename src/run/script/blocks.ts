// An error such as a bad substitution makes bash abandon the top-level command that it is in, and go on.
// With a script's commands in `{ … }` blocks that end in a probe, that shows wherever stderr goes.
import type { Statement } from 'unbash';
import type { Analysis, Call } from '../../plans/bash/analyze.ts';
import { isSource, type Reach } from '../../plans/bash/reach.ts';
import { holds } from '../../plans/bash/tree.ts';
import { type Insertions, probe, separatorAfter } from './probes.ts';

/** Bash runs a block's commands by recursion, so a very long one would overflow its stack. */
const LONGEST_BLOCK = 500;
const EXTENDED_PATTERN = /[@?*+!]\(/;

/** Whether a command may change how bash reads the lines after it. Bash reads a block whole before it runs any of it. */
export function mayChangeParsing(call: Call, { codebase }: Reach): boolean {
  if (isSource(call)) return !codebase.isOurs(call.args[0] ?? '');
  return /^(alias|unalias|shopt|eval)$/.test(call.program) || (call.program === 'set' && call.args.includes('posix'));
}

/** Puts the script in blocks, and returns how many. `mayEnd` says whether a block should end between two lines. */
export function addBlocks(
  insertions: Insertions,
  analysis: Analysis,
  reach: Reach,
  mayEnd: (line: number, nextLine: number) => boolean,
): number {
  const statements = analysis.tree.commands;
  // A probe would replace PIPESTATUS, which the next command may read.
  const endsInPipeline = (statement: Statement): boolean =>
    statement.command.type !== 'Function' &&
    holds(statement, (node) => node.type === 'Pipeline' && node.commands.length > 1) &&
    !analysis.callsIn(statement.pos, statement.end).some((call) => mayChangeParsing(call, reach));
  let [first, blocks] = [0, 0];
  for (const [index, statement] of statements.entries()) {
    const next = statements[index + 1];
    if (next) {
      const [line, nextLine] = [analysis.lineAt(statement.end), analysis.lineAt(next.pos)];
      const isWanted =
        mayEnd(line, nextLine) ||
        index - first >= LONGEST_BLOCK ||
        EXTENDED_PATTERN.test(analysis.code.slice(next.pos, next.end));
      if (line === nextLine || !isWanted || endsInPipeline(statement)) continue;
    }
    const from = (statements[first] as Statement).pos;
    const opening = probe(`${blocks++ === 0 ? 'first' : 'open'} ${analysis.lineAt(from)}`);
    insertions.around(
      { from, to: statement.end },
      `{ ${opening}; `,
      `${separatorAfter(statement)} ${probe('close')}; }`,
    );
    first = index + 1;
  }
  return blocks;
}
