// Reads the arguments of `warden_fake`, and gives that answer to the plan's fakes.

import { statSync } from 'node:fs';
import { HelperError, UsageError } from '../../../base/errors.ts';
import { asNumber, type Bytes, fromBytes, isJson } from '../../../base/text.ts';
import { isSameAddress } from '../../../machine/addresses/reachable.ts';
import { type FakeAddress, fakeAddressOf, isForMail } from '../../../machine/fakes/addresses.ts';
import type { FakeAnswer } from '../../../machine/fakes/answers.ts';
import type { Fakes } from '../../../machine/fakes/fakes.ts';
import { LIMITS } from '../../../machine/fakes/journal.ts';
import type { HelperContext } from '../core/context.ts';
import type { Invocation } from '../core/declare.ts';
import { headerIn, readHeader } from '../http/options.ts';
import { PlanFiles } from '../http/plan-files.ts';

const LONGEST_DELAY_SECONDS = 86_400;

type Extras = Pick<FakeAnswer, 'headers' | 'body' | 'delayMs' | 'times'>;

export function fakesOf({ parts: { environment } }: HelperContext): Fakes {
  if (environment.fakes) return environment.fakes;
  throw new UsageError(
    environment.faked.length > 0
      ? 'there are no fakes here, since this command runs outside the sandboxes'
      : 'there are no fakes, since the config lists no address in WARDEN_FAKES',
  );
}

export function giveAnswer(
  { method, url, status, more }: { method: string; url: string; status: string; more: Bytes[] },
  { request, context }: Invocation,
): void {
  const fakes = fakesOf(context);
  if (!/^[A-Za-z-]+$/.test(method)) throw new UsageError(`warden_fake takes a method such as POST, not '${method}'`);
  if (!/^([2-5]\d\d|drop)$/.test(status))
    throw new UsageError(`warden_fake takes a status from 200 to 599, or drop, not '${status}'`);
  const { origin } = fakeFor(url, fakes, context);
  const extras = extrasIn(more, new PlanFiles(context.parts.environment.machine, request.text('cwd')));
  const text = extras.body.toString();
  if (!headerIn(extras.headers, 'content-type') && isJson(text))
    extras.headers.push(['Content-Type', 'application/json']);
  fakes.secrets.inHeaders(extras.headers);
  fakes.secrets.inBody(text, true);
  const route = { method: method.toUpperCase(), origin, path: new URL(url).pathname };
  fakes.journal.answers.add({ ...route, ...extras, status: status === 'drop' ? status : Number(status) });
}

function fakeFor(url: string, fakes: Fakes, { parts: { environment } }: HelperContext): FakeAddress {
  const wanted = fakeAddressOf(url);
  if (!wanted || isForMail(wanted))
    throw new UsageError(`warden_fake takes a whole http or https address, not '${url}'`);
  const isWanted = (one: FakeAddress): boolean => one.scheme === wanted.scheme && isSameAddress(one, wanted);
  const fake = fakes.addresses.find(isWanted);
  if (fake) return fake;
  if (environment.faked.some(isWanted))
    throw new UsageError(`${wanted.origin} is the real judge here, since the plan carries needs-model`);
  const listed = environment.faked.map(({ origin }) => origin).join(', ');
  throw new UsageError(`${wanted.origin} is not in WARDEN_FAKES, which has ${listed}`);
}

function extrasIn(given: readonly Bytes[], files: PlanFiles): Extras {
  const words = [...given];
  const bodies: Bytes[] = [];
  const extras: Omit<Extras, 'body'> = { headers: [], delayMs: 0 };
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    if (word === '--times') extras.times = timesIn(words.shift() ?? '');
    else if (word === '--delay') extras.delayMs = 1000 * secondsIn(words.shift() ?? '');
    else if (word === '--file') bodies.push(contentOf(words.shift() ?? '', files));
    else if (word === '-H') extras.headers.push(headerOf(words.shift() ?? ''));
    else if (/^--?[A-Za-z][\w=.-]*$/.test(word))
      throw new UsageError(
        `warden_fake has no option ${word}; it has --file path, --times n, --delay seconds and -H header`,
      );
    else bodies.push(word);
  }
  if (bodies.length > 1) throw new UsageError('warden_fake takes one body. Is it not quoted?');
  return { ...extras, body: Buffer.from(bodies[0] ?? '', 'latin1') };
}

function contentOf(name: Bytes, files: PlanFiles): Bytes {
  if (!name || files.isSendersOwn(name)) throw new UsageError('--file takes the path of a plain file');
  if (files.trying('read', name, (path) => statSync(path).size) > LIMITS.itemMb * 1e6)
    throw new HelperError(`${fromBytes(name)} is over the limit of ${LIMITS.itemMb} MB`);
  return files.read(name);
}

function timesIn(word: Bytes): number {
  if (/^[1-9]\d*$/.test(word)) return Number(word);
  throw new UsageError(`--times takes a whole number above 0, not '${fromBytes(word)}'`);
}

function secondsIn(word: Bytes): number {
  const seconds = asNumber(word) ?? -1;
  if (seconds >= 0 && seconds <= LONGEST_DELAY_SECONDS) return seconds;
  throw new UsageError(`--delay takes a number of seconds, not '${fromBytes(word)}'`);
}

function headerOf(line: Bytes): [string, Bytes] {
  try {
    const [name, value = ''] = readHeader(line);
    if (!/[\0-\x08\x0a-\x1f\x7f]/.test(value)) return [name, value];
  } catch (error) {
    if (!(error instanceof HelperError)) throw error;
  }
  throw new UsageError('-H takes one line of text, `Name: value`');
}
