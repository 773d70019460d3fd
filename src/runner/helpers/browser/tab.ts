// A tab is what one session of a plan sees in the browser. It has its own cookies and storage.

import type { BrowserContext, Frame, Page, Response } from 'playwright-core';
import { HelperError } from '../../../base/errors.ts';
import { isTimeout, NoAnswer } from '../../../machine/browser/errors.ts';
import { CookieLink } from './cookie-link.ts';
import { openShadowRoots } from './in-page.ts';
import { followTimers } from './timers.ts';
import type { Traffic } from './traffic.ts';

/** Once its scripts are there, a page gets this long for its pictures and fonts. */
const TRIMMINGS_MS = 2000;

export class Tab {
  readonly cookies: CookieLink;
  /** A step has failed on this answer, so the plan knows that it is on an error page. */
  private reportedError?: Response;
  /** A check has found its text in this document, so the plan knows which page that is. */
  private recognised?: Response;
  private readonly crashed = new WeakSet<Page>();
  /** These documents have loaded, or lack only some picture that has not come in time. */
  private readonly complete = new WeakSet<Response>();
  /** Playwright tells of a new window only once its page has come, and this waits for that. */
  private opening?: { isOpen: Promise<void>; opened(): void };
  private listening?: Promise<void>;

  constructor(
    readonly context: BrowserContext,
    readonly traffic: Traffic,
  ) {
    this.cookies = new CookieLink(context);
    for (const page of context.pages()) this.adopt(page);
    context.on('page', (page) => this.adopt(page));
  }

  async prepare(isTraced: boolean): Promise<void> {
    await Promise.all([this.context.addInitScript(openShadowRoots), followTimers(this.context)]);
    if (isTraced) await this.context.tracing.start({ screenshots: true, snapshots: true });
  }

  /** The newest window is in front, as it is for a person. */
  get front(): Page | undefined {
    return this.context.pages().findLast((page) => !this.crashed.has(page));
  }

  /** Throws unless a document is on show, since anything would be absent from a blank page. */
  get page(): Page {
    const page = this.front;
    if (!page) throw new NoAnswer('the page has been closed, or the browser has crashed');
    if (page.url().startsWith('chrome-error:')) throw new NoAnswer('the page did not load');
    if (page.url() === 'about:blank' && this.context.pages().length === 1)
      throw new NoAnswer('no page is open in this session; call warden_browser_open first');
    return page;
  }

  /** Returns the first 5xx that brought one of these frames, unless a step has already failed on it. */
  serverErrorIn(frames: readonly (Frame | undefined)[] = [this.front?.mainFrame()]): Response | undefined {
    return frames
      .map((frame) => frame && this.traffic.documentOf(frame))
      .find((answer) => answer && answer.status() >= 500 && answer !== this.reportedError);
  }

  recognisePage(): void {
    this.recognised = this.traffic.documentOf(this.page.mainFrame());
  }

  /** Returns the 404 that brought the page, unless the plan has recognised that page. */
  get unknownNotFound(): Response | undefined {
    const answer = this.traffic.documentOf(this.page.mainFrame());
    return answer?.status() === 404 && answer !== this.recognised ? answer : undefined;
  }

  /** Fails the step that has led to a server's error page. */
  refuseErrorPage(): void {
    const answer = this.serverErrorIn();
    if (!answer) return;
    this.reportedError = answer;
    throw new HelperError(`${answer.url()} answered ${answer.status()}`);
  }

  /** Waits for any window that is opening, and until the page in front has loaded. */
  async loaded(ms: number): Promise<void> {
    const deadline = performance.now() + ms;
    const left = (): number => Math.max(1, deadline - performance.now());
    if (this.opening) {
      const timer = setTimeout(this.opening.opened, ms);
      await this.opening.isOpen;
      clearTimeout(timer);
    }
    await this.listening;
    const page = this.front;
    if (!page || this.isComplete(page)) return;
    let isLoaded = await reaches(page, 'domcontentloaded', left());
    while (isLoaded && !(await reaches(page, 'load', Math.min(left(), TRIMMINGS_MS)))) {
      const hasScripts = this.traffic.awaited().every((request) => /^(xhr|fetch)$/.test(request.resourceType()));
      if (hasScripts) return this.takeAsComplete(page);
      isLoaded = left() > 1;
    }
    if (!isLoaded) throw new HelperError(`${page.url()} had not loaded when the wait was over`);
  }

  private isComplete(page: Page): boolean {
    const document = this.traffic.documentOf(page.mainFrame());
    return document !== undefined && this.complete.has(document);
  }

  private takeAsComplete(page: Page): void {
    const document = this.traffic.documentOf(page.mainFrame());
    if (document) this.complete.add(document);
  }

  private adopt(page: Page): void {
    page.on('crash', () => this.crashed.add(page)).on('download', () => this.opening?.opened());
    page.on('load', () => this.takeAsComplete(page));
    // The window may have closed again.
    this.listening = this.listenForWindows(page).catch(() => {});
    this.opening?.opened();
  }

  private async listenForWindows(page: Page): Promise<void> {
    const session = await this.context.newCDPSession(page);
    session.on('Page.windowOpen', () => this.expectWindow());
    await session.send('Page.enable');
  }

  private expectWindow(): void {
    if (this.opening) return;
    let opened = (): void => {};
    const isOpen = new Promise<void>((resolve) => {
      opened = (): void => {
        this.opening = undefined;
        resolve();
      };
    });
    this.opening = { isOpen, opened };
  }
}

function reaches(page: Page, state: 'domcontentloaded' | 'load', timeout: number): Promise<boolean> {
  return page.waitForLoadState(state, { timeout }).then(
    () => true,
    // A window may close itself.
    (error: unknown) => (isTimeout(error) || page.isClosed() ? page.isClosed() : Promise.reject(error)),
  );
}
