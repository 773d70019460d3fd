import type { Request } from '../../events/request.ts';
import type { Caller, Handler } from '../caller.ts';
import { check, type Finding, type Show } from '../check.ts';
import { responseFor } from '../http/handlers.ts';
import { Unanswerable } from '../unanswerable.ts';
import { JsonDocument } from './document.ts';
import { areEqual, digitsOf, parseExactly } from './exact.ts';
import { Filter, type FilterResult } from './filter.ts';

const LONGEST_LINE = 120;

export const equals: Handler = (request, caller) =>
  checkResult(request, caller, async ({ value, text }, filter) => {
    const expected = request.text('expected');
    const wanted = typeof value === 'string' ? expected : parseExactly(expected);
    if (areEqual(value, wanted)) return undefined;
    const actual = await text();
    if (typeof value !== 'object' || value === null || digitsOf(value) || wanted === undefined)
      return { expected, actual };
    const isLong = expected.length + actual.length > LONGEST_LINE;
    return { expected: await filter.laidOut(expected, isLong), actual: await filter.laidOut(actual, isLong) };
  });

export const read: Handler = async (request, caller) => {
  const [document, filter] = [documentOf(request, caller), Filter.of(request, caller)];
  const { value, text } = await filter.resultIn(document);
  if (value === null && (await filter.findsNothingIn(document))) throw new Unanswerable('there is no such key or item');
  return caller.replies.printing(Buffer.from(`${await text()}\n`));
};

/** A check of a filter's one result. Its failure names the filter. */
function checkResult(
  request: Request,
  caller: Caller,
  find: (result: FilterResult, filter: Filter) => Finding | Promise<Finding>,
): ReturnType<Handler> {
  const filter = Filter.of(request, caller);
  return check(request, caller, async (show) => {
    try {
      const finding = await find(await filter.resultIn(documentOf(request, caller, show)), filter);
      return finding && { detail: filter.source, ...finding };
    } catch (error) {
      throw error instanceof Unanswerable ? new Unanswerable(`${filter.source}: ${error.message}`) : error;
    }
  });
}

function documentOf(request: Request, caller: Caller, show?: Show): JsonDocument {
  const text = request.optional('json');
  if (text === undefined) return responseFor(request, caller, show).json;
  caller.exchanges.takeArgument(request);
  show?.(() => ({ kind: 'query', title: 'The JSON', text }));
  return new JsonDocument(text, 'the text');
}
