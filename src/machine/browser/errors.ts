// Puts Playwright's errors in a plan's terms.

import { stripVTControlCharacters } from 'node:util';
import { HelperError, messageOf } from '../../base/errors.ts';

/** The page could not be asked at all. That is neither a yes nor a no, so a plan cannot handle it. */
export class NoAnswer extends HelperError {}

export const KEPT_OUT = 'kept out by the sandbox';

const PAGE_MOVED = /context was destroyed|Cannot find context|detached|not attached|has been closed|is disposed|adopt/;
/** Playwright's log of an action has these lines. Its other lines may quote what was typed. */
const OBSTACLE = /element is not \w+|element is outside of the viewport|<.*> intercepts pointer events/g;

/** Whether the page went on to another document during the call, so that the call is worth another try. */
export function hasPageMoved(error: unknown): boolean {
  return !(error instanceof HelperError) && PAGE_MOVED.test(causeOf(error));
}

export function isTimeout(error: unknown): boolean {
  return error instanceof Error && error.name === 'TimeoutError';
}

/** Returns the first line of an error, without the name of Playwright's method. */
export function causeOf(error: unknown): string {
  const [first = ''] = stripVTControlCharacters(messageOf(error)).split('\n');
  return first.replace(/^\w+\.\w+: (Error: )?/, '');
}

/** Says what an action was still waiting for when its time ran out. */
export function obstacleOf(error: unknown): string | undefined {
  const last = stripVTControlCharacters(messageOf(error)).match(OBSTACLE)?.at(-1);
  return last?.replace(/^element/, 'it').replace(/ (from <.*> subtree )?intercepts pointer events/, ' covers it');
}
