// Finds and runs the programs that warden itself needs for its sandboxes.
import { existsSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { UserError } from '../../base/errors.ts';
import type { Variables } from '../../base/settings.ts';

export function foldersOnPath({ PATH }: Variables): string[] {
  return (PATH ?? '').split(delimiter).filter(isAbsolute);
}

export function findProgram(name: string, folders: readonly string[]): string | undefined {
  return folders.map((folder) => join(folder, name)).find(existsSync);
}

/** Returns the program's stdout. If it fails, throws a `UserError` with its stderr. */
export async function runProgram(
  [program = '', ...args]: readonly string[],
  env: Variables = {},
  { detached, cwd = '/' }: { detached?: boolean; cwd?: string } = {},
): Promise<string> {
  const { execa } = await import('execa');
  const options = { env, detached, cwd, stdin: 'ignore', reject: false } as const;
  const { failed, stdout, stderr, shortMessage } = await execa(program, args, options);
  if (failed) throw new UserError(stderr || (shortMessage as string));
  return stdout;
}
