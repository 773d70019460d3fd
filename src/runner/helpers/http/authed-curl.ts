// The sender runs curl with its own arguments, and gets its output and status. The head is all that is kept.

import { readFileSync, rmSync, statSync } from 'node:fs';
import { ifPresent } from '../../../base/files.ts';
import type { Bytes } from '../../../base/text.ts';
import { shellQuote, toBytes } from '../../../base/text.ts';
import type { HttpCall } from './call.ts';
import { headerLines } from './curl.ts';
import { type Options, readOptions } from './options.ts';
import { Response } from './response.ts';

/** A larger output is a download, and is not searched for secrets. */
const LARGEST_SEARCHED = 50e6;

/** `own` are the plan's arguments for curl. Returns curl's status. */
export async function authedCurl(call: HttpCall, own: readonly Bytes[]): Promise<number> {
  const { request, context, session, files, secrets } = call;
  const { replies } = context;
  const exchange = call.begin('warden_authed_curl');
  const options = readOptions(own);
  const replaced = headersNamedIn(options);
  const headers = session.headersFor(request).filter(([name]) => !replaced.includes(name.toLowerCase()));
  secrets.inHeaders(headers);
  secrets.inCurlWords(own);
  call.loadCookies();
  const [lines, head, output] = [replies.newFile(headerLines(headers)), replies.newFile(), replies.newFile()];
  const jar = call.jar || toBytes(replies.newFile());
  const given = options.cookies.flatMap((pairs) => pairs.split(/; */)).map((pair) => pair.split('=', 1)[0]);
  // curl would send the session's beside the request's own.
  const withheld = session.cookies.save(files, jar, (name) => replaced.includes('cookie') || given.includes(name));
  const words = [toBytes(output), call.curl, '-H', `@${toBytes(lines)}`, '-b', jar, '-c', jar, '-D', toBytes(head)];
  const command = `_warden_copying ${[...words, ...own].map(shellQuote).join(' ')}`;
  const status = await context.runInShell(request, command);
  call.loadCookies(jar);
  if (withheld.length > 0) session.cookies.restore(withheld, files, jar);
  const text = ifPresent(() => readFileSync(head, 'latin1'));
  const printed = ifPresent(() => (statSync(output).size > LARGEST_SEARCHED ? '' : readFileSync(output, 'utf8'))) ?? '';
  for (const path of [lines, head, output]) rmSync(path, { force: true });
  exchange.problem = status ? `curl status ${status}` : 'its own -D has taken the headers';
  if (text && [0, 22].includes(status)) {
    exchange.response = new Response(text, Buffer.alloc(0));
    exchange.response.dropBody('warden_authed_curl prints its body, and keeps none; use warden_http');
    secrets.inResponse(exchange.response, () => printed);
  } else secrets.inBody(printed);
  return status;
}

/** In lower case. */
function headersNamedIn({ headers, user }: Options): string[] {
  const names = headers.map((line) => line.replace(/[:;].*/s, '').toLowerCase());
  return user === undefined ? names : [...names, 'authorization'];
}
