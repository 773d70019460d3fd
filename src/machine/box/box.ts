import { once } from 'node:events';
import { existsSync } from 'node:fs';
import type { Server, Socket } from 'node:net';
import { hostname } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { text as textOf } from 'node:stream/consumers';
import { PACKAGE_ROOT } from '../../base/installation.ts';
import { routeOf } from '../../base/links.ts';
import { isRunning } from '../../base/liveness.ts';
import type { LauncherInput, LauncherListener, LauncherStart, Lookup, Machine, Target } from '../../base/machine.ts';
import { type ShellProcess, startBox } from '../../base/programs.ts';
import type { Variables } from '../../base/settings.ts';
import { cell } from '../../base/text.ts';
import { GRACE_MS, until } from '../process/processes.ts';
import type { Order, Report } from './agent.ts';
import { type BoxPlan, bwrapArguments } from './bubblewrap.ts';
import { explainHiddenSocket, explainOverlayError, explainUnknownHosts } from './causes.ts';
import { Refusals } from './refusals.ts';

const MOST_UNKNOWN_HOSTS = 100;
/** Programs also look up the names of addresses and of proxies, and do well without an answer. */
const NEEDS_NO_ANSWER = /\.arpa$|^wpad\b|[^\w.-]|^$/;

/** A place with its own files, loopback and process table, made with bubblewrap. */
export class Box implements Machine {
  readonly unknownHosts = new Map<string, number>();
  private readonly refused = new Refusals();
  private readonly process: ShellProcess;
  private readonly ended: Promise<unknown>;
  private readonly waiting = new Map<number, (report: Report, handle?: unknown) => void>();
  /** The box answers to an IPv6 address besides loopback's. */
  private readonly hasOwnIpv6: boolean;
  private orders = 0;
  /** The pid of the box's first process, as seen from outside. */
  private pid?: number;

  /** With `isInteractive`, the box gets warden's own terminal. */
  constructor(plan: BoxPlan, { path, isInteractive }: { path?: string; isInteractive?: boolean }) {
    this.hasOwnIpv6 = plan.addresses?.some((address) => address.includes(':')) ?? false;
    const terminal = isInteractive ? 'inherit' : 'ignore';
    const agent = [process.execPath, join(PACKAGE_ROOT, 'dist', 'agent.cjs')];
    this.process = startBox(bwrapArguments(plan, ['--info-fd', '4', ...agent]), {
      env: { PATH: path },
      stdio: [terminal, terminal, 'pipe', 'ipc', 'pipe'],
      detached: !isInteractive,
    });
    this.process.on('message', (report: Report, handle) =>
      report.lookup ? this.noteLookup(report.lookup) : this.waiting.get(report.id)?.(report, handle),
    );
    this.ended = new Promise((resolve) => this.process.on('exit', resolve).on('error', resolve)).then(() => {
      for (const [id, hear] of this.waiting) hear({ id, status: null, error: { message: 'its sandbox has ended' } });
    });
  }

  /** Resolves once processes can start in the box. */
  async open(): Promise<void> {
    const [, , errors, , info] = this.process.stdio as Readable[];
    const said = textOf(errors as Readable);
    const [{ error }] = await Promise.all([
      new Promise<Report>((resolve) => this.waiting.set(0, resolve)),
      Promise.race([once(info as Readable, 'readable'), this.ended]),
    ]);
    if (error) throw new Error(`bubblewrap could not make it: ${cell(await said)}`);
    this.pid = Number(/"child-pid": (\d+)/.exec(String(info?.read()))?.[1]);
  }

  private get root(): string {
    return `/proc/${this.pid}/root`;
  }

  get proc(): string {
    return `${this.root}/proc`;
  }

  /** Links are resolved within the box, since the kernel would follow an absolute link to the outside. */
  pathOf(path: string): string {
    return this.root + routeOf(path, this.root).real;
  }

  isRunning(pid: number): boolean {
    return existsSync(`${this.proc}/${pid}/root`);
  }

  signal(target: number, name: NodeJS.Signals): void {
    this.send(0, { do: 'signal', target, name });
  }

  hasGroup(): undefined {}

  janitorOf(): undefined {}

  explainFailure(command: string, output: string): string | undefined {
    return (
      explainOverlayError(output) ??
      explainHiddenSocket(command, output) ??
      explainUnknownHosts([...this.unknownHosts.keys()])
    );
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

  async listen(target: Target): Promise<Server> {
    // Node takes 10 ms to check its first IPv6 address, and the address need not be named if the box has no other.
    const isOnlyIpv6 = 'host' in target && target.host === '::1' && !this.hasOwnIpv6;
    const at = isOnlyIpv6 ? { port: target.port, ipv6Only: true } : target;
    return (await this.order({ do: 'listen', at })).handle as Server;
  }

  /** Runs bash on warden's terminal, and returns its status. */
  async shell(args: string[], cwd: string, env: Variables): Promise<number> {
    return (await this.order({ do: 'shell', args, cwd, env })).status ?? 1;
  }

  refusals(): number {
    return this.refused.count(`${this.proc}/1/net`);
  }

  async close(): Promise<void> {
    if (this.process.connected) this.process.disconnect();
    await this.ended;
    // bwrap does not wait for the kernel to end the box's processes. The box's first process is the last to go.
    await until(() => !(this.pid && isRunning(this.pid)), GRACE_MS);
  }

  private noteLookup({ host, at }: Lookup): void {
    const { unknownHosts } = this;
    const isOfNote = !NEEDS_NO_ANSWER.test(host) && host !== hostname().toLowerCase();
    if (isOfNote && !unknownHosts.has(host) && unknownHosts.size < MOST_UNKNOWN_HOSTS) unknownHosts.set(host, at);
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
