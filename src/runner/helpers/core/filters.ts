import { fromBytes } from '../../../base/text.ts';
import { Filter } from '../json/filter.ts';
import type { Invocation } from './declare.ts';
import type { FilterSource } from './parameters.ts';

/** Makes the filter for a helper's argument. The shell is asked for its variables only if the filter may read them. */
export async function filterOf({ source, args }: FilterSource, { request, context }: Invocation): Promise<Filter> {
  const listed = /env|ENV/.test(source) ? await context.readFromShell(request, '_warden_call print_exported') : '';
  const pairs = fromBytes(listed).split('\0').filter(Boolean);
  const variables = Object.fromEntries(pairs.map((pair) => pair.split(/=(.*)/s, 2)));
  return new Filter(source, context.parts.jq, context.signalOf(request), variables, args);
}
