import { dirname, join } from 'node:path';
import { adviceOn, codeOf, EXIT, messageOf, UserError } from './errors.ts';

/** The package's folder; the bundle runs from its dist/. */
export const PACKAGE_ROOT: string = dirname(import.meta.dirname);
export const EXECUTABLE: string = join(PACKAGE_ROOT, 'dist', 'warden.cjs');
export const SHELL_DIR: string = join(PACKAGE_ROOT, 'dist', 'shell');

/** The exit status with which runner/shell/require-bash.sh refuses an old bash, after printing its version. */
export const OLD_BASH_STATUS = 44;

export function bashTooOld(version: string): UserError {
  return new UserError(
    `warden needs bash 4.4 or later, and the first bash on PATH is ${version.trim()}. On macOS: brew install bash`,
  );
}

export function bashNotStarted(error: unknown): UserError {
  if (codeOf(error) === 'ENOENT') return new UserError('warden needs bash 4.4 or later, and found none on PATH');
  return new UserError(
    `cannot start bash: ${messageOf(error)}${codeOf(error) === 'EMFILE' ? `. ${adviceOn(error)}` : ''}`,
    EXIT.failed,
  );
}
