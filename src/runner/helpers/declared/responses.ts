// These helpers read the last response.

import { HelperError } from '../../../base/errors.ts';
import { toBytes } from '../../../base/text.ts';
import type { Declaration } from '../core/declare.ts';
import { check, command, differing } from '../core/declare.ts';
import { TEXT, VALUE } from '../core/parameters.ts';
import { LAST_RESPONSE } from '../core/shell-facts.ts';
import { lastResponse } from '../http/exchanges.ts';
import type { Response } from '../http/response.ts';

export const RESPONSE_HELPERS: Declaration[] = [
  check({
    name: 'warden_status_eq',
    parameters: { id: TEXT, expected: VALUE },
    summary: 'The last response has this status',
    shell: LAST_RESPONSE,
    find: ({ expected }, invocation) => differing(expected, lastResponse(invocation).status, 'status'),
  }),
  check({
    name: 'warden_header_eq',
    parameters: { id: TEXT, expected: VALUE, name: TEXT },
    summary: 'The last response has this header',
    shell: LAST_RESPONSE,
    find: ({ expected, name }, invocation) =>
      differing(expected, headerOf(lastResponse(invocation), name), `the ${name} header`),
  }),
  command({
    name: 'warden_status',
    parameters: {},
    summary: 'Prints the status of the last response',
    shell: LAST_RESPONSE,
    run: (_, invocation) => `${lastResponse(invocation).status}\n`,
  }),
  command({
    name: 'warden_header',
    parameters: { name: TEXT },
    summary: 'Prints a header of the last response. A missing header is an error',
    shell: LAST_RESPONSE,
    explain: (cause, { name }) => `warden_header ${name}: ${cause}`,
    run: ({ name }, invocation) => toBytes(`${headerOf(lastResponse(invocation), name)}\n`),
  }),
  command({
    name: 'warden_body',
    parameters: {},
    summary: 'Prints the body of the last response',
    shell: LAST_RESPONSE,
    run(_, invocation) {
      const { replies } = invocation.context;
      const response = lastResponse(invocation);
      const file = response.plainFile;
      return file ? replies.printingFile(file.unchangedPath()) : replies.printing(response.body);
    },
  }),
];

function headerOf(response: Response, name: string): string {
  const value = response.header(name);
  if (value === undefined) throw new HelperError(`the response has no header ${name}`);
  return value;
}
