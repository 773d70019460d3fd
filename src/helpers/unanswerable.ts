/** A helper cannot do its work. The message says why, and is that helper's error or its check's failure. */
export class Unanswerable extends Error {}

/** A helper was called in a wrong way. That fails the plan as `_usage`, whatever becomes of the helper's status. */
export class Misuse extends Error {}

/** JSON that is nested beyond the stack fails its helper, and not the run. */
export function isUnanswerable(error: unknown): error is Error {
  return error instanceof Unanswerable || error instanceof RangeError;
}
