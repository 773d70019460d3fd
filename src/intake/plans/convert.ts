// Makes a plan of an old one: front matter, bash fences, and counters that record.
import { Analysis } from '../../bash/parse/analyze.ts';
import { findEvidence } from '../../plans/evidence.ts';
import { withFrontMatter } from '../../plans/fix.ts';
import { readFrontMatter } from '../../plans/front-matter.ts';
import { parseBlocks } from '../../plans/markdown.ts';
import { extractScript, languageOf, OTHER_SHELLS, type Script } from '../../plans/script.ts';
import { type Tiering, tieringOf } from '../../plans/tiers.ts';
import { type Edit, edited, isCounterCall, outcomeOf, usesCounter } from './counters.ts';
import type { Libraries, Wiring } from './libraries.ts';

export interface Converted {
  text: string;
  tiering: Tiering;
  /** Of the text before its counters were changed. The lines are the same. */
  script: Script;
  analysis: Analysis;
  wiring: Wiring;
  /** The lines of the fences that use a counter and do not run. */
  idle: number[];
}

/** Undefined for a page without bash. */
export function convertPlan(old: string, path: string, libraries: Libraries): Converted | undefined {
  const { markdown: retagged, idle } = withBashFences(old);
  const frontMatter = readFrontMatter(retagged);
  const first = extractScript(retagged);
  if (first.blocks.length + first.problems.length + idle.length === 0) return undefined;
  const declared = frontMatter.tiering ?? frontMatter.corrected;
  const labels = findEvidence(first.code).map(({ label }) => label);
  const tiering = tieringOf([...(declared ? [declared.tier, ...declared.requires] : []), ...labels]);
  const labelled = withFrontMatter(retagged, frontMatter, tiering);
  const added = labelled.split('\n').length - retagged.split('\n').length;

  const script = extractScript(labelled);
  const analysis = new Analysis(script.code);
  const wiring = libraries.wire(analysis, path);
  const edits = [...missingCounters(analysis, wiring, script), ...wiring.edits];
  const text = edited(labelled, inMarkdown(edits, analysis, labelled));
  return { text, tiering, script, analysis, wiring, idle: idle.map((line) => line + added) };
}

/** A block of checks that is tagged `sh` would not run. */
function withBashFences(old: string): { markdown: string; idle: number[] } {
  const lines = old.split('\n');
  const idle: number[] = [];
  const fences = parseBlocks(old).filter(({ type }) => type === 'fence');
  const isAllShell =
    fences.every(({ info }) => languageOf(info) !== 'bash') && fences.some(({ content }) => usesCounter(content));
  for (const { info, content, level, map } of fences) {
    const [language = info && 'other', at = 0] = [languageOf(info), map?.[0]];
    const [isShell, counts] = [OTHER_SHELLS.includes(language), usesCounter(content)];
    if (level === 0 && isShell && (counts || isAllShell))
      lines[at] = (lines[at] ?? '').replace(new RegExp(language, 'i'), 'bash');
    else if (counts && (language === '' || (level > 0 && (isShell || language === 'bash')))) idle.push(at + 1);
  }
  return { markdown: lines.join('\n'), idle };
}

/** The old runner may have supplied them. They go before the first command, on its line. */
function missingCounters({ calls, tree }: Analysis, { counters }: Wiring, { blocks }: Script): Edit[] {
  const missing = new Set(
    calls.filter(isCounterCall).flatMap(({ program }) => (counters.includes(program) ? [] : program)),
  );
  const at = tree.commands[0]?.pos;
  if (missing.size === 0 || at === undefined || blocks.length === 0) return [];
  return [
    { from: at, to: at, text: [...missing].map((name) => `${name}() { warden_${outcomeOf(name)} "$@"; }; `).join('') },
  ];
}

/** A script's line is the end of the markdown's, which may be indented. */
function inMarkdown(edits: readonly Edit[], analysis: Analysis, markdown: string): Edit[] {
  const ends = Array.from(markdown.matchAll(/\n|$/g), ({ index }) => index);
  const placeOf = (position: number): number => {
    const end = analysis.code.indexOf('\n', position);
    return (ends[analysis.lineAt(position) - 1] ?? 0) - ((end < 0 ? analysis.code.length : end) - position);
  };
  return edits.map(({ from, to, text }) => ({ from: placeOf(from), to: placeOf(to), text }));
}
