import type { Evidence } from '../events/evidence.ts';
import type { Request } from '../events/request.ts';
import type { Result } from '../events/types.ts';
import type { Answer, Caller } from './caller.ts';
import { Unanswerable } from './unanswerable.ts';

/** Nothing for a check that holds, or else what differs. */
export type Finding = Partial<Pick<Result, 'detail' | 'expected' | 'actual'>> | undefined;

/** Records a check that the runner makes. One that cannot be made fails, whatever was expected. */
export async function check(
  request: Request,
  caller: Caller,
  find: () => Finding | Promise<Finding>,
  evidence: () => Evidence[],
): Promise<Answer> {
  const name = request.text('name');
  let finding: Finding;
  try {
    finding = await find();
  } catch (error) {
    if (!(error instanceof Unanswerable)) throw error;
    finding = { detail: error.message, expected: request.optional('expected') };
  }
  return caller.record(
    request,
    finding
      ? { status: 'fail', name, detail: '', ...finding, evidence: evidence() }
      : { status: 'pass', name, detail: '' },
  );
}

export function differing(expected: string, actual: string, detail: string = ''): Finding {
  return expected === actual ? undefined : { detail, expected, actual };
}
