import type { Handler } from '../caller.ts';
import { check, differing } from '../check.ts';

export const equals: Handler = (request, caller) => {
  const [sql, parameters] = [request.text('sql'), request.all('parameter')];
  const text = [sql, ...parameters.map((value, at) => `$${at + 1} = ${value}`)].join('\n');
  return check(
    request,
    caller,
    async () =>
      differing(
        request.text('expected'),
        await caller.queries.value(sql, parameters, request.variables(), caller.signalOf(request)),
      ),
    () => [{ kind: 'query', title: 'The query', text }],
  );
};
