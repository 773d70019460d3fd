import { UserError } from '../../base/errors.ts';
import { escapeMarkdown } from '../../base/text.ts';
import { carries, LABELS } from '../vocabulary/tiers.ts';
import type { Plan } from './plan.ts';

const START = '<!-- warden:tiers:start -->';
const END = '<!-- warden:tiers:end -->';

/** The plans and their counts, as markdown. */
export function formatTable(plans: readonly Plan[]): string {
  return [
    '| Plan | tier | requires |',
    '|---|---|---|',
    ...plans.map((plan) => `| ${escapeMarkdown(plan.id)} | ${plan.tier} | [${plan.requires.join(', ')}] |`),
    '',
    '| Label | Plans with it as their tier | Plans that `tier:LABEL` selects |',
    '|---|---|---|',
    ...LABELS.map(
      (label) =>
        `| ${label} | ${plans.filter((plan) => plan.tier === label).length} | ${plans.filter((plan) => carries(plan, label)).length} |`,
    ),
    `| Total | ${plans.length} | |`,
  ].join('\n');
}

/** The document with the table in its marked block, which is added at the end if there is none. */
export function withTable(document: string, table: string, name: string): string {
  const lineEnd = document.includes('\r\n') ? '\r\n' : '\n';
  const block = `${START}\n\n${table}\n\n${END}`.replaceAll('\n', lineEnd);
  const linesOf = (marker: string): number[] =>
    Array.from(document.matchAll(new RegExp(`(?<=^\\ufeff?)${marker}(?=[ \\t]*$)`, 'gm')), (match) => match.index);
  const starts = linesOf(START);
  const ends = linesOf(END);
  if (starts.length + ends.length === 0) {
    const gap = document === '' ? '' : lineEnd.repeat(document.endsWith('\n') ? 1 : 2);
    return document + gap + block + lineEnd;
  }
  const [start = -1] = starts;
  const [end = -1] = ends;
  if (starts.length !== 1 || ends.length !== 1 || end < start)
    throw new UserError(`${name} must have one line ${START} and, below it, one line ${END}`);
  return document.slice(0, start) + block + document.slice(end + END.length);
}
