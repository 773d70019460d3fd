import { statSync } from 'node:fs';
import { messageOf, UserError } from '../../base/errors.ts';
import { displayPath, readText } from '../../base/files.ts';
import { indent } from '../../base/text.ts';
import { formatFrontMatter, type Tiering } from '../vocabulary/tiers.ts';
import type { PlanFile } from './discover.ts';
import { type FrontMatter, type Problem, readFrontMatter } from './front-matter.ts';

const SIZE_LIMIT_MB = 10;

/** A plan as read, valid or not. */
export interface PlanSource extends PlanFile {
  /** The markdown with its front matter blanked, so that line numbers hold. */
  body: string;
  frontMatter: FrontMatter;
}

export interface Plan extends PlanSource, Tiering {}

export function readPlan(file: PlanFile): PlanSource {
  const unreadable = (message: string): PlanSource => ({
    ...file,
    body: '',
    frontMatter: { problems: [{ line: 1, message }], length: 0 },
  });
  let text: string;
  try {
    if (statSync(file.path).size > SIZE_LIMIT_MB * 1e6) {
      return unreadable(`the plan is over the limit of ${SIZE_LIMIT_MB} MB; move its data to fixtures/`);
    }
    text = readText(file.path);
  } catch (error) {
    return unreadable(messageOf(error));
  }
  const frontMatter = readFrontMatter(text);
  let bodyStart = 0;
  for (let line = 0; line < frontMatter.length; line++) bodyStart = text.indexOf('\n', bodyStart) + 1 || text.length;
  return { ...file, body: '\n'.repeat(frontMatter.length) + text.slice(bodyStart), frontMatter };
}

export function asValid(source: PlanSource): Plan | undefined {
  const { tiering } = source.frontMatter;
  return tiering && { ...source, ...tiering };
}

export function requireValid(sources: readonly PlanSource[]): Plan[] {
  const invalid = sources.filter((source) => !source.frontMatter.tiering);
  if (invalid.length > 0) {
    const reports = invalid.map((source) => describeViolations(source));
    throw new UserError(
      `invalid front matter; \`warden check-tiers --fix\` mends what is clear\n${reports.join('\n')}`,
    );
  }
  return sources.flatMap((source) => asValid(source) ?? []);
}

export function describeProblem(path: string, { line, message }: Problem): string {
  return `${displayPath(path)}:${line}: ${message}`;
}

function describeViolations({ path, frontMatter: { problems, corrected } }: PlanSource): string {
  const lines = problems.map((problem) => describeProblem(path, problem));
  if (corrected) lines.push('  Corrected front matter:', indent(formatFrontMatter(corrected), '    '));
  return lines.join('\n');
}
