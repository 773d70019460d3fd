// This is the runner's half of `warden_check`, `warden_eventually` and `warden_xfail`, which run a command.

import { rmSync } from 'node:fs';
import { tailOf } from '../../../base/files.ts';
import type { Request } from '../../../machine/channel/request.ts';
import { isOwnFailure } from '../../../records/events/failures.ts';
import { noCounts } from '../../../records/events/status.ts';
import type { Result } from '../../../records/events/types.ts';
import { isPrintedFailure } from '../../verdict/printed.ts';
import type { Handler, HelperContext } from '../core/context.ts';
import type { Answer } from '../core/replies.ts';
import { type Held, isFailure, isResult } from '../core/tries.ts';

const OUTPUT_LINES = 15;
const CANNOT_RUN = [126, 127];

export const ran: Handler = (request, context) => {
  const { name, command, output } = request.texts('name', 'command', 'output');
  const status = request.number('status');
  const detail = status === 0 ? '' : `\`${command}\` failed with status ${status}${endOf(output, context)}`;
  context.parts.emit({ type: 'command-output', path: output });
  context.record(request, { status: status === 0 ? 'pass' : 'fail', name, detail });
  return status === 0 ? '' : undefined;
};

export const beginTry: Handler = (request, { tries }) =>
  tries.begin({
    ...request.texts('poll', 'id'),
    pid: request.number('pid'),
    seconds: request.optional('seconds') === undefined ? undefined : request.number('seconds'),
    outer: request.inTry,
  });

/** Ends a try of `warden_eventually`. An answer of "no" asks the shell for another try. */
export const endTry: Handler = async (request, context) => {
  const { poll, id, command, output } = request.texts('poll', 'id', 'command', 'output');
  const ending = { poll, id, status: request.number('status'), seconds: request.number('seconds') };
  const last = await context.tries.end(ending, tailOf(output).some(isPrintedFailure));
  if (!last) return void rmSync(output, { force: true });
  const detail = last.failure && `\`${command}\` ${last.failure}${endOf(output, context)}`;
  context.parts.emit({ type: 'command-output', path: output });
  return release(request, context, last.held, detail ? { status: 'fail', name: '_eventually', detail } : undefined);
};

/**
 * Judges `warden_xfail`. Its command ran as one try, so the command's assertions are not recorded. Failures that warden
 * itself has found are kept, since they are not the known one.
 */
export const knownFailure: Handler = (request, context) => {
  const { poll, id, name, reason, command } = request.texts('poll', 'id', 'name', 'reason', 'command');
  const status = request.number('status');
  const held = context.tries.take(poll, id);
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
  return release(request, context, kept, result);
};

/** Records what a try has held back, and then the helper's own result. It answers with their counts. */
function release(request: Request, context: HelperContext, held: readonly Held[], own: Result | undefined): Answer {
  for (const one of held) context.add(one, request.inTry);
  if (own) context.record(request, own);
  const counts = noCounts();
  for (const { status } of [...held.filter(isResult), ...(own ? [own] : [])]) counts[status]++;
  return `${counts.pass} ${counts.fail} ${counts.skip}`;
}

function endOf(output: string, { mask }: HelperContext): string {
  const end = mask(tailOf(output).join('\n')).split('\n').slice(-OUTPUT_LINES).join('\n');
  return end && `. The end of its output:\n${end.slice(-2000)}`;
}
