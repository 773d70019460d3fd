// The first program in a box. It does there what the runner cannot do from outside, and box.ts has the other end.

import { once } from 'node:events';
import { renameSync } from 'node:fs';
import type { ListenOptions, Server, Socket } from 'node:net';
import { codeOf, messageOf } from '../../base/errors.ts';
import {
  type LauncherInput,
  type LauncherStart,
  type Lookup,
  openListener,
  openSocket,
  type Target,
  THIS_MACHINE,
} from '../../base/machine.ts';
import { startOnTerminal } from '../../base/programs.ts';

import { serveNames } from './name-server.ts';

export type Order =
  | { do: 'listen'; at: ListenOptions }
  | { do: 'connect'; target: Target }
  | { do: 'signal'; target: number; name: NodeJS.Signals }
  | ({ do: 'launch' } & LauncherStart)
  | { do: 'write'; text: string }
  | { do: 'end' }
  | ({ do: 'shell'; args: string[] } & Omit<LauncherStart, 'folder'>);

/** The agent's answer to the order with this `id`. A resulting socket is sent along as the message's handle. */
export interface Report {
  id: number;
  output?: string;
  status?: number | null;
  /** A program has asked for this host at this time. Such a report answers no order. */
  lookup?: Lookup;
  error?: { message: string; code?: string };
}

const launchers = new Map<number, LauncherInput>();

function report(message: Report, handle?: Server | Socket): void {
  process.send?.(message, handle, undefined, () => (handle && 'close' in handle ? handle.close() : undefined));
}

function failure(error: unknown): Report['error'] {
  return { message: messageOf(error), code: codeOf(error) };
}

/** Closing a listener removes its socket file, so the file is made under another name and then renamed. */
async function listenAt(at: ListenOptions): Promise<Server> {
  if (!at.path) return openListener(at);
  const server = await openListener({ path: `${at.path}~` });
  renameSync(`${at.path}~`, at.path);
  return server;
}

async function obey(id: number, order: Order): Promise<void> {
  switch (order.do) {
    case 'listen':
      return report({ id }, await listenAt(order.at));
    case 'connect':
      return report(
        { id },
        (await openSocket(order.target, true)).on('error', () => {}),
      );
    case 'signal':
      return THIS_MACHINE.signal(order.target, order.name);
    case 'launch':
      launchers.set(
        id,
        THIS_MACHINE.startLauncher(order, {
          output: (output) => report({ id, output }),
          closed: (status, error) => report({ id, status, error: error ? failure(error) : undefined }),
        }),
      );
      return;
    case 'write':
      return launchers.get(id)?.write(order.text);
    case 'end':
      return launchers.get(id)?.end();
    case 'shell': {
      const [status] = await once(startOnTerminal(order.args, order), 'exit');
      return report({ id, status });
    }
  }
}

// A plan's `pkill node` is meant for its own programs.
process.title = 'sandbox';
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGUSR1']) process.on(signal, () => {});
// The box, and every process in it, ends when the agent exits.
process.on('disconnect', () => process.exit());
process.on('message', ({ id, ...order }: Order & { id: number }) =>
  obey(id, order).catch((error: unknown) => report({ id, error: failure(error) })),
);
serveNames((host) => report({ id: -1, lookup: { host, at: Date.now() } }));
report({ id: 0 });
