// Ends a plan for `warden_halt`, for `warden_must` and for a step of the browser. The sender exits once it has its answer.
import type { Request } from '../../../machine/channel/request.ts';
import { processesOf } from '../../../machine/process/processes.ts';
import type { Shell } from '../../../machine/process/shell.ts';
import { traceOf } from '../../verdict/reports.ts';
import type { Handler } from '../core/context.ts';
import type { Answer } from '../core/replies.ts';

/**
 * Like an exit, these signals run the EXIT trap. A plan's trap for TERM would let it go on, and none traps VTALRM.
 * A shell prints no message about a subshell that PIPE has ended.
 */
const SIGNALS = { top: 'VTALRM', between: 'PIPE' };

export const halt: Handler = (request, { parts: { shell, plan }, tries }) => {
  tries.isHalted = true;
  if (!plan) return '';
  plan.examiner.clues.halted = true;
  return endCallers(request, shell, plan.examiner.hasEnded ? undefined : shell.pid);
};

/** A failed `warden_must` ends the try that it runs in, or else the plan. */
export const must: Handler = (request, context) => {
  const pid = context.tries.pidOf(request.inTry);
  return pid === undefined ? halt(request, context) : endCallers(request, context.parts.shell, pid);
};

/** A step that has failed ends what `warden_must` would, unless the plan handles it. It cannot handle a `final` one. */
export const stepFailed: Handler = (request, context) => {
  const { plan, emit } = context.parts;
  const { inTry } = request;
  const message = request.text('name');
  const isFinal = request.text('final') !== '';
  if (isFinal) {
    const lines = context.linesOf(request);
    if (plan && lines.length === 0) lines.push(plan.examiner.likelyLine('warden_browser_'));
    emit({ type: 'fault', fault: { name: '_error', message, lines } });
  }
  if (!plan) return undefined;
  const fails =
    isFinal || plan.examiner.shellError({ kind: 'helper', name: message, status: 1, inTry, ...traceOf(request) });
  return fails ? must(request, context) : undefined;
};

/**
 * Ends `top`, and each process between it and the sender, which would go on once the sender has left.
 * So the sender sends the signals, before its exit, and to the outermost first.
 */
function endCallers(request: Request, shell: Shell, top: number | undefined): Answer {
  const sender = request.number('pid');
  if (sender === top) return '';
  const parents = new Map(processesOf([shell]).map(({ pid, parent }) => [pid, parent]));
  const between: number[] = [];
  for (let pid = parents.get(sender); pid && pid !== top && parents.has(pid); pid = parents.get(pid))
    between.unshift(pid);
  const kill = (signal: string, pids: number[]): string =>
    pids.length > 0 ? `builtin kill -s ${signal} ${pids.join(' ')} 2>/dev/null || :\n` : '';
  return { code: kill(SIGNALS.top, top ? [top] : []) + kill(SIGNALS.between, between) };
}
