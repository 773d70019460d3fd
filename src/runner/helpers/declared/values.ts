// These helpers check a plain value that the plan passes to them.

import { UsageError } from '../../../base/errors.ts';
import { asNumber, fromBytes } from '../../../base/text.ts';
import type { Declaration } from '../core/declare.ts';
import { check, inBash } from '../core/declare.ts';
import { BYTES, TEXT, VALUE, VALUE_BYTES } from '../core/parameters.ts';
import { IN_CHILD } from '../core/shell-facts.ts';
import { UNSEEN_VALUE } from '../core/unseen.ts';
import { compareNumbers } from '../json/exact.ts';

const OPEN = '-';
const WHOLE_PAGE = /^\s*<(!doctype html|html)\b/i;

function partCheck(name: `warden_${string}`, summary: string, isWanted: boolean): Declaration {
  return check({
    name,
    parameters: { id: TEXT, part: BYTES, actual: VALUE_BYTES },
    summary,
    shell: IN_CHILD,
    async find({ id, part, actual }, { request, context }) {
      if (!part) throw new UsageError(`${name} was given an empty part for ${id}, which any text holds`);
      if (!actual && !isWanted && request.text('child')) return { detail: UNSEEN_VALUE };
      if (actual.includes(part) === isWanted) return undefined;
      const detail = `the value ${isWanted ? 'lacks' : 'contains'} '${fromBytes(part)}'`;
      // The start of a page is only its head, which says nothing about the words that are missing.
      if (!(isWanted && WHOLE_PAGE.test(actual)) || /[<>=]/.test(part)) return { detail, actual: fromBytes(actual) };
      const { htmlAsText } = await import('../http/html-text.ts');
      return { detail: `${detail}. As text`, actual: htmlAsText(context.mask(fromBytes(actual))) };
    },
  });
}

export const VALUE_CHECKS: Declaration[] = [
  inBash({
    name: 'warden_eq',
    parameters: { id: TEXT, expected: VALUE, actual: VALUE },
    summary: 'The two values are exactly equal',
    traits: ['asserts', 'checks'],
  }),
  inBash({
    name: 'warden_match',
    parameters: { id: TEXT, regex: TEXT, actual: VALUE },
    summary: "The value matches, as with bash's `=~`",
    traits: ['asserts', 'checks'],
  }),
  partCheck('warden_contains', 'The value holds this text', true),
  partCheck('warden_lacks', 'The value does not hold this text', false),
  check({
    name: 'warden_between',
    parameters: { id: TEXT, min: TEXT, max: TEXT, actual: VALUE },
    summary: 'The value is a number in this range, ends included. `-` leaves an end open',
    find({ min, max, actual }) {
      const isAbove = (a: string, b: string): boolean => a !== OPEN && b !== OPEN && compareNumbers(a, b) > 0;
      if ([min, max].some((end) => end !== OPEN && asNumber(end) === undefined) || isAbove(min, max))
        throw new UsageError(
          `warden_between takes a lower and an upper end, each a number or -, and not '${min}' and '${max}'`,
        );
      if (asNumber(actual) === undefined) return { detail: 'it is no number', actual };
      if (isAbove(min, actual)) return { detail: `it is below ${min}`, actual };
      return isAbove(actual, max) ? { detail: `it is above ${max}`, actual } : undefined;
    },
  }),
];
