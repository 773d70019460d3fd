import { readFileSync, writeFileSync } from 'node:fs';
import { writing } from '../base/files.ts';
import { isMeantAs } from './front-matter.ts';
import type { PlanSource } from './plan.ts';
import { formatFrontMatter, type Tiering } from './tiers.ts';

/** Writes a plan's front matter, with the file's own BOM and line ends. Every byte after it stays as it is. */
export function writeFrontMatter({ path, frontMatter }: PlanSource, tiering: Tiering): void {
  const [, bom = '', text = ''] = /^(\ufeff?)(.*)$/s.exec(readFileSync(path, 'utf8')) ?? [];
  const lines = text.split(/(?<=\n|\r(?!\n))/);
  const lineEnd = /\r\n|\r|\n/.exec(text)?.[0] ?? '\n';
  const old = lines.slice(1, Math.max(1, frontMatter.length - 1)).map((line) => line.trimEnd());
  const block = formatFrontMatter(tiering)
    .split('\n')
    .toSpliced(-1, 0, ...remarksIn(old));
  const gap = frontMatter.length === 0 ? lineEnd : '';
  const fixed = bom + block.join(lineEnd) + lineEnd + gap + lines.slice(frontMatter.length).join('');
  writing(path, () => writeFileSync(path, fixed));
}

/** What the old block says beside its labels is kept as comments. */
function remarksIn(lines: readonly string[]): string[] {
  let isLabels = true;
  return lines.flatMap((line) => {
    const key = /^["']?([^\s#:"'-][^:"']*)["']?\s*:/.exec(line)?.[1];
    if (key) isLabels = isMeantAs(key, 'tier') || isMeantAs(key, 'requires');
    if (!isLabels && !/^\s*(#|$)/.test(line)) return `# ${line}`;
    return /(?:^|\s)(#.*)/.exec(line)?.[1] ?? [];
  });
}
