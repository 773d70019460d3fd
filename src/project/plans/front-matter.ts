import { distance } from 'fastest-levenshtein';
import matter from 'gray-matter';
import * as z from 'zod/mini';
import { nearest } from '../../base/nearest.ts';
import { shorten } from '../../base/text.ts';
import { isLabel, LABELS, type Label, outranks, type Tiering, tieringOf } from '../vocabulary/tiers.ts';

export interface Problem {
  line: number;
  message: string;
}

export interface FrontMatter {
  /** The tiering is present only if there are no problems. */
  tiering?: Tiering;
  problems: Problem[];
  /** What the author evidently meant, where that is clear. */
  corrected?: Tiering;
  /** How many lines the front matter takes, or 0 if the plan has none. */
  length: number;
}

const LABEL = z.enum(LABELS);
const TIERING = z.strictObject({ tier: LABEL, requires: z.array(LABEL) });
/** With these options gray-matter only finds the block and does not parse it, since most blocks are in `checked`. */
const ONLY_FINDING = { engines: { yaml: () => ({}) } };

/** gray-matter's types leave out its engines. */
const { engines: ENGINES } = matter as unknown as { engines: { yaml: { parse(text: string): unknown } } };

/** Most plans of a home share a few blocks, and YAML is slow to parse. */
const checked = new Map<string, FrontMatter>();

export function readFrontMatter(text: string): FrontMatter {
  const missing = (message: string): FrontMatter => ({ problems: [{ line: 1, message }], length: 0 });
  if (!matter.test(text) || text[3] === '-')
    return missing(
      /^\s+---/.test(text)
        ? 'the front matter must start on the first line, with nothing before its ---'
        : 'no front matter: a plan starts with its tier and requires between two lines of ---',
    );
  // gray-matter would run some languages as code, so the block is always read as YAML.
  const { raw, name } = matter.language(text);
  const { matter: yaml } = matter(`---${text.slice(3 + raw.length)}`, ONLY_FINDING);
  if (!/^\n---[ \t]*(\n|$)/.test(text.slice(3 + raw.length + yaml.length)))
    return missing('the front matter is never closed by a line of ---');
  return checked.getOrInsertComputed(raw + yaml, () => ({
    ...checkBlock(name, yaml),
    length: yaml.split('\n').length + 1,
  }));
}

function checkBlock(language: string, yaml: string): Omit<FrontMatter, 'length'> {
  const invalid = (line: number, message: string): { problems: Problem[] } => ({ problems: [{ line, message }] });
  if (language && !/^ya?ml$/i.test(language))
    return invalid(1, `front matter must be YAML, not ${shorten(language, 40)}`);
  let data: unknown;
  try {
    data = ENGINES.yaml.parse(yaml) ?? {};
  } catch (error) {
    const { reason, mark } = error as { reason?: string; mark?: { line: number } };
    return invalid((mark?.line ?? 0) + 1, `the front matter is not valid YAML: ${reason ?? 'it cannot be parsed'}`);
  }
  if (typeof data !== 'object' || data === null || Array.isArray(data)) {
    return invalid(2, 'the front matter must be the two lines `tier: LABEL` and `requires: [LABELS]`');
  }
  return checkKeys(data as Record<string, unknown>, yaml.split('\n'));
}

function checkKeys(data: Record<string, unknown>, lines: readonly string[]): Omit<FrontMatter, 'length'> {
  const lineOf = (pattern: string, from: number = 1): number => {
    const wanted = new RegExp(pattern);
    return lines.findIndex((line, index) => index >= from - 1 && wanted.test(line)) + 1 || from;
  };
  const keyLine = (key: string): number => lineOf(`^\\s*["']?${RegExp.escape(key)}["']?\\s*:`);
  const unknown = (value: unknown): string => `${describe(value)} is not a label; the labels are ${LABELS.join(', ')}`;
  const { tier, requires } = data;

  const itemLine = (label: unknown): number =>
    typeof label === 'string' ? lineOf(RegExp.escape(label), keyLine('requires')) : keyLine('requires');
  const problemsOf = (issue: z.core.$ZodIssue): Problem[] => {
    if (issue.code === 'unrecognized_keys')
      return issue.keys.map((key) => ({
        line: keyLine(key),
        message: `unknown key ${describe(key)}: the front matter is exactly tier and requires`,
      }));
    const [key, index] = issue.path as [string, number?];
    if (!(key in data))
      return [{ line: 1, message: `${key} is missing${key === 'requires' ? '; for none, write requires: []' : ''}` }];
    if (key === 'tier') return [{ line: keyLine(key), message: `tier: ${unknown(tier)}` }];
    if (index === undefined)
      return [{ line: keyLine(key), message: 'requires must be a list, such as [] or [needs-postgres]' }];
    const label = (requires as unknown[])[index];
    return [{ line: itemLine(label), message: `requires: ${unknown(label)}` }];
  };
  const parsed = TIERING.safeParse(data);
  const problems = parsed.error?.issues.flatMap(problemsOf) ?? [];
  for (const label of Array.isArray(requires) && isLabel(tier) ? requires.filter(isLabel) : []) {
    const line = itemLine(label);
    if (label === tier) problems.push({ line, message: `requires repeats the plan's own tier, ${tier}` });
    else if (outranks(label, tier as Label))
      problems.push({
        line,
        message: `requires has ${label}, which outranks the tier ${tier}; the most restrictive label is the tier`,
      });
  }
  if (problems.length === 0) return { tiering: parsed.data, problems };
  return { problems: problems.sort((a, b) => a.line - b.line), corrected: correct(data) };
}

export function isMeantAs(key: string, wanted: string): boolean {
  return distance(key.toLowerCase(), wanted) <= 1;
}

function correct(data: Record<string, unknown>): Tiering | undefined {
  const valuesOf = (wanted: string): unknown[] =>
    Object.entries(data)
      .flatMap(([key, value]) => (isMeantAs(key, wanted) && value !== null ? value : []))
      .flatMap((value) => (typeof value === 'string' ? value.split(/\s*[,;]\s*/) : [value]));
  const meant = [...valuesOf('tier'), ...valuesOf('requires')].map(meantLabel);
  return meant.length > 0 && meant.every(isLabel) ? tieringOf(meant) : undefined;
}

function meantLabel(value: unknown): Label | undefined {
  if (typeof value !== 'string') return undefined;
  const text = value.toLowerCase();
  const label = nearest(text, LABELS) as Label;
  return label === `needs-${text}` || distance(text, label) <= 2 ? label : undefined;
}

/** Nested values are never printed: YAML aliases can make them enormous. */
function describe(value: unknown): string {
  if (value === null) return 'nothing';
  return typeof value === 'object' ? 'a list or mapping' : `'${shorten(String(value), 60)}'`;
}
