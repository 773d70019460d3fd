// These helpers make an HTTP request, each through one `HttpCall`.

import { HelperError, UsageError } from '../../../base/errors.ts';
import type { Bytes } from '../../../base/text.ts';
import { oneLine, shorten } from '../../../base/text.ts';
import type { Declaration, Finding } from '../core/declare.ts';
import { check, command } from '../core/declare.ts';
import { filterOf } from '../core/filters.ts';
import { afterDashes, BYTES, FILTER, optional, REGEX, SECONDS, TEXT, VALUE, withDefault } from '../core/parameters.ts';
import { NEW_REQUEST } from '../core/shell-facts.ts';
import type { HttpCall } from '../http/call.ts';
import { withHttp } from '../http/client.ts';
import { readOptions } from '../http/options.ts';
import type { Response } from '../http/response.ts';
import { waitForMatch } from '../http/waiting.ts';

const BODY_SHOWN = 300;
const USUAL_SECONDS = 60;
/** The message of a failed request names that request already. */
const asItIs = (cause: string): string => cause;

export const REQUEST_HELPERS: Declaration[] = [
  command({
    name: 'warden_http',
    parameters: { method: TEXT, url: TEXT, json: optional(BYTES), options: afterDashes('curl args') },
    summary: 'Makes a request as the signed-in user, and keeps the response',
    shell: NEW_REQUEST,
    explain: asItIs,
    run: withHttp(async (args, call) => {
      const { method, url, json = '' } = args;
      if (!/^[a-z]+$/i.test(method) || !url || /^--?[a-z][^\n]*$/i.test(json))
        throw new UsageError('warden_http takes a method, a URL, perhaps JSON, and perhaps -- and arguments for curl');
      if (!url.includes('://') && !call.request.text('base'))
        throw new UsageError(`warden_http needs SERVER_URL for the path ${url}`);
      await send(call, args, USUAL_SECONDS);
    }),
  }),
  command({
    name: 'warden_stream',
    parameters: { url: TEXT, regex: REGEX, seconds: withDefault(SECONDS, '30') },
    summary: 'Reads until the text matches, and keeps that as the response. Fails after that many seconds',
    shell: NEW_REQUEST,
    explain: asItIs,
    run: withHttp(({ url, regex, seconds }, call) => waitForMatch(call, url, regex, seconds)),
  }),
  command({
    name: 'warden_api_get',
    parameters: { url: TEXT },
    summary: 'Prints the body',
    shell: NEW_REQUEST,
    label: 'needs-server',
    explain: asItIs,
    run: withHttp(async ({ url }, call) =>
      call.context.replies.printing((await send(call, { method: 'GET', url })).body),
    ),
  }),
  command({
    name: 'warden_api_post',
    parameters: { url: TEXT, json: BYTES },
    summary: 'Prints the body',
    shell: NEW_REQUEST,
    label: 'needs-server',
    explain: asItIs,
    run: withHttp(async (args, call) =>
      call.context.replies.printing((await send(call, { method: 'POST', ...args })).body),
    ),
  }),
  command({
    name: 'warden_api_status',
    parameters: { method: TEXT, url: TEXT, json: optional(BYTES) },
    summary: 'Prints the status',
    shell: NEW_REQUEST,
    label: 'needs-server',
    explain: asItIs,
    run: withHttp(async (args, call) => (await send(call, args)).status),
  }),
  check({
    name: 'warden_api_status_eq',
    parameters: { id: TEXT, expected: VALUE, method: TEXT, url: TEXT, json: optional(BYTES) },
    summary: 'A request has this status',
    shell: NEW_REQUEST,
    label: 'needs-server',
    find: withHttp(async (args, call): Promise<Finding> => {
      const { expected, method, url } = args;
      const { mask } = call.context;
      const exchange = call.begin(`${method} ${url}`);
      const response = await send(call, args).catch((error: unknown) => {
        if (!(error instanceof HelperError)) throw error;
      });
      if (response?.status === expected) return { status: 'pass', detail: `${method} ${url} answered ${expected}` };
      const got = response?.status ?? `no complete answer: ${exchange.problem}`;
      // The body is cut after it is masked, so that no secret is cut in two.
      const body = response ? shorten(oneLine(mask(response.readable(mask))).trim(), BODY_SHOWN) : '';
      return { detail: `${method} ${url}: expected ${expected}, got ${got}${body && `\nBody: ${body}`}` };
    }),
  }),
  command({
    name: 'warden_api_json_path',
    parameters: { url: TEXT, filter: FILTER },
    summary:
      'Makes a GET request and prints a value, or nothing if the value is missing. A filter that errs is an error',
    shell: NEW_REQUEST,
    label: 'needs-server',
    explain: (cause, { filter }) => `warden_api_json_path ${filter.source}: ${cause}`,
    run: withHttp(async ({ url, filter }, call) => {
      const { json, bytes, status } = await send(call, { method: 'GET', url });
      if (bytes.length === 0 && Number(status) >= 500) throw new HelperError(`${url} answered ${status} with no body`);
      const printed = bytes.length === 0 ? '' : await (await filterOf(filter, call)).valuesIn(json);
      return call.context.replies.printing(Buffer.from(printed && `${printed}\n`));
    }),
  }),
];

interface Wanted {
  method: string;
  url: string;
  json?: Bytes;
  options?: Bytes[];
}

function send(
  call: HttpCall,
  { method: given, url, json, options: words = [] }: Wanted,
  seconds?: number,
): Promise<Response> {
  const method = given.toUpperCase();
  call.begin(`${method} ${url}`);
  const options = { seconds, ...readOptions(words) };
  if (json) options.parts.push(['data-raw', json]);
  return call.send({ method, address: url, options, type: json ? 'application/json' : undefined });
}
