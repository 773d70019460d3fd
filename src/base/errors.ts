export const EXIT = { passed: 0, failed: 1, refused: 2, noEnvFile: 3, outputClosed: 141 } as const;

/** A problem that the user can fix. Its message says how. */
export class UserError extends Error {
  constructor(
    message: string,
    readonly exitCode: number = EXIT.refused,
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  // A refused connection to a name with several addresses has no message of its own.
  if (error instanceof AggregateError && error.errors.length > 0) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** What to try after a system call has failed. */
export function adviceOn(error: unknown): string {
  const code = codeOf(error) ?? '';
  if (code === 'EMFILE') return 'Raise `ulimit -n`, or lower --jobs';
  return /^(ENOENT|EISDIR|ENOTDIR|EEXIST)$/.test(code)
    ? 'Check that path and its folder'
    : "Check the disk's free space and the folder's permissions";
}

/** A helper cannot do its work. The message says why, and becomes the helper's error or the failure of its check. */
export class HelperError extends Error {}

/** A helper was called in a wrong way. That fails the plan as `_usage`, whatever becomes of the helper's status. */
export class UsageError extends Error {}

/** A `RangeError` counts too, so that JSON nested deeply enough to overflow the stack fails its helper, not the run. */
export function isHelperError(error: unknown): error is Error {
  return error instanceof HelperError || error instanceof RangeError;
}
