import { plural, shorten } from '../../base/text.ts';
import type { Request } from '../../events/request.ts';
import type { Caller, Handler } from '../caller.ts';
import { check, type Finding, type Show } from '../check.ts';
import { responseFor } from '../http/handlers.ts';
import { Misuse, Unanswerable } from '../unanswerable.ts';
import { JsonDocument } from './document.ts';
import { areEqual, digitsOf, parseExactly, written } from './exact.ts';
import { Filter, type FilterResult } from './filter.ts';
import { plainPath } from './path.ts';
import { readPattern } from './pattern.ts';

const PATHS_SHOWN = 50;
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

export const like: Handler = (request, caller) => {
  const pattern = readPattern(request.text('pattern'));
  return checkResult(request, caller, async ({ value }, filter, document) => {
    const isAbsent = value === null && (await filter.findsNothingIn(document));
    const lines = pattern(isAbsent ? undefined : value, plainPath(filter.source) ?? []);
    const heading = plainPath(filter.source) ? [] : [`In ${filter.source}:`];
    return lines.length > 0 ? { detail: listed(heading, lines, caller) } : undefined;
  });
};

export const has: Handler = (request, caller) => {
  const pattern = readPattern(request.text('pattern'));
  return checkResult(request, caller, ({ value }, { source }) => {
    if (!Array.isArray(value)) return { detail: `${source} is no list`, actual: written(value) };
    const misses = value.map((item, at) => pattern(item, [...(plainPath(source) ?? []), at]));
    const [closest] = misses.toSorted((a, b) => a.length - b.length);
    if (!closest) return { detail: `${source} is an empty list` };
    const heading = `none of the ${plural(value.length, 'item')} in ${source} fits. The closest:`;
    return closest.length > 0 ? { detail: listed([heading], closest, caller) } : undefined;
  });
};

/** Each is cut after it is masked, so that no secret is cut in two. */
function listed(heading: readonly string[], lines: readonly string[], { mask }: Caller): string {
  const rest = lines.length > PATHS_SHOWN ? [`and ${lines.length - PATHS_SHOWN} more`] : [];
  return [...heading, ...lines.slice(0, PATHS_SHOWN).map((line) => shorten(mask(line), 400)), ...rest].join('\n');
}

export const object: Handler = (request, { replies }) => {
  const fields = new Map<string, string>();
  for (const word of request.all('field')) {
    const [, key = '', isJson, text = ''] = /^([^=]+?)(:?)=(.*)$/s.exec(word) ?? [];
    if (!key || key === ':') throw new Misuse('warden_object takes name=text and name:=json');
    const value = isJson ? parseExactly(text) : text;
    if (value === undefined) throw new Misuse(`warden_object takes JSON after ${key}:=, and not '${text}'`);
    fields.set(key, `${JSON.stringify(key)}:${written(value)}`);
  }
  return replies.printing(Buffer.from(`{${[...fields.values()].join(',')}}\n`));
};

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
  find: (result: FilterResult, filter: Filter, document: JsonDocument) => Finding | Promise<Finding>,
): ReturnType<Handler> {
  const filter = Filter.of(request, caller);
  return check(request, caller, async (show) => {
    try {
      const document = documentOf(request, caller, show);
      const finding = await find(await filter.resultIn(document), filter, document);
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
