// A question reads the page as it is now. Its answer is a yes, a no or a value, and never stands for an error.

import { HelperError } from '../../../base/errors.ts';
import { causeOf, NoAnswer } from '../../../machine/browser/errors.ts';
import type { PageCall } from './call.ts';
import { textsOf } from './frames.ts';
import type { SeenText } from './in-page.ts';
import { matchesOf, theOne } from './targets.ts';
import { within } from './time-limit.ts';

export async function hasTarget(call: PageCall, target: string): Promise<boolean> {
  return (await call.ask((page) => matchesOf(page, target))).length > 0;
}

export async function hasText(call: PageCall, text: string): Promise<boolean> {
  return holds(await call.ask((page) => textsOf(page.mainFrame())), text);
}

/** A line break, or any run of spaces, counts as one space. */
export function holds(seen: readonly SeenText[], text: string): boolean {
  const wanted = inOneLine(text);
  return seen.some(({ written, shown }) => inOneLine(written).includes(wanted) || inOneLine(shown).includes(wanted));
}

export function inOneLine(text: string): string {
  return text
    .normalize()
    .replace(/\s+/g, ' ')
    .replace(/ ?\u2063|[\u00ad\u200b]/g, '')
    .trim();
}

export async function textOf(call: PageCall, target: string): Promise<string> {
  await theOne(call, target);
  const read = await call.watch(async (page) => {
    const [match] = await matchesOf(page, target, { onlyVisible: true });
    return match && textsOf(match.frame, match.locator);
  }, Boolean);
  if (!read) throw new HelperError(`${call.waited}, it is not visible`);
  return (read[0]?.written ?? '').split('\n').map(inOneLine).filter(Boolean).join('\n');
}

/** The expression runs once, since it may change the page. */
export async function evaluate(call: PageCall, expression: string): Promise<unknown> {
  await call.ask((page) => page.evaluate('0'));
  const value = await within(call.usualMs, call.tab.page.evaluate(expression)).catch((error: unknown) => {
    throw error instanceof NoAnswer ? error : new NoAnswer(causeOf(error));
  });
  await call.afterAction(true);
  return value;
}
