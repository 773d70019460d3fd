// Sends a request through the real curl, which the calling shell runs. direct.ts has the usual route.

import { readFileSync, rmSync, statSync } from 'node:fs';
import { LARGEST_BODY_MB, tooLarge } from '../../../base/encodings.ts';
import { HelperError } from '../../../base/errors.ts';
import { ifPresent } from '../../../base/files.ts';
import { type Bytes, fromBytes, shellQuote, toBytes } from '../../../base/text.ts';
import type { Request } from '../../../machine/channel/request.ts';
import { processesOf, signal } from '../../../machine/process/processes.ts';
import type { HelperContext } from '../core/context.ts';
import { isWorthSaving, targetOf } from './addresses.ts';
import type { Answered, Hop } from './hop.ts';
import { type Header, headerIn } from './options.ts';
import { Response } from './response.ts';
import { sparingly } from './sparingly.ts';

const TIMED_OUT = 28;
const LOOK_MS = 10;
/** curl adds these headers by itself unless it is told not to. */
const DEFAULTS = ['User-Agent', 'Accept'];

/** `command` is the function of the shell that runs curl. */
export async function sendByCurl(
  hop: Hop,
  command: string,
  request: Request,
  { replies, parts }: HelperContext,
): Promise<Answered> {
  const { method, url, headers, body, forCurl, deadline, savesTo, isEnough } = hop;
  const lacking = [...DEFAULTS, ...(body ? ['Content-Type'] : [])].filter(
    (name) => headerIn(headers, name) === undefined,
  );
  const isEmptyPost =
    !body &&
    headerIn(headers, 'content-length') === undefined &&
    /^(POST|PUT|PATCH)$/.test(method) &&
    !forCurl.some((word) => /^--(data|json|form|upload)/.test(word));
  const lines = headerLines([...headers, ...(isEmptyPost ? [['Content-Length', '0'] as Header] : [])], lacking);
  const files = {
    headers: replies.newFile(lines),
    sent: replies.newFile(body),
    head: replies.newFile(),
    body: replies.newFile(),
    printed: replies.newFile(),
    said: replies.newFile(),
  };
  const read = (path: string): Buffer => ifPresent(() => readFileSync(path)) ?? Buffer.alloc(0);
  // Only the answer shows whether it is a redirect to follow, whose body must not replace the file.
  const savesAtOnce = savesTo !== undefined && !hop.options.follows;
  const words = [
    '-g',
    ...(method === 'HEAD' ? ['--head'] : ['-X', method]),
    '-H',
    `@${toBytes(files.headers)}`,
    ...(body ? ['--data-binary', `@${toBytes(files.sent)}`] : []),
    ...(hop.options.isInsecure ? ['-k'] : []),
    ...(Number.isFinite(deadline) ? ['--max-time', String(Math.max(1, deadline - Date.now()) / 1000)] : []),
    ...(isEnough ? ['--no-buffer'] : []),
    ...(hop.path ? ['--path-as-is'] : []),
    ...(savesTo?.isDecoded ? ['--compressed'] : []),
    ...forCurl,
    // A file of `-K` could ask curl to follow a redirect, and curl would take the credentials along.
    '--no-location',
    '-o',
    savesAtOnce ? savesTo.name : toBytes(files.body),
    '-D',
    toBytes(files.head),
    '--url',
    url.origin + targetOf(hop),
  ];
  const into = toBytes(`>|${shellQuote(files.printed)} 2>|${shellQuote(files.said)}`);
  let hasEnough = false;
  const look = (): void => {
    const head = read(files.head).toString('latin1');
    try {
      hasEnough ||= /\n\r?\n$/.test(head) && isEnough?.(new Response(head, read(files.body), true)) === true;
    } catch {
      // A body that cannot be read is reported once curl has ended.
    }
    if (hasEnough)
      for (const found of processesOf([parts.shell])) if (found.words.includes(files.body)) signal(found, 'SIGTERM');
  };
  const looking = isEnough && setInterval(sparingly(look), LOOK_MS);
  try {
    const status = await replies.runInShell(
      request,
      `${command} ${words.map(shellQuote).join(' ')} ${into}`,
      hop.signal,
    );
    const head = read(files.head).toString('latin1');
    const isCut = status !== 0 && (hasEnough || (isEnough !== undefined && status === TIMED_OUT));
    if ((status !== 0 && !isCut) || !head) {
      const said = fromBytes(read(files.said).toString('latin1')).trim().split('\n');
      throw new HelperError(said.findLast((line) => !line.includes('--help')) || `curl status ${status}`);
    }
    const printed = read(files.printed);
    const headOnly = new Response(head, Buffer.alloc(0));
    if (method === 'HEAD') return { response: headOnly, printed };
    if (savesTo && isWorthSaving(headOnly, hop.options)) {
      if (!savesAtOnce) savesTo.copyFrom(files.body);
      return { response: new Response(head, savesTo.finish()), printed };
    }
    if ((ifPresent(() => statSync(files.body).size) ?? 0) > LARGEST_BODY_MB * 1e6) throw tooLarge();
    return { response: new Response(head, read(files.body), isCut), printed };
  } finally {
    clearInterval(looking);
    for (const path of Object.values(files)) rmSync(path, { force: true });
  }
}

/** Makes the file for curl's `-H @file`, which keeps credentials out of `ps`. */
export function headerLines(headers: readonly Header[], takenAway: readonly string[] = []): Buffer {
  const lines: Bytes[] = [
    ...headers.map(([name, value]) => (value ? `${name}: ${value}` : `${name};`)),
    ...takenAway.map((name) => `${name}:`),
  ];
  return Buffer.from(lines.join('\n'), 'latin1');
}
