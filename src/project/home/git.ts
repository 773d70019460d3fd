// Asks git about the project's files.
import { join } from 'node:path';
import { findCheckout } from '../../base/checkout.ts';
import type { Home } from './locate.ts';

/** Returns git's output, or undefined if git fails, as when it is missing or the checkout is another user's. */
export async function git(cwd: string, args: string[]): Promise<string | undefined> {
  const { execa } = await import('execa');
  const options = { cwd, maxBuffer: 1 << 29, stdin: 'ignore', reject: false } as const;
  const { failed, stdout } = await execa('git', ['--no-optional-locks', ...args], options);
  return failed ? undefined : stdout;
}

/**
 * Lists the files below a folder that git tracks, and with `withUntracked` also the others that it does not ignore.
 * Outside a checkout the list is empty.
 */
export async function projectFiles(folder: string, withUntracked: boolean): Promise<string[]> {
  const more = withUntracked ? ['--cached', '--others', '--exclude-standard'] : [];
  const listed = findCheckout(folder) && (await git(folder, ['ls-files', '-z', ...more]));
  return (listed || '').split('\0').flatMap((file) => (file ? join(folder, file) : []));
}

/** Whether git ignores a path. Outside a checkout every path counts as ignored. */
export async function isIgnored(home: Home, path: string): Promise<boolean> {
  const top = findCheckout(home.root)?.top;
  return !top || (await git(top, ['check-ignore', '--quiet', '--', path])) !== undefined;
}
