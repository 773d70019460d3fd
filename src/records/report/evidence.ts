import { displayPath } from '../../base/files.ts';
import { indent, printable, shorten } from '../../base/text.ts';
import type { Evidence } from '../events/evidence.ts';
import { oneScreenOf } from './page-tree.ts';

const SHORT = { lines: 14, terseLines: 4, characters: 900 };

export function headingOf({ title, path }: Evidence): string {
  return path ? `${title}: ${displayPath(path)}` : title;
}

export function describeEvidence(evidence: Evidence): string {
  return printable(headingOf(evidence) + (evidence.text && `\n${indent(evidence.text, '│ ')}`));
}

/** Describes evidence in a few lines for the console. A log keeps all its lines, since it is an excerpt already. */
export function describeBriefly(evidence: Evidence, isTerse: boolean = false): string {
  const lines = evidence.text.split('\n');
  if (evidence.kind === 'log' || evidence.kind === 'output')
    return describeEvidence({ ...evidence, text: lines.map((line) => shorten(line, 240)).join('\n') });
  if (evidence.kind === 'page') return describeEvidence({ ...evidence, text: oneScreenOf(lines).join('\n') });
  // A long request must leave room for its response.
  const answer = evidence.kind === 'exchange' ? lines.findIndex((line) => line.startsWith('< ')) : 0;
  const request = answer > 0 ? [shorten(lines.slice(0, answer).join(' ').replace(/\s+/g, ' '), 240)] : [];
  const rest = lines.slice(Math.max(0, answer));
  const most = isTerse ? SHORT.terseLines : SHORT.lines;
  const shown = shorten(rest.slice(0, most).join('\n'), SHORT.characters) + (rest.length > most ? '\n…' : '');
  return describeEvidence({ ...evidence, text: evidence.kind === 'file' ? '' : [...request, shown].join('\n') });
}
