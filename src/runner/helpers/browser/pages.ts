// Holds the tabs of one plan, from its first browser helper to its end.

import { readFileSync, rmSync } from 'node:fs';
import type { Dialog, WebError } from 'playwright-core';
import { displayPath } from '../../../base/files.ts';
import type { Address } from '../../../machine/addresses/protocol.ts';
import { addressOf, isSameAddress } from '../../../machine/addresses/reachable.ts';
import { traceViewerCommand } from '../../../machine/browser/chromium.ts';
import { causeOf, NoAnswer } from '../../../machine/browser/errors.ts';
import type { Request } from '../../../machine/channel/request.ts';
import { until } from '../../../machine/process/processes.ts';
import type { Evidence, KeepFile, LateEvidence } from '../../../records/events/evidence.ts';
import { type HelperContext, type OpenPages, perContext } from '../core/context.ts';
import { HttpCall } from '../http/call.ts';
import type { HttpSession } from '../http/session.ts';
import { regexOf } from '../json/pattern.ts';
import { evidenceOf } from './evidence.ts';
import { nextFrame, nextTask } from './in-page.ts';
import { Tab } from './tab.ts';
import { within } from './time-limit.ts';
import { Traffic } from './traffic.ts';
import { Tunnel } from './tunnel.ts';

const LAST_WORDS_MS = 1000;
const STACK_LINES = 3;

export const pagesOf: (context: HelperContext) => Pages = perContext((context) => new Pages(context));

export class Pages implements OpenPages {
  /** This is how the pages answer a question such as `confirm`. */
  dialogAnswer: 'accept' | 'dismiss' = 'accept';
  readonly tunnel: Tunnel;
  private readonly tabs = new Map<HttpSession, Promise<Tab>>();
  /** An uncaught error is put down to the latest helper, and judged by the settings that its shell had. */
  private latest?: { call: HttpCall; ignored?: RegExp };
  /** Failures share one look at the page, until the next helper may have changed it. */
  private look?: Promise<Evidence[]>;
  /** One missing script makes the same error in many places, and each message fails the plan once. */
  private readonly reported = new Set<string>();
  private isClosed = false;

  constructor(private readonly context: HelperContext) {
    const { environment, lease } = context.parts;
    this.tunnel = new Tunnel(environment.machine, {
      isOwn: (address) => this.ownAddresses().some((own) => isSameAddress(own, address)),
      // The page lists what it could not reach, and a missing font is not why a check has failed.
      onRefusal: () => lease?.takeRefusals(),
    });
    context.pages = this;
    context.closed.addEventListener('abort', () => this.close());
  }

  /** Returns the tab of the caller's session. From here on, a failure shows that tab. */
  async tabFor(call: HttpCall): Promise<Tab> {
    if (this.isClosed) throw new NoAnswer('the plan has ended, and its pages are closed');
    const ignored = call.request.text('ignoredErrors');
    this.latest = { call, ignored: ignored ? regexOf(ignored) : undefined };
    await this.look;
    this.look = undefined;
    const tab = await this.tabs.getOrInsertComputed(call.session, () => this.openTab(call));
    this.context.latestEvidence = () => ({ evidence: [], lateEvidence: this.evidenceOf(tab, call) });
    await tab.cookies.beforeStep(call);
    return tab;
  }

  evidenceOf(tab: Tab, call: HttpCall): LateEvidence {
    return (keep) => {
      this.look ??= this.isClosed ? Promise.resolve([]) : evidenceOf(tab, call, keep);
      return this.look;
    };
  }

  async shareCookies(request: Request): Promise<void> {
    const call = new HttpCall(request, this.context);
    const tab = await this.tabs.get(call.session)?.catch(() => undefined);
    await tab?.cookies.exchange(call);
  }

  async catchUp(): Promise<void> {
    const catchingUp = (await this.openTabs()).map(async ({ front, traffic }) => {
      // An error often comes with the answer to the last step's request.
      const since = performance.now() - LAST_WORDS_MS;
      await front?.evaluate(nextTask);
      if (traffic.awaited(since).length === 0) return;
      await until(() => traffic.awaited(since).length === 0, LAST_WORDS_MS);
      await front?.evaluate(nextFrame);
    });
    await within(2 * LAST_WORDS_MS, Promise.allSettled(catchingUp)).catch(() => {});
  }

  async keepTraces(keep: KeepFile): Promise<string[]> {
    const notes: string[] = [];
    for (const { context } of this.context.parts.chromium.options.isTraced ? await this.openTabs() : []) {
      const path = this.context.replies.newFile();
      try {
        await context.tracing.stop({ path });
        const { path: kept = '' } = keep('trace.zip', readFileSync(path));
        notes.push(`Open its trace, which holds secrets, with: ${traceViewerCommand(displayPath(kept))}`);
      } catch (error) {
        notes.push(`Its trace could not be kept: ${causeOf(error)}`);
      }
      rmSync(path, { force: true });
    }
    return notes;
  }

  /** Nothing waits for the browser to drop the tabs, since they can reach nothing once the tunnel has gone. */
  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.tunnel.close();
    for (const tab of this.tabs.values()) tab.then(({ context }) => context.close()).catch(() => {});
  }

  private async openTabs(): Promise<Tab[]> {
    const tabs = await Promise.allSettled(this.isClosed ? [] : this.tabs.values());
    return tabs.flatMap((tab) => (tab.status === 'fulfilled' ? tab.value : []));
  }

  private async openTab(call: HttpCall): Promise<Tab> {
    const { chromium } = this.context.parts;
    try {
      const { context, proxy } = await chromium.takeBlank();
      this.tunnel.takeOver(proxy);
      const tab = new Tab(context, new Traffic(context, this.tunnel, (url) => call.secrets.inUrl(url)));
      context.on('dialog', (dialog) => this.answer(dialog)).on('weberror', (error) => this.report(error, tab, call));
      await tab.prepare(chromium.options.isTraced ?? false);
      return tab;
    } catch (error) {
      throw error instanceof NoAnswer ? error : new NoAnswer(`the browser gave no page: ${causeOf(error)}`);
    }
  }

  private answer(dialog: Dialog): void {
    const isAccepted = this.dialogAnswer === 'accept' || dialog.type() === 'beforeunload';
    const answering = isAccepted ? dialog.accept(dialog.defaultValue()) : dialog.dismiss();
    // The page may have gone meanwhile.
    answering.catch(() => {});
  }

  private report(uncaught: WebError, tab: Tab, call: HttpCall): void {
    const { name, message, stack = '' } = uncaught.error();
    const frames = stack.match(/^\s+at .*/gm)?.slice(0, STACK_LINES) ?? [];
    const text = [name ? `${name}: ${message}` : message, ...frames.map((frame) => frame.trim())].join('\n');
    const { ignored, call: { request } = call } = this.latest ?? {};
    if (this.isClosed || [message, ...text.split('\n')].some((line) => ignored?.test(line))) return;
    if (this.reported.has(message)) return;
    this.reported.add(message);
    const fault = {
      name: '_page',
      message: `the page has an uncaught error: ${text}\nTo accept an error, match it with WARDEN_BROWSER_IGNORE.`,
      lines: this.context.linesOf(request),
      lateEvidence: this.evidenceOf(tab, call),
    } as const;
    this.context.parts.emit({ type: 'fault', fault, inTry: '' });
  }

  private ownAddresses(): Address[] {
    const { graph, variables, fakes } = this.context.parts.environment;
    const inShell = (['base', 'app'] as const).map((field) => this.latest?.call.request.text(field));
    const urls = [...inShell, ...graph.map(({ address }) => variables[address])];
    return [...urls.flatMap((url) => addressOf(url ?? '') ?? []), ...(fakes?.addresses ?? [])];
  }
}
