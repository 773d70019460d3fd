// The config's checks, which run before any plan.
import { oneLine, shorten } from '../../base/text.ts';
import type { Ending } from '../../machine/process/shell.ts';
import type { RunningCommand } from '../../machine/services/commands.ts';
import type { Config } from '../../project/home/config.ts';

export interface Check {
  kind: 'preflight' | 'runtime check';
  command: string;
}

export function checksOf({ preflight, runtimeChecks }: Config): Check[] {
  return [
    ...preflight.map((command): Check => ({ kind: 'preflight', command })),
    ...runtimeChecks.map((command): Check => ({ kind: 'runtime check', command })),
  ];
}

/** Describes how a check failed, or returns undefined if it passed. */
export function failureOf(
  { kind, command }: Check,
  running: RunningCommand,
  { status, cause }: Ending,
): string | undefined {
  if (status === 0 && !cause && !running.hasRecordedFailure()) return undefined;
  const said = shorten(oneLine(running.tail().split('\n').slice(-3).join('\n')), 400);
  return `${kind} \`${command}\` ${cause === 'timeout' ? 'timed out' : `failed (status ${status})`}${said && `: ${said}`}`;
}
