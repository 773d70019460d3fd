// A tab is what one session of a plan sees in the browser. It has its own cookies and storage.

import type { BrowserContext, Page, Response } from 'playwright-core';
import { NoAnswer } from '../../../machine/browser/errors.ts';
import { CookieLink } from './cookie-link.ts';
import { openShadowRoots } from './in-page.ts';
import type { Traffic } from './traffic.ts';

export class Tab {
  readonly cookies: CookieLink;
  /** `warden_browser_open` has failed on this answer, so the plan knows that it is on an error page. */
  reportedError?: Response;
  private readonly crashed = new WeakSet<Page>();

  constructor(
    readonly context: BrowserContext,
    readonly traffic: Traffic,
  ) {
    this.cookies = new CookieLink(context);
    context.on('page', (page) => page.on('crash', () => this.crashed.add(page)));
  }

  async prepare(isTraced: boolean): Promise<void> {
    await this.context.addInitScript(openShadowRoots);
    if (isTraced) await this.context.tracing.start({ screenshots: true, snapshots: true });
    await this.context.newPage();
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
}
