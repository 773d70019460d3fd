// The helpers that make requests, or change the session. Each is a few lines over one `Call`.

import { setTimeout as sleep } from 'node:timers/promises';
import { extendedPattern, oneLine, shellQuote, shorten, toBytes } from '../../base/text.ts';
import { Filter } from '../json/filter.ts';
import { regexOf } from '../json/pattern.ts';
import type { Answer } from '../replies.ts';
import { Unanswerable } from '../unanswerable.ts';
import type { Call } from './call.ts';
import { callFor } from './client.ts';
import { readHeader, readOptions } from './options.ts';
import type { Response } from './response.ts';
import { overridden } from './session.ts';
import * as signing from './sign-in.ts';

export { authedCurl } from './authed-curl.ts';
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
  if (json) options.parts.push(['data-raw', json]);
  return call.send({ method, address, options, type: json ? 'application/json' : undefined });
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
  const given = regexOf(source);
  const regex = new RegExp(given, `${given.flags}m`);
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
