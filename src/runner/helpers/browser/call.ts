// A `PageCall` is one call of a browser helper. It has the session's tab, and knows how long the helper may wait.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from 'playwright-core';
import { UsageError } from '../../../base/errors.ts';
import { asNumber } from '../../../base/text.ts';
import { hasPageMoved, NoAnswer } from '../../../machine/browser/errors.ts';
import { until } from '../../../machine/process/processes.ts';
import type { LateEvidence } from '../../../records/events/evidence.ts';
import type { Invocation } from '../core/declare.ts';
import { HttpCall } from '../http/call.ts';
import { nextTask } from './in-page.ts';
import { type Pages, pagesOf } from './pages.ts';
import type { Tab } from './tab.ts';
import { within } from './time-limit.ts';
import { afterShortTimers } from './timers.ts';

const USUAL_SECONDS = '8';
const MOST_SECONDS = 86_400;
const PAUSE_MS = { first: 10, growth: 1.5, longest: 100 };
/** The last look at the page gets this long, even if the wait is over. */
const LAST_LOOK_MS = 3000;
/** A check waits for the requests that begin this soon after it. A page that polls would otherwise never be quiet. */
const FOLLOW_UP_MS = 2000;

export class PageCall {
  private deadline = 0;
  private waitMs = 0;

  private constructor(
    readonly http: HttpCall,
    readonly pages: Pages,
    readonly tab: Tab,
    /** This is WARDEN_BROWSER_TIMEOUT. */
    readonly usualMs: number,
  ) {
    this.startWait();
  }

  /** The wait starts only once the browser is there. */
  static async begin({ request, context }: Invocation): Promise<PageCall> {
    const given = request.text('patience') || USUAL_SECONDS;
    const seconds = asNumber(given) ?? 0;
    if (seconds <= 0 || seconds > MOST_SECONDS)
      throw new UsageError(`WARDEN_BROWSER_TIMEOUT must be a number of seconds above 0, not '${given}'`);
    const http = new HttpCall(request, context);
    const pages = pagesOf(context);
    return new PageCall(http, pages, await pages.tabFor(http), 1000 * seconds);
  }

  get evidence(): LateEvidence {
    return this.pages.evidenceOf(this.tab, this.http);
  }

  /** This is never 0, which for Playwright would mean no limit. */
  get msLeft(): number {
    return Math.max(1, this.deadline - performance.now());
  }

  private get isOver(): boolean {
    const { context, request } = this.http;
    return this.msLeft <= 1 || context.signalOf(request).aborted;
  }

  get waited(): string {
    return `after ${this.waitMs / 1000} s`;
  }

  startWait(ms: number = this.usualMs): void {
    this.waitMs = ms;
    this.deadline = performance.now() + ms;
  }

  /** Looks at the loaded page until `isFinal` accepts what was seen or the wait is over, and returns the last thing seen. */
  async watch<Seen>(look: (page: Page) => Promise<Seen>, isFinal: (seen: Seen) => unknown): Promise<Seen> {
    for (let pause = PAUSE_MS.first; ; pause = Math.min(pause * PAUSE_MS.growth, PAUSE_MS.longest)) {
      const isLast = this.isOver;
      await this.tab.loaded(this.msLeft);
      try {
        const seen = await within(Math.max(this.msLeft, LAST_LOOK_MS), look(this.tab.page));
        if (isLast || isFinal(seen)) return seen;
      } catch (error) {
        if (!hasPageMoved(error)) throw error;
        if (isLast) throw new NoAnswer(`the page was still going on to another ${this.waited}`);
      }
      await sleep(Math.min(pause, this.msLeft));
    }
  }

  /** Like `watch`, but what is seen counts only once the page has got and drawn the data that it has asked for. */
  async watchWhenQuiet<Seen>(look: (page: Page) => Promise<Seen>, isFinal: (seen: Seen) => unknown): Promise<Seen> {
    const { traffic } = this.tab;
    const startedAt = performance.now();
    const isQuiet = (): boolean => traffic.awaited(0, startedAt + FOLLOW_UP_MS).length === 0;
    const lookIfQuiet = async (page: Page): Promise<{ seen: Seen; wasQuiet: boolean }> => {
      const wasQuiet = isQuiet();
      await afterShortTimers(page);
      return { seen: await look(page), wasQuiet: wasQuiet && isQuiet() };
    };
    // A look before the page is quiet would be thrown away.
    await this.tab.loaded(this.msLeft);
    await until(() => isQuiet() || this.isOver, this.msLeft);
    const last = await this.watch(lookIfQuiet, ({ seen, wasQuiet }) => wasQuiet && isFinal(seen));
    if (this.waitMs >= this.usualMs) traffic.giveUpOn(traffic.awaited(0, startedAt));
    return last.seen;
  }

  /** Reads the page once. The look is repeated if the page moves on meanwhile, so it must change nothing. */
  ask<Seen>(look: (page: Page) => Promise<Seen>): Promise<Seen> {
    return this.watch(look, () => true);
  }

  /**
   * Every action ends with this wait for any page or window that it has asked for. Playwright sees that a click or a
   * key leaves the page, and other actions `mayLeaveUnseen`.
   */
  async afterAction(mayLeaveUnseen: boolean): Promise<void> {
    const page = this.tab.front;
    this.startWait();
    // The first question lets such a request start, and Chromium holds the second back until the new page has come.
    const asking = mayLeaveUnseen && page?.evaluate(nextTask).then(() => page.evaluate(nextTask));
    if (asking)
      await within(
        this.usualMs,
        asking.catch(() => {}),
      );
    await this.tab.loaded(this.msLeft);
    this.tab.refuseErrorPage();
  }
}
