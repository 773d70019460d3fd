// The helpers that make requests, or change the session. Each is a few lines over one `Call`.

import { readFileSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { ifPresent } from '../../base/files.ts';
import { extendedPattern, oneLine, shellQuote, shorten, toBytes } from '../../base/text.ts';
import { Filter } from '../json/filter.ts';
import { regexOf } from '../json/pattern.ts';
import type { Answer } from '../replies.ts';
import { Unanswerable } from '../unanswerable.ts';
import type { Call } from './call.ts';
import { callFor } from './client.ts';
import { headerLines } from './curl.ts';
import { readHeader, readOptions } from './options.ts';
import { Response } from './response.ts';
import { overridden } from './session.ts';
import * as signing from './sign-in.ts';

export { callFor };

const BODY_SHOWN = 300;
const USUAL_SECONDS = 60;
const STREAM_SHOWN = 1500;
const PAUSE_MS = 50;

/** The request that a helper's arguments describe. */
function send(call: Call, seconds?: number): Promise<Response> {
  const { request } = call;
  const [method, address, json] = [request.text('method').toUpperCase(), request.text('url'), request.bytes('json')];
  call.begin(`${method} ${address}`);
  const options = { seconds, ...readOptions(request.allBytes('option')) };
  if (json) {
    options.parts.push(['data-raw', json]);
    if (!options.headers.some((line) => /^content-type[:;]/i.test(line)))
      options.headers.push('Content-Type: application/json');
  }
  return call.send({ method, address, options });
}

export async function quietly(call: Call): Promise<Answer> {
  await send(call, USUAL_SECONDS);
  return '';
}

export async function printingBody(call: Call): Promise<Answer> {
  return call.caller.replies.printing((await send(call)).body);
}

export async function printingStatus(call: Call): Promise<Answer> {
  return (await send(call)).status;
}

export async function printingValues(call: Call): Promise<Answer> {
  const { request, caller } = call;
  const { json, size } = await send(call);
  const filter = Filter.of(request, caller, `(${request.text('filter')})? | select(. != null)`);
  const printed = size === 0 ? '' : await filter.output(json, ['-r']);
  return caller.replies.printing(Buffer.from(printed && `${printed}\n`));
}

export async function checkingStatus(call: Call): Promise<Answer> {
  const { request, caller } = call;
  const { name, expected, method, url } = request.texts('name', 'expected', 'method', 'url');
  const failure = (got: string, body: string = ''): Answer => {
    const detail = `${method} ${url}: expected ${expected}, got ${got}${body && `\nBody: ${body}`}`;
    return caller.record(request, { status: 'fail', name, detail, evidence: [] });
  };
  const exchange = call.begin(`${method} ${url}`);
  try {
    const response = await send(call);
    if (response.status === expected)
      return caller.record(request, { status: 'pass', name, detail: `${method} ${url} answered ${expected}` });
    // It is cut after it is masked, so that no secret is cut in two.
    return failure(response.status, shorten(oneLine(caller.mask(response.readable(caller.mask))).trim(), BODY_SHOWN));
  } catch (error) {
    if (!(error instanceof Unanswerable)) throw error;
    return failure(`no complete answer: ${exchange.problem}`);
  }
}

export async function waiting(call: Call): Promise<Answer> {
  const { request, caller } = call;
  const { url: address, seconds, expected } = request.texts('url', 'seconds', 'expected');
  // Even a wait of no time has one try.
  const deadline = Date.now() + 1000 * (Number(seconds) || 0.5);
  const exchange = call.begin(`GET ${address}`);
  let last = '';
  do {
    const options = { ...readOptions([]), seconds: Math.max(1, deadline - Date.now()) / 1000 };
    try {
      const { status } = await call.send({ method: 'GET', address, options });
      if (extendedPattern(`^(${expected})$`).test(status)) return '';
      last = `it answers HTTP ${status}`;
    } catch (error) {
      if (!(error instanceof Unanswerable)) throw error;
      last = exchange.problem;
    }
    await sleep(PAUSE_MS);
  } while (Date.now() < deadline && !caller.signalOf(request).aborted);
  throw new Unanswerable(`warden_wait_http gave up on ${address} after ${seconds} s: ${last}`);
}

export async function streaming(call: Call): Promise<Answer> {
  const { request, caller } = call;
  const { url: address, regex: source, seconds } = request.texts('url', 'regex', 'seconds');
  const exchange = call.begin(`GET ${address}`);
  const regex = regexOf(source);
  let came: Response | undefined;
  const isEnough = (soFar: Response): boolean => {
    came = soFar;
    return regex.test(soFar.body.toString());
  };
  // Even a wait of no time has one look.
  const options = readOptions([
    '-H',
    'Accept: text/event-stream, */*',
    '-m',
    /^[0.]+$/.test(seconds) ? '0.5' : seconds,
  ]);
  let why = 'it ended';
  try {
    if (isEnough(await call.send({ method: 'GET', address, options, isEnough }))) return '';
  } catch (error) {
    if (!(error instanceof Unanswerable) || !came) throw error;
    why = exchange.problem;
  }
  const end = caller
    .mask(came?.readable(caller.mask) ?? '')
    .slice(-STREAM_SHOWN)
    .trim();
  throw new Unanswerable(
    `warden_stream found no match for /${source}/ in ${address} within ${seconds} s: ${why}, with HTTP ${came?.status}. ${end ? `What came:\n${end}` : 'Nothing came'}`,
  );
}

export function cookie(call: Call): Answer {
  call.loadCookies();
  const value = call.session.cookies.valueOf(call.request.bytes('name') ?? '');
  if (value === undefined) throw new Unanswerable('the session has no such cookie');
  return `${value}\n`;
}

export function setHeader({ request, session, secrets }: Call): Answer {
  const [name, value] = readHeader(`${request.bytes('name')}: ${request.bytes('value')}`);
  if (name !== request.text('name')) throw new Unanswerable('give the name and the value as two arguments');
  session.headers = overridden(session.headers, [[name, value]]);
  secrets.inHeaders(session.headers);
  return '';
}

/** The session that is left keeps what the plan has assigned to its variables. */
export function switchSession({ request, caller, session }: Call): Answer {
  const name = request.text('name');
  session.change(request, session.credentialsOf(request));
  return {
    code: `export _warden_session=${toBytes(shellQuote(name))}\n${callFor(request, caller, name).session.asExports()}`,
  };
}

/** The sender runs curl with its own arguments, and gets its output and status. The head is all that is kept. */
export async function authedCurl(call: Call): Promise<Answer> {
  const { request, caller, session, files } = call;
  const exchange = call.begin('warden_authed_curl');
  const own = request.allBytes('option');
  const replaced = own.flatMap((word, at) =>
    /^(-[a-zA-Z]*u|--user|--oauth2-bearer)$/.test(own[at - 1] ?? '')
      ? 'authorization'
      : (/^(?:-H)?([\w-]+)[:;]/.exec(word)?.[1]?.toLowerCase() ?? []),
  );
  const headers = session.headersFor(request).filter(([name]) => !replaced.includes(name.toLowerCase()));
  call.secrets.inHeaders(headers);
  call.secrets.inCurlWords(own);
  call.loadCookies();
  const [lines, head] = [caller.replies.newFile(headerLines(headers)), caller.replies.newFile()];
  const jar = call.jar || toBytes(caller.replies.newFile());
  session.cookies.save(files, jar);
  const words = [
    '-H',
    `@${toBytes(lines)}`,
    ...(replaced.includes('cookie') ? [] : ['-b', jar]),
    '-c',
    jar,
    '-D',
    toBytes(head),
  ];
  const command = `${call.curl} ${words.map(shellQuote).join(' ')} "\${_warden_own[@]}"`;
  const status = await caller.replies.errand(request, command, caller.signalOf(request));
  call.loadCookies(jar);
  const text = ifPresent(() => readFileSync(head, 'latin1'));
  for (const path of [lines, head]) rmSync(path, { force: true });
  exchange.problem = status ? `curl status ${status}` : 'its own -D has taken the headers';
  if (text && [0, 22].includes(status)) {
    exchange.response = new Response(text, Buffer.alloc(0));
    exchange.response.dropBody('warden_authed_curl prints its body, and keeps none; use warden_http');
    call.secrets.inHeaders(exchange.response.headers);
  }
  return String(status);
}

export async function signIn(call: Call): Promise<Answer> {
  await signing.signIn(call);
  return '';
}

export function signOut(call: Call): Answer {
  signing.signOut(call);
  return '';
}

/** Every answer brings the sender's variables up to date, and this one does nothing else. */
export function news(): Answer {
  return '';
}
