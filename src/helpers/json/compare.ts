import type { Variables } from '../../base/settings.ts';
import { isJson, plural } from '../../base/text.ts';
import { Unanswerable } from '../unanswerable.ts';
import type { Jq } from './jq.ts';
import type { Input } from './jq-worker.ts';

export interface Comparison {
  isEqual: boolean;
  expected: string;
  actual: string;
}

/** jq's `env` is the plan's environment. */
export interface Filter {
  subject: string;
  variables: Variables;
}

/** The filter's one result, as compact JSON. */
async function resultOf(jq: Jq, input: Input, filter: Filter, signal: AbortSignal): Promise<string> {
  const hasEnv = Object.keys(filter.variables).length > 0;
  const program = `${hasEnv ? '$_env as $ENV | def env: $ENV; ' : ''}${filter.subject}`;
  const flags = hasEnv ? ['-c', '--argjson', '_env', JSON.stringify(filter.variables)] : ['-c'];
  const results = (await jq.run(input, program, flags, signal)).split('\n').filter(Boolean);
  if (results.length === 1) return results[0] as string;
  throw new Unanswerable(
    `the filter gives ${results.length === 0 ? 'no result' : `${plural(results.length, 'result')}, and not one`}`,
  );
}

/** As `jq -r` prints a scalar. A number stays text, so a large one stays exact. */
function asText(json: string): string {
  return json.startsWith('"') ? JSON.parse(json) : json;
}

export async function jsonValue(jq: Jq, input: Input, filter: Filter, signal: AbortSignal): Promise<string> {
  return asText(await resultOf(jq, input, filter, signal));
}

export async function compareJson(
  jq: Jq,
  input: Input,
  filter: Filter,
  expected: string,
  signal: AbortSignal,
): Promise<Comparison> {
  const result = await resultOf(jq, input, filter, signal);
  const actual = asText(result);
  if (actual === expected || !/^[[{]/.test(result) || !isJson(expected))
    return { isEqual: actual === expected, expected, actual };
  const isEqual = (await jq.run({ text: `[${result},${expected}]` }, '.[0] == .[1]', [], signal)) === 'true';
  if (isEqual) return { isEqual, expected, actual };
  // With sorted keys, and for long values a line for each, what differs stands out.
  const flags = expected.length + result.length > 120 ? ['-S'] : ['-cS'];
  const shown = (text: string): Promise<string> => jq.run({ text }, '.', flags, signal);
  return { isEqual, expected: await shown(expected), actual: await shown(result) };
}
