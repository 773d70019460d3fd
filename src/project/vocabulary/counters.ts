// A plan from before warden counts its results with functions of its own, such as `pass` and `fail`.

export type CountedAs = 'pass' | 'fail' | 'skip';

/** Matches a counter's name. It leaves out names such as `expect_fail` and `check_pass`, which run something. */
const COUNTER = /^(?:_|(?:log|record|mark|report|print)_)?(pass|fail|skip)$/i;

export function outcomeOf(name: string): CountedAs | undefined {
  return COUNTER.exec(name)?.[1]?.toLowerCase() as CountedAs | undefined;
}
