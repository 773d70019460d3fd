// Each check looks at the page again and again, until it holds or the wait is over.

import type { Frame, Page } from 'playwright-core';
import { HelperError } from '../../../base/errors.ts';
import type { Finding } from '../core/declare.ts';
import type { PageCall } from './call.ts';
import { framesOf, textsOf } from './frames.ts';
import { isInputOfType, type SeenText, valuesOfField } from './in-page.ts';
import { holds } from './questions.ts';
import { candidatesOf, type Matches, matchesOf, outerOf, totalOf, whyNotOne } from './targets.ts';

export async function has(call: PageCall, text: string, target: string | undefined): Promise<Finding> {
  const seen = await call.watch(
    (page) => textsIn(page, target),
    (texts) => holds(texts, text),
  );
  if (holds(seen, text)) return void call.tab.recognisePage();
  if (target !== undefined && seen.length === 0) return notOne(call, target, []);
  const inLowerCase = seen.map(({ written }) => ({ written: written.toLowerCase(), shown: '' }));
  const hint = holds(inLowerCase, text.toLowerCase()) ? ', except in another case' : '';
  if (target === undefined) return { detail: `the page does not show '${text}' ${call.waited}${hint}` };
  const actual = seen.map(({ written }) => written.replace(/\s+/g, ' ').trim()).join(' | ');
  return { detail: `${target} does not show '${text}' ${call.waited}`, actual };
}

export async function lacks(call: PageCall, text: string, target: string | undefined): Promise<Finding> {
  const isThere = (texts: SeenText[]): boolean => (target === undefined ? !isBlank(texts) : texts.length > 0);
  const isGone = (texts: SeenText[]): boolean => isThere(texts) && !holds(texts, text);
  const seen = await call.watchWhenQuiet((page) => textsIn(page, target), isGone);
  await requirePageForAbsence(call);
  if (isGone(seen)) return undefined;
  if (target === undefined && isBlank(seen)) return { detail: `the page is blank ${call.waited}` };
  if (target !== undefined && seen.length === 0) return notOne(call, target, []);
  return { detail: `${target ?? 'the page'} still shows '${text}' ${call.waited}` };
}

export async function count(call: PageCall, expected: number, target: string): Promise<Finding> {
  const outer = outerOf(target);
  const hasPlace = async (page: Page): Promise<boolean> =>
    outer ? (await matchesOf(page, outer)).length > 0 : !isBlank(await textsIn(page, undefined));
  const look = async (page: Page): Promise<number | undefined> => {
    const total = totalOf(await matchesOf(page, target, { onlyVisible: true, withUnspoken: true }));
    return total > 0 || (await hasPlace(page)) ? total : undefined;
  };
  // The right number may only be on the way to a wrong one, as when rows are still coming.
  const actual = await call.watchWhenQuiet(look, (seen) => seen === expected);
  if (expected === 0) await requirePageForAbsence(call);
  if (actual === undefined) return outer ? notOne(call, outer, []) : { detail: `the page is blank ${call.waited}` };
  if (actual === expected) return undefined;
  return { detail: `the number of ${target} ${call.waited}`, expected: String(expected), actual: String(actual) };
}

export async function value(call: PageCall, expected: string, target: string): Promise<Finding> {
  const look = async (page: Page): Promise<{ matches: Matches[]; values: string[] }> => {
    const matches = await candidatesOf(page, target);
    const field = totalOf(matches) === 1 ? matches[0]?.locator : undefined;
    return { matches, values: (await field?.evaluate(valuesOfField)) ?? [] };
  };
  const { matches, values } = await call.watch(look, (seen) => seen.values.includes(expected));
  if (values.includes(expected)) return undefined;
  const [match] = matches;
  if (!match || totalOf(matches) > 1) return notOne(call, target, matches);
  if (values.length === 0) return { detail: `${target} is no field; warden_page_has checks its text` };
  const isSecret = await call.ask(() => match.locator.evaluate(isInputOfType, 'password'));
  if (isSecret) return { detail: `${target} holds another password ${call.waited}` };
  return { detail: `the value of ${target} ${call.waited}`, expected, actual: values[0] };
}

export async function url(call: PageCall, pattern: RegExp): Promise<Finding> {
  const actual = await call.watch(
    async (page) => page.url(),
    (seen) => pattern.test(seen),
  );
  const asTyped = pattern.source.replaceAll('\\/', '/');
  return pattern.test(actual) ? undefined : { detail: `no match for '${asTyped}' ${call.waited}`, actual };
}

/** Returns the text of each element that matches, or of the whole page. */
async function textsIn(page: Page, target: string | undefined): Promise<SeenText[]> {
  if (target === undefined) return textsOf(page.mainFrame());
  const matches = await matchesOf(page, target);
  return (await Promise.all(matches.map(({ frame, locator }) => textsOf(frame, locator)))).flat();
}

async function notOne(call: PageCall, target: string, matches: readonly Matches[]): Promise<Finding> {
  return { detail: `${target}: ${await whyNotOne(call, target, matches)}` };
}

/**
 * A server's error page lacks everything, and may echo what was posted. So such a page proves something only if the
 * plan knows where it is.
 */
export function requireGoodPage({ tab }: PageCall, frames?: readonly Frame[]): void {
  const bad = tab.serverErrorIn(frames);
  if (bad) throw new HelperError(`the page is not there, since ${bad.url()} answered ${bad.status()}`);
}

/** A mistyped or renamed path would otherwise keep every check for an absence green. */
async function requirePageForAbsence(call: PageCall): Promise<void> {
  requireGoodPage(call, await call.ask(framesOf));
  const missing = call.tab.unknownNotFound;
  if (missing)
    throw new HelperError(
      `the page is not there, since ${missing.url()} answered 404. If the plan expects that, check that page's text first with warden_page_has`,
    );
}

function isBlank(texts: readonly SeenText[]): boolean {
  return texts.every(({ written }) => !written.trim());
}
