/** The failures that warden itself records. Their names start with an underscore, which sets them apart from a plan's. */
export const OWN_FAILURES = {
  _exit: "The plan's status was not 0, or the plan ended early",
  _syntax: 'The plan has a syntax error, or bash left out some of its code, as after a failed redirection',
  _error: 'An error was not handled',
  _unknown_helper: 'The plan called a helper that does not exist, or whose file it had not sourced',
  _usage: 'A helper was used wrongly',
  _no_assertions: 'The plan recorded no assertion',
  _eventually: '`warden_eventually` ran out of time',
  _page: 'A page in the browser had an uncaught error',
  _fake: 'A fake had no answer for a call, or got more than it keeps',
  _report: "Another runner's report was bad",
  _service: 'A service did not come up, died, or logged a line that `FAIL_ON` matches',
  _tier: 'The plan connected to Postgres or Redis, and its sandbox has no such store',
  _unfinished: 'A background check did not end',
  _halt: 'The plan called `warden_halt`',
  _timeout: 'The plan reached its time limit',
  _interrupted: 'The run was interrupted',
  _damaged: 'A result or an answer was lost on its way, as when the temporary folder is full',
} as const;

export type OwnFailure = keyof typeof OWN_FAILURES;

export function isOwnFailure(name: string): name is OwnFailure {
  return Object.hasOwn(OWN_FAILURES, name);
}
