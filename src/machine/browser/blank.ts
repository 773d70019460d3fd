// A blank is a browser context with one empty page, which no plan has used yet.

import type { AddressInfo, Server } from 'node:net';
import type { Browser, BrowserContext } from 'playwright-core';
import { openListener } from '../../base/machine.ts';

export interface Blank {
  /** A context has cookies and storage of its own. */
  context: BrowserContext;
  /** The context makes all its connections through this SOCKS5 server. Whoever takes the blank has to serve it. */
  proxy: Server;
  hasCrashed: boolean;
}

export async function openBlank(browser: Browser): Promise<Blank> {
  const proxy = (await openListener({ host: '127.0.0.1', port: 0 })).unref();
  try {
    const context = await browser.newContext({
      proxy: { server: `socks5://127.0.0.1:${(proxy.address() as AddressInfo).port}` },
      // The proxy checks certificates, since it knows which addresses are the project's own.
      ignoreHTTPSErrors: true,
      acceptDownloads: false,
    });
    // A context also closes when its browser ends.
    context.on('close', () => proxy.close());
    const blank = { context, proxy, hasCrashed: false };
    const page = await context.newPage();
    page.on('crash', () => {
      blank.hasCrashed = true;
    });
    return blank;
  } catch (error) {
    proxy.close();
    throw error;
  }
}
