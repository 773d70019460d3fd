// Collects what a failure shows of the page: its address, its tree, what went wrong in it, and a picture.

import type { Frame, Locator, Page } from 'playwright-core';
import { causeOf } from '../../../machine/browser/errors.ts';
import type { Evidence, KeepFile } from '../../../records/events/evidence.ts';
import type { HttpCall } from '../http/call.ts';
import { inSession } from '../http/session-names.ts';
import { framesOf } from './frames.ts';
import { ownTexts } from './in-page.ts';
import type { Tab } from './tab.ts';
import { within } from './time-limit.ts';
import { treeOf } from './tree.ts';

const LOOK_MS = 5000;

export async function evidenceOf(tab: Tab, call: HttpCall, keep: KeepFile): Promise<Evidence[]> {
  const page = tab.front;
  const isShown = page !== undefined && !/^(about:blank|chrome-error:.*)$/.test(page.url());
  // The page may show one of its cookies, and those are secrets only once the session has heard of them.
  await tab.cookies.exchange(call).catch(() => {});
  const [tree, picture] = isShown ? await lookAt(page, call, keep) : [];
  const text = tab.traffic.describe().join('\n');
  const problems: Evidence = { kind: 'log', title: "The page's console errors and failed requests", text };
  return [text ? problems : undefined, tree, picture].filter((one) => one !== undefined);
}

async function lookAt(
  page: Page,
  { context: { mask }, request }: HttpCall,
  keep: KeepFile,
): Promise<[Evidence, Evidence?]> {
  const title = `The page at ${page.url()}${inSession(request.text('session'))}`;
  const described = (text: string): Evidence => ({ kind: 'page', title, text });
  let tree: Evidence;
  try {
    tree = described((await within(LOOK_MS, treeOf(page))) || '(it is blank)');
  } catch (error) {
    return [described(`(it could not be read: ${causeOf(error)})`)];
  }
  const picture = await within(LOOK_MS, pictureOf(page, mask)).catch(() => undefined);
  return [tree, picture && keep('screenshot.png', picture)];
}

/** Each element whose text holds a secret is painted over. */
async function pictureOf(page: Page, mask: (text: string) => string): Promise<Buffer> {
  const withSecrets = async (frame: Frame): Promise<Locator[]> => {
    const all = frame.locator('*');
    return (await all.evaluateAll(ownTexts)).flatMap((text, at) => (mask(text) === text ? [] : all.nth(at)));
  };
  const covered = await Promise.all((await framesOf(page)).map(withSecrets));
  return page.screenshot({ mask: covered.flat(), maskColor: '#444', timeout: LOOK_MS });
}
