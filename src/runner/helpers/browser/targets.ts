// A target is a CSS selector, or a role with its name. `>>` looks for what follows it inside what stands before it.

import type { Frame, Locator, Page } from 'playwright-core';
import { HelperError } from '../../../base/errors.ts';
import { nearest } from '../../../base/nearest.ts';
import { isJson, shorten } from '../../../base/text.ts';
import { causeOf, hasPageMoved, NoAnswer } from '../../../machine/browser/errors.ts';
import type { PageCall } from './call.ts';
import { framesOf } from './frames.ts';
import { startTags } from './in-page.ts';
import { ICONS, treeOf } from './tree.ts';

type Role = Parameters<Frame['getByRole']>[0];

const ROLES = new Set(
  `alert alertdialog application article banner blockquote button caption cell checkbox code columnheader combobox
   complementary contentinfo definition deletion dialog document emphasis feed figure form grid gridcell group heading
   img insertion link list listbox listitem log main marquee math menu menubar menuitem menuitemcheckbox menuitemradio
   meter navigation note option paragraph progressbar radio radiogroup region row rowgroup rowheader scrollbar search
   searchbox separator slider spinbutton status strong subscript superscript switch tab table tablist tabpanel term
   textbox time timer toolbar tooltip tree treegrid treeitem`.split(/\s+/),
);
/** A line of the printed page is a target as it stands, with its dash, its states and its value. */
const ROLE_AND_NAME =
  /^(?:- )?([a-z]+)(?:\s+("(?:[^"\\]|\\.)*"|".*"))?((?<=")(?: \[[\w=]+\])+| \[level=\d\])?(?::| *:\s.*)?$/s;
/** The page is printed as YAML, which puts a line in single quotes if its name has a colon. */
const QUOTED_LINE = /^(?:- )?'((?:[^']|'')*)'(?::.*)?$/s;
const PART = /(?:"(?:[^"\\]|\\.)*"|(?!\s>>\s).)+/gs;
const MATCHES_LISTED = 8;

interface Search {
  onlyVisible?: boolean;
  /** A role also matches what the page hides from screen readers, as it does with everything behind a dialog. */
  withUnspoken?: boolean;
}

export interface Matches {
  frame: Frame;
  locator: Locator;
  count: number;
}

/** Returns the matches in each frame that has any. */
export async function matchesOf(page: Page, target: string, search: Search = {}): Promise<Matches[]> {
  const inFrame = async (frame: Frame): Promise<Matches> => {
    const spoken = locatorOf(frame, target, false);
    const all = search.withUnspoken ? spoken.or(locatorOf(frame, target, true)) : spoken;
    const locator = search.onlyVisible ? all.filter({ visible: true }) : all;
    return { frame, locator, count: await locator.count() };
  };
  const frames = await framesOf(page);
  const found = await Promise.all(frames.map(inFrame)).catch((error: unknown) => {
    throw hasPageMoved(error) ? error : new NoAnswer(`it cannot be read as a target: ${causeOf(error)}`);
  });
  return found.filter(({ count }) => count > 0);
}

export function totalOf(matches: readonly Matches[]): number {
  return matches.reduce((sum, { count }) => sum + count, 0);
}

/** Hidden matches count only if no other is there, since pages keep hidden twins for a phone or a dialog. */
export async function candidatesOf(page: Page, target: string): Promise<Matches[]> {
  const all = await matchesOf(page, target);
  return totalOf(all) > 1 ? matchesOf(page, target, { onlyVisible: true }) : all;
}

/** Waits until the page has loaded and has the target. Throws unless exactly one element matches. */
export async function theOne(call: PageCall, target: string): Promise<Locator> {
  const matches = await call.watch((page) => candidatesOf(page, target), totalOf);
  if (totalOf(matches) !== 1) throw new HelperError(await whyNotOne(call, target, matches));
  return (matches[0] as Matches).locator;
}

export async function whyNotOne(call: PageCall, target: string, matches: readonly Matches[]): Promise<string> {
  if (matches.length === 0) return `nothing matches it ${call.waited}${await similarTo(call, target)}`;
  const tags = await call.ask(() => Promise.all(matches.map(({ locator }) => locator.evaluateAll(startTags))));
  const listed = tags.flat().slice(0, MATCHES_LISTED);
  return [
    `${totalOf(matches)} elements match it:`,
    ...listed.map((tag) => `  ${shorten(call.http.context.mask(tag), 140)}`),
    `Name the part of the page that holds the one you mean, as in 'tr:has-text("Ada") >> ${target}'`,
  ].join('\n');
}

async function similarTo(call: PageCall, target: string): Promise<string> {
  const last = partsOf(target).at(-1) ?? '';
  const [, role, name] = ROLE_AND_NAME.exec(last) ?? [];
  if (!name) return '';
  const named = (await call.ask(treeOf)).match(/(?<=- '?)[a-z]+ "(?:[^"\\]|\\.)*"/g) ?? [];
  const similar =
    named.find((line) => line.endsWith(` ${name}`)) ??
    nearest(
      last,
      named.filter((line) => line.startsWith(`${role} `)),
    );
  return similar && similar !== last ? `; the nearest is ${similar}` : '';
}

/** Returns what stands before the last `>>`, which is empty for a target of one part. */
export function outerOf(target: string): string {
  return partsOf(target).slice(0, -1).join(' >> ');
}

function partsOf(target: string): string[] {
  return Array.from(target.matchAll(PART), ([part]) => part.replace(/^>>\s/, '').trim());
}

function locatorOf(frame: Frame, target: string, includeHidden: boolean): Locator {
  const [first = '', ...inner] = partsOf(target);
  return inner.reduce((outer, part) => partIn(outer, part, includeHidden), partIn(frame, first, includeHidden));
}

function partIn(outer: Frame | Locator, part: string, includeHidden: boolean): Locator {
  const line = QUOTED_LINE.exec(part)?.[1]?.replaceAll("''", "'") ?? part;
  const [, word = '', quoted, states = ''] = ROLE_AND_NAME.exec(line) ?? [];
  if (!ROLES.has(word)) return outer.locator(part);
  const byRole = outer.getByRole(word as Role, {
    name: quoted && namePattern(quoted),
    includeHidden,
    ...statesIn(states),
  });
  // A `<form>` without a name has no role, and the element `<link>` is no link.
  return quoted || word === 'link' ? byRole : byRole.or(outer.locator(word));
}

/** The name must match exactly, except that the characters of an icon font are no part of it. */
function namePattern(quoted: string): RegExp {
  const name: string = isJson(quoted) ? JSON.parse(quoted) : quoted.slice(1, -1);
  const gap = `[\\s${ICONS}]`;
  const words = name.split(new RegExp(`${gap}+`)).filter(Boolean);
  return new RegExp(`^${gap}*${words.map(RegExp.escape).join(`${gap}+`)}${gap}*$`);
}

function statesIn(text: string): Record<string, number | boolean> {
  const states = text.matchAll(/\[(checked|disabled|expanded|pressed|selected|level)(?:=(\d+))?\]/g);
  return Object.fromEntries(Array.from(states, ([, state, level]) => [state, level ? Number(level) : true]));
}
