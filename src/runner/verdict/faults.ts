// The verdict on how a plan's bash ended.

import { constants } from 'node:os';
import type { SyntaxNode } from 'unbash';
import { shorten } from '../../base/text.ts';
import type { Ending } from '../../machine/process/shell.ts';
import type { Analysis } from '../../project/bash/analyze.ts';
import { childrenOf } from '../../project/bash/tree.ts';
import type { Fault } from '../../records/events/attempt-event.ts';
import type { OwnFailure } from '../../records/events/failures.ts';
import type { Counts } from '../../records/events/status.ts';
import type { Departure } from './reports.ts';

export interface Complaint {
  line: number;
  message: string;
}

/** What is known of a plan when its bash has ended. */
export interface Clues {
  /** The first way out that the plan took. Any later one comes from its EXIT trap. */
  way?: Departure;
  halted?: boolean;
  /** The statuses of the errors that have already failed the plan. */
  errorStatuses: ReadonlySet<number>;
  lastComplaint?: Complaint;
  /** The line of the plan's last result, or else its first line. */
  lastLine: number;
  /** The plan's last result before it left was a skip, which makes an early end deliberate. */
  hasSkippedLast: boolean;
}

export interface Circumstances {
  ending: Ending;
  counts: Counts;
  analysis: Analysis;
  timeoutMs: number;
  /** Where an assertion is that an early end has passed over, such as `line 12`. */
  passedOver(): string | undefined;
}

export function faultOfEnding(clues: Clues, circumstances: Circumstances): Fault | undefined {
  const { ending, counts, analysis, timeoutMs } = circumstances;
  const { way, lastComplaint } = clues;
  if (ending.cause === 'timeout')
    return somewhere(clues, '_timeout', `timed out after ${timeoutMs / 1000} s (--timeout, WARDEN_TIMEOUT)`);
  if (ending.cause === 'interrupt') return somewhere(clues, '_interrupted', 'interrupted');
  if (clues.halted) return undefined;
  if (ending.status === undefined) return somewhere(clues, '_exit', 'the shell that started it was killed');
  const signal = way && way.kind !== 'exec' ? undefined : signalOf(ending.status);
  if (signal) return killed(signal, clues, analysis);

  // An EXIT trap that ends in `exit 0` does not take back an `exit 7`.
  const status = ending.status || (way?.kind === 'exit' || way?.kind === 'errexit' ? way.status % 256 : 0);
  if (!status) return faultOfSuccess(clues, circumstances);
  if (counts.fail > 0 && way?.kind === 'exit' && isFinalExit(way, analysis)) return undefined;
  // Plans end with 1 to say what their failed assertions have said already.
  const isEcho = status === 1 && counts.fail > 0;
  if (status > 1 && clues.errorStatuses.has(status)) return undefined;
  if (isEcho && way && way.kind !== 'errexit' && !(way.kind === 'trap' && lastComplaint)) return undefined;

  const exited = `exited with status ${status}`;
  if (!way || way.kind === 'trap') return complained(clues, exited);
  if (way.kind !== 'exec' && way.status === 0) return somewhere(clues, '_exit', `its EXIT trap ${exited}`);
  if (way.kind === 'end') return lastCommandFault(exited, analysis);
  const message = way.kind === 'errexit' ? `${exited}: this command failed under set -e` : exited;
  return { name: '_exit', message, lines: way.lines };
}

/** Whether the plan left by a last command such as `exit "$FAIL"`, which counts what has failed. */
function isFinalExit({ lines }: Departure, analysis: Analysis): boolean {
  const last = analysis.calls.at(-1);
  const isLast = last !== undefined && last.site.node === analysis.tree.commands.at(-1)?.command;
  return (
    isLast && last.program === 'exit' && last.args[0]?.includes('$') === true && lines.at(-1) === analysis.lineOf(last)
  );
}

function faultOfSuccess(clues: Clues, { counts, passedOver }: Circumstances): Fault | undefined {
  const { way, hasSkippedLast } = clues;
  if (way?.kind === 'trap' && !hasSkippedLast)
    return complained(clues, 'ended early, and its trap hid that with exit 0');
  const missed = way?.kind === 'end' || hasSkippedLast || counts.fail > 0 ? undefined : passedOver();
  if (missed) {
    const message = `ended early with status 0, so the assertion at ${missed} never ran. If that is meant, make warden_skip its last result, or put the rest in an else`;
    return { name: '_exit', message, lines: way?.lines.length ? way.lines : [clues.lastLine] };
  }
  if (counts.pass + counts.fail + counts.skip > 0) return undefined;
  const message = 'the plan has bash but recorded no assertion; call warden_pass, warden_fail or warden_skip';
  return { name: '_no_assertions', message, lines: [clues.lastLine] };
}

function somewhere({ lastLine }: Clues, name: OwnFailure, message: string): Fault {
  return { name, message: `${message}, at or after this line`, lines: [lastLine] };
}

function complained(clues: Clues, what: string): Fault {
  const complaint = clues.lastComplaint;
  return complaint
    ? { name: '_exit', message: `${what}: ${complaint.message}`, lines: [complaint.line] }
    : somewhere(clues, '_exit', what);
}

function signalOf(status: number): string | undefined {
  return Object.entries(constants.signals).find(([, number]) => number === status - 128)?.[0];
}

function killed(signal: string, clues: Clues, analysis: Analysis): Fault {
  const killer = analysis.calls.find(
    (call) =>
      call.program === 'kill' && /^(\$\$|0)$/.test(call.args.at(-1) ?? '') && analysis.lineOf(call) >= clues.lastLine,
  );
  const message = `killed by ${signal}`;
  return killer ? { name: '_exit', message, lines: [analysis.lineOf(killer)] } : somewhere(clues, '_exit', message);
}

function lastCommandFault(exited: string, analysis: Analysis): Fault {
  const last = analysis.tree.commands.at(-1) ?? analysis.tree;
  const test = finalTest(last);
  const { pos, end } = test ?? last;
  const text = shorten(analysis.code.slice(pos, end).split('\n', 1)[0] ?? '', 120);
  const advice = test
    ? ". When the test before && is false, its status becomes the whole plan's: write it as `if …; then …; fi`, or add `|| true`"
    : '';
  return {
    name: '_exit',
    message: `${exited}, the status of its last command, \`${text}\`${advice}`,
    lines: [analysis.lineAt(pos)],
  };
}

/** The `a && b` that a command ends in. A loop or an `if` has the status of the last command inside it. */
function finalTest(node: SyntaxNode): SyntaxNode | undefined {
  if (node.type === 'AndOr') return node.operators.at(-1) === '&&' ? node : undefined;
  const inner = node.type === 'Redirected' ? node.command : node.type !== 'Command' && childrenOf(node).at(-1);
  return inner ? finalTest(inner) : undefined;
}
