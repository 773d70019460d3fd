// Checks of a plain value.
import { asNumber } from '../base/text.ts';
import type { Handler } from './caller.ts';
import { check } from './check.ts';
import { compareNumbers } from './json/exact.ts';
import { Misuse } from './unanswerable.ts';

const OPEN = '-';

/** `warden_contains` and `warden_lacks` */
export const holdsPart: Handler = (request, caller) =>
  check(request, caller, () => {
    const [part, isWanted] = [request.bytes('part'), request.name === 'contains'];
    if (!part)
      throw new Misuse(
        `warden_${request.name} was given an empty part for ${request.text('name')}, which any text holds`,
      );
    if (request.bytes('actual')?.includes(part) === isWanted) return undefined;
    return {
      detail: `it ${isWanted ? 'lacks' : 'contains'} '${request.text('part')}'`,
      actual: request.text('actual'),
    };
  });

export const between: Handler = (request, caller) =>
  check(request, caller, () => {
    const { min, max, actual } = request.texts('min', 'max', 'actual');
    const isAbove = (a: string, b: string): boolean => a !== OPEN && b !== OPEN && compareNumbers(a, b) > 0;
    if ([min, max].some((end) => end !== OPEN && asNumber(end) === undefined) || isAbove(min, max))
      throw new Misuse(
        `warden_between takes a lower and an upper end, each a number or -, and not '${min}' and '${max}'`,
      );
    if (asNumber(actual) === undefined) return { detail: 'it is no number', actual };
    if (isAbove(min, actual)) return { detail: `it is below ${min}`, actual };
    return isAbove(actual, max) ? { detail: `it is above ${max}`, actual } : undefined;
  });
