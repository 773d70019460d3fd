import { readdirSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { ifPresent, isDirectory } from '../../base/files.ts';
import { compareText } from '../../base/text.ts';

export interface PlanFile {
  /** The file's name less `.md`. */
  name: string;
  /** The plan's name in the trail: `name`, or `phase/name` where another plan has the same name. */
  id: string;
  /** The plan's folder under `plans/`, which is empty for `plans/` itself. */
  phase: string;
  path: string;
}

const MARKDOWN = /\.(md|markdown|mdown|mkdn?)$/i;
/** This limit on depth ends a loop of symbolic links. */
const DEEPEST = 16;

export function isMarkdown(path: string): boolean {
  return MARKDOWN.test(path);
}

export function withoutExtension(path: string): string {
  return path.replace(MARKDOWN, '');
}

/** Every plan under a folder, in path order. */
export function discoverPlans(folder: string, all: readonly string[] = filesUnder(folder)): PlanFile[] {
  const files = sortNaturally(all.filter(isMarkdown));
  const byName = Map.groupBy(files, nameOf);
  const byPath = Map.groupBy(files, withoutExtension);
  return files.map((file) => {
    const name = nameOf(file);
    const path = withoutExtension(file);
    const id = byName.get(name)?.length === 1 ? name : byPath.get(path)?.length === 1 ? path : file;
    return { name, id, phase: file.includes('/') ? dirname(file) : '', path: `${folder}/${file}` };
  });
}

/** Lists the files below a folder, except hidden ones, as paths relative to it. */
export function filesUnder(folder: string): string[] {
  return walk(folder, '', 0);
}

/** Numbers count by their value, so that 99-a comes before 100-b. */
function sortNaturally(files: readonly string[]): string[] {
  return files
    .map((file) => ({ file, key: file.replace(/\d+/g, (digits) => digits.padStart(24, '0')) }))
    .sort((a, b) => compareText(a.key, b.key) || compareText(a.file, b.file))
    .map(({ file }) => file);
}

/** A plan given by a path outside the home's `plans/`. */
export function outsidePlan(path: string, others: readonly PlanFile[]): PlanFile {
  const name = nameOf(path);
  const isTaken = (id: string): boolean => others.some((other) => other.id === id || other.name === id);
  const id = [name, `${basename(dirname(path))}/${name}`].find((candidate) => !isTaken(candidate)) ?? path;
  return { name, id, phase: dirname(path), path };
}

function nameOf(path: string): string {
  return withoutExtension(basename(path));
}

function walk(root: string, prefix: string, depth: number): string[] {
  const entries =
    depth > DEEPEST ? [] : (ifPresent(() => readdirSync(`${root}/${prefix}`, { withFileTypes: true })) ?? []);
  return entries.flatMap((entry) => {
    const file = prefix + entry.name;
    // Editors and macOS leave hidden files that end in .md.
    if (entry.name.startsWith('.')) return [];
    if (entry.isDirectory() || (entry.isSymbolicLink() && isDirectory(`${root}/${file}`)))
      return walk(root, `${file}/`, depth + 1);
    return [file];
  });
}
