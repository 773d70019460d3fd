// Runs a command from the config: a preflight check, or one that starts, asks or sets up a service.

import { appendFileSync } from 'node:fs';
import { basename } from 'node:path';
import { writing } from '../../base/files.ts';
import { MaskedStream } from '../../base/secrets/stream.ts';
import { switchSetting } from '../../base/settings.ts';
import { type Bytes, fromBytes, printable, shellQuote, shorten, toBytes } from '../../base/text.ts';
import { asExports } from '../../project/home/dotenv.ts';
import { formatVariables } from '../../project/home/env-file.ts';
import { withRunAddresses } from '../../project/home/project-dotenv.ts';
import type { Request } from '../channel/request.ts';
import { GRACE_MS, portsOf, processesOf, terminate, until } from '../process/processes.ts';
import type { Shell } from '../process/shell.ts';
import type { Supervisor } from '../process/supervisor.ts';
import type { JobEnvironment } from './job-environment.ts';
import type { Running, RunOptions } from './service.ts';

const KEPT_OUTPUT = 16 * 1024;
const TAIL_LINES = 20;

/** Serves the helpers that one command calls. */
export interface CommandHelpers {
  serve(request: Request): void;
  /** Whether one of the command's assertions has failed. */
  hasFailure(): boolean;
  close(): void;
}

export interface CommandOptions extends RunOptions {
  /** `print` adds a line to the command's output. */
  helpersFor(shell: Shell, environment: JobEnvironment, print: (text: string) => void): CommandHelpers;
}

export interface RunningCommand extends Running {
  shell: Shell;
  /** Whether the command recorded a failure, as with `warden_fail`. */
  hasRecordedFailure(): boolean;
}

export function runCommand(
  command: string,
  supervisor: Supervisor,
  environment: JobEnvironment,
  { extra = {}, log, timeoutMs = 0, staysOpen, onLines, helpersFor }: CommandOptions,
): RunningCommand {
  const { prelude, declarations, machine } = environment;
  const lines = [
    declarations,
    'source "$WARDEN_ENV_FILE"',
    dotenvExports(environment),
    formatVariables(extra),
    `eval ${shellQuote(command)}${staysOpen ? ` <>${shellQuote(supervisor.silence)}` : ''}`,
  ];
  const stream = new MaskedStream(environment.masker);
  let end: Bytes = '';
  let unfinished: Bytes = '';
  let helpers: CommandHelpers | undefined;
  const keep = (masked: Bytes): void => {
    const script = `/${basename(shell.channel)}.sh: `;
    const bytes = masked.includes(script)
      ? masked.replace(new RegExp(`\\S*${script}(eval: )?line \\d+`, 'g'), 'bash')
      : masked;
    end = (end + bytes).slice(-KEPT_OUTPUT);
    if (log) writing(log, () => appendFileSync(log, bytes, 'latin1'));
    if (bytes) onLines?.(bytes);
  };
  const listener = {
    output: (bytes: Bytes) => keep(stream.push(bytes)),
    request: (request: Request) => {
      helpers ??= helpersFor(shell, environment, (text) => keep(toBytes(`${text}\n`)));
      helpers.serve(request);
    },
    caughtUp: (isLast: boolean) => {
      if (isLast) keep(stream.end());
    },
  };
  const shell = supervisor.launch({ setUp: prelude, body: `\n${lines.join('\n')}\n` }, listener, timeoutMs, machine);
  return {
    shell,
    exited: shell.ended.then(({ status, cause }) => (cause ? undefined : status)),
    hasRecordedFailure: () => helpers?.hasFailure() ?? false,
    catchUp: () => {
      supervisor.catchUp(shell);
      const before = unfinished;
      unfinished = onLines ? stream.peek() : '';
      if (unfinished && unfinished !== before) onLines?.(unfinished);
    },
    isAlive: () => processesOf([shell]).length > 0,
    settle: () => until(() => !processesOf([shell]).some(({ isEnding }) => isEnding), GRACE_MS),
    ports: () => portsOf(processesOf([shell])),
    tail: () =>
      environment.masker
        .mask(fromBytes(end))
        .trim()
        .split('\n')
        .slice(-TAIL_LINES)
        .map((line) => printable(shorten(line, 400)))
        .join('\n'),
    stop: async () => {
      supervisor.interrupt(shell, 'SIGTERM');
      await shell.ended.catch(() => {});
      await terminate(() => processesOf([shell]));
      supervisor.release([shell]);
      helpers?.close();
    },
  };
}

/** Bash that exports the project's dotenv values. Like a dotenv library, it leaves alone what is already set. */
function dotenvExports({ variables, dotenv, readdress }: JobEnvironment): string {
  if (!switchSetting(variables, 'WARDEN_LOAD_ENV')) return '';
  return asExports(
    withRunAddresses(dotenv, variables).filter(({ name }) => variables[name] === undefined),
    variables,
    readdress,
  );
}
