// Finds the bash blocks that an old plan shows to its reader, and does not mean to run.

import { cell } from '../../../base/text.ts';
import type { Problem } from '../../../project/plans/front-matter.ts';
import { type Block, sectionAt } from '../../../project/plans/script.ts';
import type { Converted } from './convert.ts';
import { isCounterCall } from './counters.ts';

const USAGE_HEADING = /\b(how to (run|use)|usage|to run|running (it|this)|run (it|this)|examples?)\b|^(running|run)$/i;
/** Matches a shell prompt, or a placeholder such as `<name>` for the reader to fill in. */
const USAGE_LINE = /^\$ \S|^[^#'"\n]* <[a-z][\w-]*>(?: |$)/m;
const BY_HAND =
  /\b(manual(ly)?|by hand|yourself|optional|troubleshoot\w*|if (it|the \w+|a run) (is|was) (interrupted|aborted|killed))\b/i;
/** Matches a line that prints the totals or ends the plan. */
const SUMMARY = /^\s*(exit\b|(echo|printf)\b.*(\$\{?\w*(pass|fail)|\$\S+ (passed|failed)))/im;

/** Finds notes on how to run the plan, which often mention its `name`, and steps for cleaning up by hand. */
export function asides({ script, analysis, text, shift }: Converted, name: string): Problem[] {
  const runsItself = new RegExp(`^[^#\\n]*(\\b${RegExp.escape(name)}\\.md\\b|\\brun[\\w-]*\\.sh\\b)`, 'm');
  const spanOf = ({ first, last }: Block): [number, number] => [
    analysis.startOfLine(first),
    analysis.startOfLine(last + 1),
  ];
  const codeOf = (block: Block): string => analysis.code.slice(...spanOf(block));
  const isPartOfPlan = (block: Block): boolean =>
    analysis.callsIn(...spanOf(block)).some((call) => isCounterCall(call) || call.within);
  const { blocks } = script;
  const lastCheck = blocks.findLastIndex(isPartOfPlan);
  const summary = blocks.findIndex((block, at) => at >= lastCheck && SUMMARY.test(codeOf(block)));
  const lines = text.split('\n').slice(shift);
  return blocks.flatMap((block, at) => {
    if (isPartOfPlan(block) || at === summary) return [];
    const code = codeOf(block);
    const heading = sectionAt(script, block.first);
    const prose = lines.slice(blocks[at - 1]?.last ?? 0, block.first - 1).join(' ');
    const isUsage = USAGE_HEADING.test(heading) || USAGE_LINE.test(code) || runsItself.test(code);
    const followsSummary = summary >= 0 && at > summary && !SUMMARY.test(code);
    const isAside = isUsage || followsSummary || BY_HAND.test(at > lastCheck ? prose : heading);
    return isAside ? { line: block.first - 1, message: cell(code.trim().split('\n', 1)[0] ?? '', 60) } : [];
  });
}
