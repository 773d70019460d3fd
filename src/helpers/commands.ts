// The checks that run a command: `warden_check`, `warden_eventually` and `warden_xfail`.

import { rmSync } from 'node:fs';
import { tailOf } from '../base/files.ts';
import { isPrintedFailure } from '../bash/verdict/printed.ts';
import { isOwnFailure } from '../events/failures.ts';
import type { Request } from '../events/request.ts';
import { noCounts } from '../events/status.ts';
import type { Result } from '../events/types.ts';
import type { Caller, Handler } from './caller.ts';
import type { Answer } from './replies.ts';
import { type Held, isFailure, isResult } from './tries.ts';

const OUTPUT_LINES = 15;
const CANNOT_RUN = [126, 127];

export const ran: Handler = (request, caller) => {
  const { name, command, output } = request.texts('name', 'command', 'output');
  const status = request.number('status');
  const detail = status === 0 ? '' : `\`${command}\` failed with status ${status}${endOf(output, caller)}`;
  caller.parts.outlet.replay(output);
  return caller.record(request, { status: status === 0 ? 'pass' : 'fail', name, detail });
};

export const beginTry: Handler = (request, { tries }) =>
  tries.begin({
    ...request.texts('poll', 'id'),
    pid: request.number('pid'),
    seconds: request.optional('seconds') === undefined ? undefined : request.number('seconds'),
    outer: request.inTry,
  });

/** A "no" asks for another try. */
export const endTry: Handler = async (request, caller) => {
  const { poll, id, command, output } = request.texts('poll', 'id', 'command', 'output');
  const ending = { poll, id, status: request.number('status'), seconds: request.number('seconds') };
  const last = await caller.tries.end(ending, tailOf(output).some(isPrintedFailure));
  if (!last) return void rmSync(output, { force: true });
  const detail = last.failure && `\`${command}\` ${last.failure}${endOf(output, caller)}`;
  caller.parts.outlet.replay(output);
  return release(request, caller, last.held, detail ? { status: 'fail', name: '_eventually', detail } : undefined);
};

/** The command ran as one try, so its assertions are not recorded. A failure of warden's own finding is no known one. */
export const knownFailure: Handler = (request, caller) => {
  const { poll, id, name, reason, command } = request.texts('poll', 'id', 'name', 'reason', 'command');
  const [status, held] = [request.number('status'), caller.tries.take(poll, id)];
  const result: Result = CANNOT_RUN.includes(status)
    ? { status: 'fail', name, detail: `the command of this known failure could not be run: ${command}` }
    : status !== 0 || held.some(isFailure)
      ? { status: 'skip', name, detail: `known failure: ${reason}`, isKnown: true }
      : {
          status: 'fail',
          name,
          detail: `this known failure passes now, so remove its warden_xfail (${reason})`,
          evidence: [],
        };
  const kept = held.filter((one) => !isResult(one) || isOwnFailure(one.name));
  return release(request, caller, kept, result);
};

/** Records what a try has held back, and then the helper's own result. It answers with their counts. */
function release(request: Request, caller: Caller, held: readonly Held[], own: Result | undefined): Answer {
  for (const one of held) caller.add(one, request.inTry);
  if (own) caller.record(request, own);
  const counts = noCounts();
  for (const { status } of [...held.filter(isResult), ...(own ? [own] : [])]) counts[status]++;
  return `${counts.pass} ${counts.fail} ${counts.skip}`;
}

function endOf(output: string, { mask }: Caller): string {
  const end = mask(tailOf(output).join('\n')).split('\n').slice(-OUTPUT_LINES).join('\n');
  return end && `. The end of its output:\n${end.slice(-2000)}`;
}
