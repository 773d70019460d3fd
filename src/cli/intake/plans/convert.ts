// Converts an old plan, giving it front matter, bash fences, and counters that record.
import { Analysis } from '../../../project/bash/analyze.ts';
import { findEvidence } from '../../../project/plans/evidence.ts';
import { withFrontMatter } from '../../../project/plans/fix.ts';
import { readFrontMatter } from '../../../project/plans/front-matter.ts';
import { parseBlocks } from '../../../project/plans/markdown.ts';
import { extractScript, languageOf, OTHER_SHELLS, type Script } from '../../../project/plans/script.ts';
import { outcomeOf } from '../../../project/vocabulary/counters.ts';
import { type Tiering, tieringOf } from '../../../project/vocabulary/tiers.ts';
import { type Edit, edited, isCounterCall, usesCounter } from './counters.ts';
import type { Libraries, Wiring } from './libraries.ts';

export interface Converted {
  text: string;
  tiering: Tiering;
  /** How many lines the conversion added at the top. The fields below use the old plan's line numbers. */
  shift: number;
  script: Script;
  analysis: Analysis;
  wiring: Wiring;
  /** The lines of the fences that are now tagged `bash` (`retagged`), or that use a counter but do not run (`idle`). */
  retagged: number[];
  idle: number[];
}

/** Returns undefined for a page that has no bash, and so is no plan. */
export function convertPlan(old: string, path: string, libraries: Libraries): Converted | undefined {
  const { markdown, retagged, idle } = withBashFences(old);
  const script = extractScript(markdown);
  if (script.blocks.length + script.problems.length + idle.length === 0) return undefined;
  const analysis = new Analysis(script.code);
  const wiring = libraries.wire(analysis, path);
  const edits = [...missingCounters(analysis, wiring.sourced), ...wiring.edits];
  const wired = edited(markdown, inMarkdown(edits, analysis, markdown));

  const frontMatter = readFrontMatter(markdown);
  const declared = frontMatter.tiering ?? frontMatter.corrected;
  const labels = findEvidence(withWhatItUses(analysis, wiring.sourced)).map(({ label }) => label);
  const tiering = tieringOf([...(declared ? [declared.tier, ...declared.requires] : []), ...labels]);
  const text = withFrontMatter(wired, frontMatter, tiering);
  const shift = text.split('\n').length - wired.split('\n').length;
  return { text, tiering, shift, script, analysis, wiring, retagged, idle };
}

/** Retags `sh` blocks as `bash` only if the plan has no `bash` block, since beside one they may be illustrations. */
function withBashFences(old: string): Pick<Converted, 'retagged' | 'idle'> & { markdown: string } {
  const fences = parseBlocks(old).flatMap(({ type, info, content, level, map }) =>
    type === 'fence'
      ? { language: info ? (languageOf(info) ?? 'none') : '', content, isNested: level > 0, line: (map?.[0] ?? 0) + 1 }
      : [],
  );
  const running = fences.filter(({ language, isNested }) => language === 'bash' && !isNested);
  const shells = fences.filter(({ language, isNested }) => OTHER_SHELLS.includes(language) && !isNested);
  const chosen = running.length === 0 && shells.some(({ content }) => usesCounter(new Analysis(content))) ? shells : [];
  const lines = old.split('\n');
  for (const { line, language } of chosen)
    lines[line - 1] = (lines[line - 1] ?? '').replace(new RegExp(language, 'i'), 'bash');
  const idle = fences
    .filter((fence) => !running.includes(fence) && !chosen.includes(fence))
    .filter(
      ({ language, content }) => ['', 'bash', ...OTHER_SHELLS].includes(language) && usesCounter(new Analysis(content)),
    );
  return { markdown: lines.join('\n'), retagged: chosen.map(({ line }) => line), idle: idle.map(({ line }) => line) };
}

/**
 * Defines the counters that a plan calls but lacks, which its old runner may have supplied. They go before the first
 * command, on its line.
 */
function missingCounters(analysis: Analysis, sourced: readonly Analysis[]): Edit[] {
  const isDefined = (name: string): boolean => [analysis, ...sourced].some(({ functions }) => functions.has(name));
  const missing = new Set(
    analysis.calls.filter(isCounterCall).flatMap(({ program }) => (isDefined(program) ? [] : program)),
  );
  const at = analysis.tree.commands[0]?.pos ?? 0;
  return Array.from(missing, (name) => ({
    from: at,
    to: at,
    text: `${name}() { warden_tally ${outcomeOf(name)} "$@"; }; `,
  }));
}

/** Returns a plan's code, with the variables of the files that it sources and the functions of theirs that it calls. */
function withWhatItUses(analysis: Analysis, sourced: readonly Analysis[]): string {
  const called = new Set(analysis.calls.map(({ program }) => program));
  for (const name of called)
    for (const { within, program } of sourced.flatMap(({ calls }) => calls)) if (within === name) called.add(program);
  const used = sourced.flatMap(({ assignments, functions, code }) => [
    ...assignments.flatMap(({ within, site }) =>
      within || site.node.type !== 'Assignment' ? [] : code.slice(site.from, site.to),
    ),
    ...[...functions].flatMap(([name, body]) => (called.has(name) ? `${name}() ${body}` : [])),
  ]);
  return [...used, analysis.code].join('\n');
}

/** Maps edits from the script to the markdown. It counts from each line's end, since the markdown may be indented. */
function inMarkdown(edits: readonly Edit[], analysis: Analysis, markdown: string): Edit[] {
  const ends = Array.from(markdown.matchAll(/\n|$/g), ({ index }) => index);
  const placeOf = (position: number): number => {
    const end = analysis.code.indexOf('\n', position);
    return (ends[analysis.lineAt(position) - 1] ?? 0) - ((end < 0 ? analysis.code.length : end) - position);
  };
  return edits.map(({ from, to, text }) => ({ from: placeOf(from), to: placeOf(to), text }));
}
