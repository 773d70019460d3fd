import type { Evidence } from '../events/evidence.ts';
import type { Request } from '../events/request.ts';
import type { Result } from '../events/types.ts';
import type { Caller } from './caller.ts';
import type { Answer } from './replies.ts';
import { isUnanswerable } from './unanswerable.ts';

/** Nothing for a check that holds, or else what differs. */
export type Finding = Partial<Pick<Result, 'detail' | 'expected' | 'actual'>> | undefined;

/** A check calls this with what it reads, so its evidence cannot be another's. That is made only for a failure. */
export type Show = (evidence: () => Evidence) => void;

/** Records a check that the runner makes. One that cannot be made fails, whatever was expected. */
export async function check(
  request: Request,
  caller: Caller,
  find: (show: Show) => Finding | Promise<Finding>,
): Promise<Answer> {
  const name = request.text('name');
  const shown: (() => Evidence)[] = [];
  let finding: Finding;
  try {
    finding = await find((evidence) => shown.push(evidence));
  } catch (error) {
    if (!isUnanswerable(error)) throw error;
    finding = { detail: error.message, expected: request.optional('expected') };
  }
  return caller.record(
    request,
    finding
      ? { status: 'fail', name, detail: '', ...finding, evidence: shown.map((make) => make()) }
      : { status: 'pass', name, detail: '' },
  );
}

export function differing(expected: string, actual: string, detail: string = ''): Finding {
  return expected === actual ? undefined : { detail, expected, actual };
}
