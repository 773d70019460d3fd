// Carries out `warden_authed_curl`. The calling shell runs curl with the plan's arguments, and gets curl's output and
// status. The runner keeps only the head of the response.

import { readFileSync, rmSync, statSync } from 'node:fs';
import { HelperError, UsageError } from '../../../base/errors.ts';
import { ifPresent } from '../../../base/files.ts';
import type { Bytes } from '../../../base/text.ts';
import { fromBytes, shellQuote, toBytes } from '../../../base/text.ts';
import type { HttpCall } from './call.ts';
import { headerLines } from './curl.ts';
import { type Header, type Options, readOptions } from './options.ts';
import { Response } from './response.ts';

/** Output of more bytes than this is taken for a download, and is not searched for secrets. */
const LARGEST_SEARCHED = 50e6;
/** curl itself keeps `Authorization` and `Cookie` from another origin, and `Origin` is no credential. */
const SAFE_WITH_REDIRECTS = /^(authorization|cookie|origin)$/i;
const TAKES_AN_ADDRESS = /^(-[xw]|--(proxy|preproxy|doh-url|write-out))$/;
const CURL_STATUS = { noAnswer: 7, errorStatus: 22, timedOut: 28 };

/** `own` are the plan's arguments for curl. Returns curl's status. */
export async function authedCurl(call: HttpCall, own: readonly Bytes[]): Promise<number> {
  const { request, context, session, files, secrets } = call;
  const { replies } = context;
  const exchange = call.begin('warden_authed_curl');
  const options = readOptions(own);
  const replaced = headersNamedIn(options);
  const headers = session.headersFor(request).filter(([name]) => !replaced.includes(name.toLowerCase()));
  const couldLeak = (call.isCustom || headers.some(wouldFollow)) && !options.trustsAll;
  if (couldLeak && options.follows) return followInRunner(call, options);
  secrets.inHeaders(headers);
  secrets.inCurlWords(own);
  call.loadCookies();
  const lines = replies.newFile(headerLines(headers));
  const head = replies.newFile();
  const output = replies.newFile();
  const jar = call.jar || toBytes(replies.newFile());
  const given = options.cookies.flatMap((pairs) => pairs.split(/; */)).map((pair) => pair.split('=', 1)[0]);
  // curl would send a cookie of the session as well as the request's own cookie of that name.
  const withheld = session.cookies.save(files, jar, (name) => replaced.includes('cookie') || given.includes(name));
  const words = [toBytes(output), call.curl, '-H', `@${toBytes(lines)}`, '-b', jar, '-c', jar, '-D', toBytes(head)];
  const all = [...words, ...own, ...(couldLeak ? ['--no-location'] : [])];
  const command = `_warden_copying ${all.map(shellQuote).join(' ')}`;
  const status = await context.runInShell(request, command);
  call.loadCookies(jar);
  if (withheld.length > 0) session.cookies.restore(withheld, files, jar);
  const text = ifPresent(() => readFileSync(head, 'latin1'));
  const printed = ifPresent(() => (statSync(output).size > LARGEST_SEARCHED ? '' : readFileSync(output, 'utf8'))) ?? '';
  for (const path of [lines, head, output]) rmSync(path, { force: true });
  exchange.problem = status ? `curl status ${status}` : 'its own -D has taken the headers';
  if (text && [0, CURL_STATUS.errorStatus].includes(status)) {
    exchange.response = new Response(text, Buffer.alloc(0));
    exchange.response.dropBody('warden_authed_curl prints its body, and keeps none; use warden_http');
    secrets.inResponse(exchange.response, () => printed);
  } else secrets.inBody(printed);
  return status;
}

function wouldFollow([name]: Header): boolean {
  return !SAFE_WITH_REDIRECTS.test(name);
}

/** curl would take the session's headers to any origin, so the runner follows the redirects, as for `warden_http`. */
async function followInRunner(call: HttpCall, given: Options): Promise<number> {
  const isAddress = (word: Bytes, at: number): boolean =>
    /^https?:\/\//i.test(word) && !TAKES_AN_ADDRESS.test(given.forCurl[at - 1] ?? '');
  const [address, ...more] = given.forCurl.filter(isAddress);
  if (!address || more.length > 0)
    throw new UsageError('with -L, warden_authed_curl takes one address, which starts with http:// or https://');
  const output = given.output ?? '-';
  const isInclude = (word: Bytes): boolean => output === '-' && /^(-i|--include)$/.test(word);
  const options: Options = {
    ...given,
    forCurl: given.forCurl.filter((word, at) => word !== '--url' && !isAddress(word, at) && !isInclude(word)),
    output,
    dropsErrors: given.failsOnError === 'without its body',
  };
  if (options.method === 'HEAD' || given.forCurl.some(isInclude)) options.headOutput ??= output;
  try {
    const { status } = await call.send({ method: usualMethodOf(options), address: fromBytes(address), options });
    return options.failsOnError && Number(status) >= 400 ? CURL_STATUS.errorStatus : 0;
  } catch (error) {
    if (!(error instanceof HelperError)) throw error;
    call.deliver('/dev/stderr', Buffer.from(`${error.message}\n`));
    return error.message.includes('timed out') ? CURL_STATUS.timedOut : CURL_STATUS.noAnswer;
  }
}

function usualMethodOf({ parts, dataInQuery }: Options): string {
  if (parts.length === 0 || dataInQuery) return 'GET';
  return parts.some(([option]) => option === 'upload-file') ? 'PUT' : 'POST';
}

/** Returns the names, in lower case, of the headers that the plan's options set. */
function headersNamedIn({ headers, user }: Options): string[] {
  const names = headers.map((line) => line.replace(/[:;].*/s, '').toLowerCase());
  return user === undefined ? names : [...names, 'authorization'];
}
