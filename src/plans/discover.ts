import { readdirSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { ifPresent, isDirectory } from '../base/files.ts';
import { compareText } from '../base/text.ts';

export interface PlanFile {
  /** The file's name less `.md`. */
  name: string;
  /** Its name in the trail: `name`, or `phase/name` where another plan has the same. */
  id: string;
  /** Its folder under `plans/`; empty for `plans/` itself. */
  phase: string;
  path: string;
}

const MARKDOWN = /\.md$/i;
/** Ends a loop of symbolic links. */
const DEEPEST = 16;

export function isMarkdown(path: string): boolean {
  return MARKDOWN.test(path);
}

/** Every plan under a folder, in path order. */
export function discoverPlans(folder: string): PlanFile[] {
  const files = walk(folder, '', 0).sort(compareText);
  const uses = new Map<string, number>();
  for (const file of files) uses.set(nameOf(file), (uses.get(nameOf(file)) ?? 0) + 1);
  return files.map((file) => {
    const name = nameOf(file);
    const phase = file.includes('/') ? dirname(file) : '';
    return { name, id: uses.get(name) === 1 ? name : file.replace(MARKDOWN, ''), phase, path: `${folder}/${file}` };
  });
}

/** A plan given by a path outside the home's `plans/`. */
export function outsidePlan(path: string, others: readonly PlanFile[]): PlanFile {
  const name = nameOf(path);
  const isTaken = (id: string): boolean => others.some((other) => other.id === id || other.name === id);
  const id = [name, `${basename(dirname(path))}/${name}`].find((candidate) => !isTaken(candidate)) ?? path;
  return { name, id, phase: dirname(path), path };
}

function nameOf(path: string): string {
  return basename(path).replace(MARKDOWN, '');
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
    return isMarkdown(file) ? [file] : [];
  });
}
