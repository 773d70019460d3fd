// Which code a run is of. The trail and the logs are no part of that code.
import { createHash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { type Checkout, findCheckout } from '../../base/checkout.ts';
import { entryAt } from '../../base/entries.ts';
import { displayPath, isInside } from '../../base/files.ts';
import { listSome } from '../../base/text.ts';
import type { RunRecord } from '../../records/events/run-record.ts';
import { git } from './git.ts';
import type { Home } from './locate.ts';

export type Revision = Pick<RunRecord, 'commit' | 'branch' | 'dirty' | 'code' | 'changed_during_run'>;

const LARGEST_HASHED = 10e6;
const STATUS = ['status', '--porcelain=v2', '--branch', '--no-renames', '--no-ahead-behind', '-z'];

/** The checkout at one moment. */
export interface CheckoutState extends Checkout {
  revision: Revision;
  readAt: number;
  /** The arguments that make git look at the project's code only. */
  pathspec: string[];
  /** What `git ls-files --stage` printed. */
  index: string;
  /** A digest of the commit and of how the tracked files differ from it. */
  tracked: string;
  /** The lines of `git status` for tracked files, by their paths. */
  statuses: Map<string, string>;
}

/** Returns undefined outside a checkout, or if git fails. */
export async function readCheckout(home: Home): Promise<CheckoutState | undefined> {
  const checkout = findCheckout(home.root);
  if (!checkout) return undefined;
  const { top } = checkout;
  const readAt = Date.now();
  const pathspec = ['--', '.', ...[home.runs, home.logs].map((folder) => `:(exclude,literal)${relative(top, folder)}`)];
  const [status, index] = await Promise.all([
    git(top, [...STATUS, ...pathspec]),
    git(top, ['ls-files', '--stage', '-z', ...pathspec]),
  ]);
  if (status === undefined || index === undefined) return undefined;

  const lines = status.split('\0').filter(Boolean);
  const header = (name: string): string | null => {
    const value = lines.find((line) => line.startsWith(`# branch.${name} `))?.split(' ')[2];
    return value && !value.startsWith('(') ? value : null;
  };
  // Untracked files are left out, since plans leave such files behind and would never run on the same code twice.
  const edits = editsIn(top, lines);
  const revision = {
    commit: header('oid'),
    branch: header('head'),
    dirty: lines.some((line) => !line.startsWith('#')),
    code: digestOf([index, ...edits]).slice(0, 16),
  };
  const tracked = trackedDigest(lines, edits);
  return { ...checkout, revision, readAt, pathspec, index, tracked, statuses: statusesIn(lines) };
}

/** Says how the tracked files have changed since `before`, if they have. The run's own `outputs` do not count. */
export async function describeChangeSince(
  before: CheckoutState,
  outputs: readonly string[],
): Promise<string | undefined> {
  const { top, gitDir, pathspec, readAt } = before;
  const status = await git(top, [...STATUS, '--untracked-files=no', ...pathspec]);
  const lines = status?.split('\0').filter(Boolean);
  const isSame = lines && trackedDigest(lines, editsIn(top, lines)) === before.tracked;
  // A stash or a switch of branch that was undone leaves the files as they were, though plans ran on others meanwhile.
  const hasGitWritten = (entryAt(join(gitDir, 'index'))?.ctimeMs ?? 0) >= readAt;
  if (isSame && !hasGitWritten) return undefined;

  // `git add` and `git commit` change what git reports without changing a file, so the files themselves are checked.
  const index = `${before.index}${(await git(top, ['ls-files', '--stage', '-z', ...pathspec])) ?? ''}`;
  const files = new Set(index.split('\0').flatMap((entry) => (entry ? entry.slice(entry.indexOf('\t') + 1) : [])));
  const statuses = statusesIn(lines ?? []);
  const hasChanged = (file: string): boolean => {
    const stats = entryAt(join(top, file));
    if (!stats) return !before.statuses.get(file)?.startsWith('1 .D');
    // A tracked folder is a submodule.
    return stats.isDirectory() ? statuses.get(file) !== before.statuses.get(file) : stats.ctimeMs >= readAt;
  };
  const changed = [...files]
    .filter(hasChanged)
    .map((file) => join(top, file))
    .filter((path) => !outputs.some((output) => isInside(output, path)))
    .map(displayPath);
  return changed.length > 0 ? `Tracked files changed during the run (${listSome(changed, 3)})` : undefined;
}

function statusesIn(lines: readonly string[]): Map<string, string> {
  return new Map(lines.filter((line) => /^[1u] /.test(line)).map((line) => [fileOf(line), line]));
}

function trackedDigest(statusLines: readonly string[], edits: readonly (string | Buffer)[]): string {
  return digestOf([...statusLines.filter((line) => /^([1u]|# branch\.oid) /.test(line)), ...edits]);
}

function digestOf(parts: readonly (string | Buffer)[]): string {
  const digest = createHash('sha256');
  for (const part of parts) digest.update(part);
  return digest.digest('hex');
}

/** The content of each tracked file that differs from git's index. */
function editsIn(top: string, statusLines: readonly string[]): (string | Buffer)[] {
  return statusLines
    .filter((line) => /^(1 .[^.]|u)/.test(line))
    .map(fileOf)
    .map((file) => {
      const path = join(top, file);
      const stats = statSync(path, { throwIfNoEntry: false });
      return stats?.isFile() && stats.size <= LARGEST_HASHED ? readFileSync(path) : `${file} ${stats?.mtimeMs}`;
    });
}

function fileOf(statusLine: string): string {
  return statusLine
    .split(' ')
    .slice(statusLine.startsWith('u') ? 10 : 8)
    .join(' ');
}
