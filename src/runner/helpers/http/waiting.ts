// These requests wait for a status, or for a text in a stream.

import { setTimeout as sleep } from 'node:timers/promises';
import { HelperError } from '../../../base/errors.ts';
import { deliveredPart } from '../json/items.ts';
import { regexOf } from '../json/pattern.ts';
import type { HttpCall } from './call.ts';
import { readOptions } from './options.ts';
import type { Response } from './response.ts';

const STREAM_SHOWN = 1500;
const PAUSE_MS = 50;
/** Even a wait of no time has one try, which gets this long. */
const SHORTEST_SECONDS = 0.5;

/** `expected` is a regular expression. The error says what the last try found. */
export async function waitForStatus(call: HttpCall, address: string, seconds: number, expected: string): Promise<void> {
  const deadline = Date.now() + 1000 * (seconds || SHORTEST_SECONDS);
  const exchange = call.begin(`GET ${address}`);
  const wanted = regexOf(`^(${expected})$`);
  let last = '';
  do {
    const options = { ...readOptions([]), seconds: Math.max(1, deadline - Date.now()) / 1000 };
    try {
      const { status } = await call.send({ method: 'GET', address, options });
      if (wanted.test(status)) return;
      last = `it answers HTTP ${status}`;
    } catch (error) {
      if (!(error instanceof HelperError)) throw error;
      last = exchange.problem;
    }
    await sleep(PAUSE_MS);
  } while (Date.now() < deadline && !call.context.signalOf(call.request).aborted);
  throw new HelperError(last);
}

function isSuccess({ status }: Response): boolean {
  return status.startsWith('2');
}

export async function waitForMatch(call: HttpCall, address: string, given: RegExp, seconds: number): Promise<void> {
  const { mask } = call.context;
  const exchange = call.begin(`GET ${address}`);
  const regex = new RegExp(given, `${given.flags}m`);
  let came: Response | undefined;
  const isEnough = (soFar: Response): boolean => {
    came = soFar;
    return isSuccess(soFar) && regex.test(deliveredPart(soFar.body, soFar.type).toString());
  };
  const options = { ...readOptions(['-H', 'Accept: text/event-stream, */*']), seconds: seconds || SHORTEST_SECONDS };
  let why = 'it ended';
  try {
    if (isEnough(await call.send({ method: 'GET', address, options, isEnough }))) return;
  } catch (error) {
    if (!(error instanceof HelperError) || !came) throw error;
    why = exchange.problem;
  }
  if (came && !isSuccess(came)) why = 'it was refused';
  const end = mask(came?.readable(mask) ?? '')
    .slice(-STREAM_SHOWN)
    .trim();
  throw new HelperError(
    `warden_stream found no match for /${given.source}/ in ${address} within ${seconds} s: ${why}, with HTTP ${came?.status}. ${end ? `What came:\n${end}` : 'Nothing came'}`,
  );
}
