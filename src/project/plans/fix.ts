import { readFileSync, writeFileSync } from 'node:fs';
import { writing } from '../../base/files.ts';
import { formatFrontMatter, type Tiering } from '../vocabulary/tiers.ts';
import { type FrontMatter, isMeantAs } from './front-matter.ts';
import type { PlanSource } from './plan.ts';

export function writeFrontMatter({ path, frontMatter }: PlanSource, tiering: Tiering): void {
  const fixed = withFrontMatter(readFileSync(path, 'utf8'), frontMatter, tiering);
  writing(path, () => writeFileSync(path, fixed));
}

/**
 * Replaces the front matter, keeping the file's BOM and line ends. Every byte after the front matter stays as it is.
 */
export function withFrontMatter(markdown: string, frontMatter: FrontMatter, tiering: Tiering): string {
  const [, bom = '', text = ''] = /^(\ufeff?)(.*)$/s.exec(markdown) ?? [];
  const lines = text.split(/(?<=\n|\r(?!\n))/);
  const lineEnd = /\r\n|\r|\n/.exec(text)?.[0] ?? '\n';
  const old = lines.slice(1, Math.max(1, frontMatter.length - 1)).map((line) => line.trimEnd());
  const block = formatFrontMatter(tiering)
    .split('\n')
    .toSpliced(-1, 0, ...remarksIn(old));
  const gap = frontMatter.length === 0 ? lineEnd : '';
  return bom + block.join(lineEnd) + lineEnd + gap + lines.slice(frontMatter.length).join('');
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
