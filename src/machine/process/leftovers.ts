// Sorts what a plan leaves running. A check is waited for, a server is stopped, and a relay is drained.
import { basename } from 'node:path';
import { mentionsResults, runsFile } from '../../project/bash/call-graph.ts';
import { readScript } from '../../project/bash/codebase.ts';
import { isListening, type Process, processesOf, terminate, until, withDescendants } from './processes.ts';
import type { Shell } from './shell.ts';

/** How long a check or a relay may go on once nothing else is left to wait for. */
export const LAST_CALL_MS = 5000;

export type Leftover = Process<Shell>;

/** Ends every process of these shells, and returns those that had to be stopped. */
export async function settle(shells: readonly Shell[], isPatient: () => boolean): Promise<Leftover[]> {
  const all = (): Leftover[] => processesOf(shells);
  if (all().length === 0) return [];
  const waitFor = async (pick: (found: Leftover[]) => Leftover[]): Promise<void> => {
    if (await until(() => !isPatient() || pick(all()).length === 0, LAST_CALL_MS)) return;
    for (const { pid, words, shell } of pick(all())) shell.listener.emit?.({ type: 'unfinished', pid, words });
  };
  const exceptRelays = (): Leftover[] => {
    const found = all();
    const spared = new Set(withDescendants(relaysAmong(found), found));
    return found.filter((one) => !spared.has(one));
  };
  await waitFor(checksAmong);
  const stopped = exceptRelays().filter(({ isEnding }) => !isEnding);
  // A relay ends when the last process that writes to it has.
  await terminate(exceptRelays);
  await waitFor(relaysAmong);
  stopped.push(...all());
  await terminate(all);
  return stopped;
}

/** Waits a while for a shell's checks, and leaves its other processes alone. */
export async function waitForChecks(shell: Shell, isPatient: () => boolean): Promise<void> {
  await until(() => !isPatient() || checksAmong(processesOf([shell])).length === 0, LAST_CALL_MS);
}

function relaysAmong(all: readonly Leftover[]): Leftover[] {
  return all.filter(({ pid, shell }) => shell.listener.background?.get(pid)?.kind === 'relay');
}

/** The processes that may still record a result. A process that listens for connections is a server, never a check. */
function checksAmong(all: readonly Leftover[]): Leftover[] {
  return all.filter((found) => {
    const { pid, shell } = found;
    const job = shell.listener.background?.get(pid);
    if (job?.kind === 'relay') return false;
    const members = all.filter((one) => one.shell === shell && one.pid >= (job?.firstPid ?? pid) && one.pid <= pid);
    const mayReport = (one: Leftover): boolean =>
      one.words.includes(`${shell.channel}.sh`) ? job !== undefined : isStartingProgram(one) || runsReportingCode(one);
    return members.some(mayReport) && !isListening(withDescendants(members, all));
  });
}

/** A process has no words in the middle of an `exec`, so only the next look can tell what it runs. */
function isStartingProgram({ words, isEnding }: Leftover): boolean {
  return words.length === 0 && !isEnding;
}

function runsReportingCode({ pid, shell, words: [program = '', ...args] }: Leftover): boolean {
  const file = runsFile(basename(program), args);
  if (file?.endsWith('/warden.cjs')) return true;
  const script = file && readScript(shell.machine.pathOf(file.startsWith('/') ? file : `/proc/${pid}/cwd/${file}`));
  return mentionsResults(`${args.join(' ')} ${script ?? ''}`);
}
