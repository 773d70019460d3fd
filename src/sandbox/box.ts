import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import type { Server, Socket } from 'node:net';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { text as textOf } from 'node:stream/consumers';
import type { Enclosure, LauncherInput, LauncherListener, LauncherStart, Target } from '../base/enclosure.ts';
import { PACKAGE_ROOT } from '../base/installation.ts';
import { type ShellProcess, startBox } from '../base/programs.ts';
import type { Variables } from '../base/settings.ts';
import { cell, shellQuote } from '../base/text.ts';
import type { Order, Report } from './agent.ts';

const REFUSALS = /^(AttemptFails|OutNoRoutes|NoPorts)$/;

export interface BoxPlan {
  /** Arguments of bwrap that lay out its files. */
  mounts: string[];
  /** Something in it listens on a port under 1024. */
  hasLowPort: boolean;
  /** Addresses other than loopback's that it answers to. */
  addresses: string[];
  /** It gets warden's own terminal. */
  isInteractive: boolean;
  path: string | undefined;
}

/** A place with its own loopback, /tmp and process table, made with bubblewrap. */
export class Box implements Enclosure {
  readonly isSealed = true;
  private readonly process: ShellProcess;
  private readonly ended: Promise<unknown>;
  private readonly waiting = new Map<number, (report: Report, handle?: unknown) => void>();
  private orders = 0;
  private root = '';

  constructor(plan: BoxPlan) {
    const terminal = plan.isInteractive ? 'inherit' : 'ignore';
    this.process = startBox(argumentsOf(plan), {
      env: { PATH: plan.path },
      stdio: [terminal, terminal, 'pipe', 'ipc', 'pipe'],
      detached: !plan.isInteractive,
    });
    this.process.on('message', (report: Report, handle) => this.waiting.get(report.id)?.(report, handle));
    this.ended = new Promise((resolve) => this.process.on('exit', resolve).on('error', resolve)).then(() => {
      for (const [id, hear] of this.waiting) hear({ id, status: null, error: { message: 'its sandbox has ended' } });
    });
  }

  /** Resolves once processes can start in it. */
  async open(): Promise<void> {
    const [, , errors, , info] = this.process.stdio as Readable[];
    const said = textOf(errors as Readable);
    const [{ error }] = await Promise.all([
      new Promise<Report>((resolve) => this.waiting.set(0, resolve)),
      Promise.race([once(info as Readable, 'readable'), this.ended]),
    ]);
    if (error) throw new Error(`bubblewrap could not make it: ${cell(await said)}`);
    this.root = `/proc/${/"child-pid": (\d+)/.exec(String(info?.read()))?.[1]}/root`;
  }

  pathOf(path: string): string {
    return this.root + path;
  }

  isRunning(pid: number): boolean {
    return existsSync(this.pathOf(`/proc/${pid}/root`));
  }

  signal(target: number, name: NodeJS.Signals): void {
    this.send(0, { do: 'signal', target, name });
  }

  startLauncher(start: LauncherStart, listener: LauncherListener): LauncherInput {
    const id = ++this.orders;
    this.waiting.set(id, ({ output, status, error }) => {
      if (output !== undefined) return listener.output(output);
      this.waiting.delete(id);
      listener.closed(status ?? null, error?.code && error);
    });
    this.send(id, { do: 'launch', ...start });
    return { write: (text) => this.send(id, { do: 'write', text }), end: () => this.send(id, { do: 'end' }) };
  }

  async connect(target: Target): Promise<Socket> {
    return (await this.order({ do: 'connect', target })).handle as Socket;
  }

  /** A listener inside, whose connections are served here. */
  async listen(host: string, port: number): Promise<Server> {
    return (await this.order({ do: 'listen', host, port })).handle as Server;
  }

  /** Runs bash on warden's terminal, and returns its status. */
  async shell(args: string[], cwd: string, env: Variables): Promise<number> {
    return (await this.order({ do: 'shell', args, cwd, env })).status ?? 1;
  }

  /** How many connections and lookups of names it has refused so far. */
  refusals(): number {
    const rows = this.table('snmp').map((line) => line.split(' '));
    const counts = rows.flatMap((names, row) =>
      names.map((name, at) => (REFUSALS.test(name) ? rows[row + 1]?.[at] : 0)),
    );
    return counts.reduce((sum: number, count) => sum + Number(count), 0);
  }

  /** The lines of a file in its /proc/net. None once it has ended. */
  table(name: string): string[] {
    try {
      return readFileSync(this.pathOf(`/proc/1/net/${name}`), 'latin1').split('\n');
    } catch {
      return [];
    }
  }

  async close(): Promise<void> {
    if (this.process.connected) this.process.disconnect();
    await this.ended;
  }

  private order(order: Order): Promise<Report & { handle: unknown }> {
    const id = ++this.orders;
    return new Promise((resolve, reject) => {
      this.waiting.set(id, (report, handle) => {
        this.waiting.delete(id);
        if (report.error) reject(Object.assign(new Error(), report.error));
        else resolve({ ...report, handle });
      });
      this.send(id, order);
    });
  }

  private send(id: number, order: Order): void {
    this.process.send(
      { ...order, id },
      (error) => error && id && this.waiting.get(id)?.({ id, error: { message: 'its sandbox has ended' } }),
    );
  }
}

function argumentsOf({ mounts, hasLowPort, addresses }: BoxPlan): string[] {
  const [uid, gid] = [String(process.getuid?.()), String(process.getgid?.())];
  const files = ['--die-with-parent', '--dev-bind', '/', '/'];
  const box = [
    ...files,
    '--unshare-pid',
    '--unshare-ipc',
    '--proc',
    '/proc',
    ...mounts,
    '--chdir',
    '/',
    '--info-fd',
    '4',
  ];
  const agent = [process.execPath, join(PACKAGE_ROOT, 'dist', 'agent.cjs')];
  const isRoot = uid === '0';
  const steps = [
    ...(hasLowPort && !isRoot ? ['echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start'] : []),
    ...addresses.map((address) => `PATH=$PATH:/usr/sbin:/sbin ip address add ${shellQuote(address)} dev lo`),
  ];
  if (steps.length === 0) return ['--unshare-net', ...box, ...agent];
  // Those steps need rights over the box's network, so an outer box takes them, and an inner one gives them up.
  // Some systems forbid that nesting, so it is done only where it is needed.
  const asUser = (user: string, group: string): string[] =>
    isRoot ? [] : ['--unshare-user', '--uid', user, '--gid', group];
  const outer = ['--unshare-net', ...asUser('0', '0'), '--cap-add', 'ALL', ...files];
  const inner = ['bwrap', ...asUser(uid, gid), ...(isRoot ? [] : ['--cap-drop', 'ALL']), ...box, ...agent];
  return [...outer, '/bin/sh', '-ec', `${steps.join('; ')}; exec "$@"`, 'sh', ...inner];
}
