import { createHash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { findCheckout } from '../base/checkout.ts';
import type { RunRecord } from '../events/run-record.ts';
import type { Home } from '../home/locate.ts';

export type Revision = Pick<RunRecord, 'commit' | 'branch' | 'dirty' | 'code'>;

const UNKNOWN: Revision = { commit: null, branch: null, dirty: null, code: null };
const LARGEST_HASHED = 10e6;

/** What code a run is of. The trail and the logs are no part of that. */
export async function readRevision(home: Home): Promise<Revision> {
  const top = findCheckout(home.root)?.top;
  if (!top) return UNKNOWN;
  const paths = ['--', '.', ...[home.runs, home.logs].map((folder) => `:(exclude,literal)${relative(top, folder)}`)];
  const [status, index] = await Promise.all([
    git(top, ['status', '--porcelain=v2', '--branch', '--no-renames', '--no-ahead-behind', '-z', ...paths]),
    git(top, ['ls-files', '--stage', '-z', ...paths]),
  ]);
  if (status === undefined || index === undefined) return UNKNOWN;
  const lines = status.split('\0').filter(Boolean);
  const header = (name: string): string | null => {
    const value = lines.find((line) => line.startsWith(`# branch.${name} `))?.split(' ')[2];
    return value && !value.startsWith('(') ? value : null;
  };
  const code = createHash('sha256').update(index);
  // Untracked files are left out, since plans leave such files behind and would never run on the same code twice.
  for (const line of lines) if (/^(1 .[^.]|u)/.test(line)) code.update(contentOf(top, line));
  return {
    commit: header('oid'),
    branch: header('head'),
    dirty: lines.some((line) => !line.startsWith('#')),
    code: code.digest('hex').slice(0, 16),
  };
}

/** The files below a folder that git tracks, and perhaps the others that it does not ignore. None outside a checkout. */
export async function projectFiles(folder: string, withUntracked: boolean): Promise<string[]> {
  const more = withUntracked ? ['--cached', '--others', '--exclude-standard'] : [];
  const listed = findCheckout(folder) && (await git(folder, ['ls-files', '-z', ...more]));
  return (listed || '').split('\0').flatMap((file) => (file ? join(folder, file) : []));
}

/** Whether git passes over a path. Outside a checkout it passes over all. */
export async function isIgnored(home: Home, path: string): Promise<boolean> {
  const top = findCheckout(home.root)?.top;
  return !top || (await git(top, ['check-ignore', '--quiet', '--', path])) !== undefined;
}

function contentOf(top: string, statusLine: string): string | Buffer {
  const file = statusLine
    .split(' ')
    .slice(statusLine.startsWith('u') ? 10 : 8)
    .join(' ');
  const stats = statSync(join(top, file), { throwIfNoEntry: false });
  return stats?.isFile() && stats.size <= LARGEST_HASHED ? readFileSync(join(top, file)) : `${file} ${stats?.mtimeMs}`;
}

/** Undefined if it fails, as it does without git or in a checkout of another user's. */
async function git(cwd: string, args: string[]): Promise<string | undefined> {
  const { execa } = await import('execa');
  const options = { cwd, maxBuffer: 1 << 29, stdin: 'ignore', reject: false } as const;
  const { failed, stdout } = await execa('git', ['--no-optional-locks', ...args], options);
  return failed ? undefined : stdout;
}
