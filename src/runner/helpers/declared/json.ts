// These helpers read JSON from the last response, or from a text that is their last argument.

import { HelperError, UsageError } from '../../../base/errors.ts';
import { plural, shorten } from '../../../base/text.ts';
import type { CheckInvocation, Declaration, Finding, Invocation } from '../core/declare.ts';
import { check, command } from '../core/declare.ts';
import { filterOf } from '../core/filters.ts';
import type { FilterSource } from '../core/parameters.ts';
import { FILTER, JSON_INPUT, optional, rest, shownAs, TEXT, VALUE, withDefault } from '../core/parameters.ts';
import { LAST_RESPONSE } from '../core/shell-facts.ts';
import { exchangesOf, lastResponse } from '../http/exchanges.ts';
import { JsonDocument } from '../json/document.ts';
import { areEqual, digitsOf, parseExactly, written } from '../json/exact.ts';
import type { Filter, FilterResult } from '../json/filter.ts';
import { plainPath } from '../json/path.ts';
import type { Pattern } from '../json/pattern.ts';
import { readPattern } from '../json/pattern.ts';

const PATHS_SHOWN = 50;
const LONGEST_LINE = 120;
const INPUT = optional(JSON_INPUT);
const PATTERN_PARAMETERS = {
  id: TEXT,
  pattern: TEXT,
  filter: shownAs('[filter]', withDefault(FILTER, '.')),
  json: INPUT,
};

export const JSON_HELPERS: Declaration[] = [
  check({
    name: 'warden_json_eq',
    parameters: { id: TEXT, expected: VALUE, filter: FILTER, json: INPUT },
    summary: 'A jq filter gives exactly the expected value. The JSON is the last response by default',
    shell: LAST_RESPONSE,
    find: (args, invocation) =>
      checkResult(args, invocation, async ({ value, text }, filter) => {
        const { expected } = args;
        const wanted = typeof value === 'string' ? expected : parseExactly(expected);
        if (areEqual(value, wanted)) return undefined;
        const actual = await text();
        if (typeof value !== 'object' || value === null || digitsOf(value) || wanted === undefined)
          return { expected, actual };
        const isLong = expected.length + actual.length > LONGEST_LINE;
        return { expected: await filter.laidOut(expected, isLong), actual: await filter.laidOut(actual, isLong) };
      }),
  }),
  check({
    name: 'warden_json_like',
    parameters: PATTERN_PARAMETERS,
    summary: "The JSON, or the filter's one result, fits a pattern",
    shell: LAST_RESPONSE,
    find(args, invocation) {
      const pattern = readPattern(args.pattern);
      return checkResult(args, invocation, async ({ value }, filter, document) => {
        const isAbsent = value === null && (await filter.findsNothingIn(document));
        const path = plainPath(filter.source);
        const lines = pattern(isAbsent ? undefined : value, path ?? []);
        return lines.length > 0 ? listing(path ? [] : [`In ${filter.source}:`], lines, invocation) : undefined;
      });
    },
  }),
  listCheck('warden_json_has', 'Some item of that list fits the pattern', (misses, source, invocation) => {
    const [closest = []] = misses.toSorted((a, b) => a.length - b.length);
    const heading = `none of the ${plural(misses.length, 'item')} in ${source} fits. The closest:`;
    return closest.length > 0 ? listing([heading], closest, invocation) : undefined;
  }),
  listCheck(
    'warden_json_each',
    'Every item of that list fits the pattern. An empty list fails',
    (misses, source, invocation) => {
      const misfits = misses.filter((lines) => lines.length > 0);
      const heading = `${misfits.length} of the ${plural(misses.length, 'item')} in ${source} did not fit:`;
      return misfits.length > 0 ? listing([heading], misfits.flat(), invocation) : undefined;
    },
  ),
  command({
    name: 'warden_json',
    parameters: { filter: FILTER, json: INPUT },
    summary: "Prints a jq filter's one result. An absent key is an error",
    shell: LAST_RESPONSE,
    explain: (cause, { filter }) => `warden_json ${filter.source}: ${cause}`,
    async run(args, invocation) {
      const document = documentOf(args.json, invocation);
      const filter = await filterOf(args.filter, invocation);
      const { value, text } = await filter.resultIn(document);
      if (value === null && (await filter.findsNothingIn(document)))
        throw new HelperError('there is no such key or item');
      return invocation.context.replies.printing(Buffer.from(`${await text()}\n`));
    },
  }),
  command({
    name: 'warden_object',
    parameters: { fields: shownAs('[name=text | name:=json]…', rest(TEXT, 0)) },
    summary: 'Prints a JSON object',
    run({ fields }, { context }) {
      const members = new Map<string, string>();
      for (const field of fields) {
        const [, key = '', isJson, text = ''] = /^([^=]+?)(:?)=(.*)$/s.exec(field) ?? [];
        if (!key || key === ':') throw new UsageError('warden_object takes name=text and name:=json');
        const value = isJson ? parseExactly(text) : text;
        if (value === undefined) throw new UsageError(`warden_object takes JSON after ${key}:=, and not '${text}'`);
        members.set(key, `${JSON.stringify(key)}:${written(value)}`);
      }
      return context.replies.printing(Buffer.from(`{${[...members.values()].join(',')}}\n`));
    },
  }),
];

/** Declares a check of a non-empty list. For each item, `judge` gets the lines that say how it misses the pattern. */
function listCheck(
  name: `warden_${string}`,
  summary: string,
  judge: (misses: ReturnType<Pattern>[], source: string, invocation: Invocation) => Finding,
): Declaration {
  return check({
    name,
    parameters: PATTERN_PARAMETERS,
    summary,
    shell: LAST_RESPONSE,
    find(args, invocation) {
      const pattern = readPattern(args.pattern);
      return checkResult(args, invocation, ({ value }, { source }) => {
        if (!Array.isArray(value)) return { detail: `${source} is no list`, actual: written(value) };
        if (value.length === 0) return { detail: `${source} is an empty list` };
        const path = plainPath(source) ?? [];
        const misses = value.map((item, at) => pattern(item, [...path, at]));
        return judge(misses, source, invocation);
      });
    },
  });
}

/** Checks a filter's one result, and names the filter in a failure. */
async function checkResult(
  args: { filter: FilterSource; json: string | undefined },
  invocation: CheckInvocation,
  find: (result: FilterResult, filter: Filter, document: JsonDocument) => Finding | Promise<Finding>,
): Promise<Finding> {
  const { source } = args.filter;
  try {
    const document = documentOf(args.json, invocation);
    const filter = await filterOf(args.filter, invocation);
    const finding = await find(await filter.resultIn(document), filter, document);
    return finding && { detail: source, ...finding };
  } catch (error) {
    throw error instanceof HelperError ? new HelperError(`${source}: ${error.message}`) : error;
  }
}

function documentOf(text: string | undefined, invocation: Invocation & Partial<CheckInvocation>): JsonDocument {
  if (text === undefined) return lastResponse(invocation).json;
  exchangesOf(invocation.context).takeArgument(invocation.request);
  invocation.show?.(() => ({ kind: 'query', title: 'The JSON', text }));
  return new JsonDocument(text, 'the text');
}

/** Each line is cut after it is masked, so that no secret is cut in two. */
function listing(heading: readonly string[], lines: readonly string[], { context }: Invocation): Finding {
  const shown = lines.slice(0, PATHS_SHOWN).map((line) => shorten(context.mask(line), 400));
  const more = lines.length > PATHS_SHOWN ? [`and ${lines.length - PATHS_SHOWN} more`] : [];
  return { detail: [...heading, ...shown, ...more].join('\n') };
}
