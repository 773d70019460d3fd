// Waits for a call or a mail that fits a pattern, and makes it the last response.

import { once } from 'node:events';
import { plural, shorten } from '../../../base/text.ts';
import type { Journal } from '../../../machine/fakes/journal.ts';
import type { CheckInvocation, Finding } from '../core/declare.ts';
import { exchangesOf } from '../http/exchanges.ts';
import { Response } from '../http/response.ts';
import { written } from '../json/exact.ts';
import { type Pattern, readPattern } from '../json/pattern.ts';
import { fakesOf } from './giving.ts';
import type { Kind } from './items.ts';

/** An item has no status, so `warden_status_eq` cannot pass on it. */
const HEAD = 'HTTP/1.1 \r\nContent-Type: application/json';
const SHOWN = { items: 4, differences: 8 };

export async function awaitItem<Item>(
  kind: Kind<Item>,
  { pattern: text, seconds }: { pattern: string; seconds: number },
  { request, context, show }: CheckInvocation,
): Promise<Finding> {
  const pattern = readPattern(text);
  const { journal } = fakesOf(context);
  const exchanges = exchangesOf(context);
  const exchange = exchanges.begin(request);
  exchange.title = `The ${kind.noun}`;
  exchange.absence = `there is no ${kind.noun} to read, since ${request.name} found none that fits`;
  const fits = (item: Item): boolean => pattern(kind.asJson(item), []).length === 0;
  const found = await latestThat(fits, kind.itemsIn(journal), journal, seconds, context.signalOf(request));
  if (found) {
    exchange.title = kind.evidenceOf(found).title;
    exchanges.keep(exchange, new Response(HEAD, Buffer.from(written(kind.asJson(found)))));
    return undefined;
  }
  const misses = nearestFirst(kind, journal, pattern);
  for (const { item } of misses.slice(0, SHOWN.items)) show(() => kind.evidenceOf(item));
  const heading = misses[0]
    ? `${plural(misses.length, kind.noun)} came, and none fits after ${seconds} s. The nearest differs in:`
    : `no ${kind.noun} came within ${seconds} s`;
  const differences = (misses[0]?.lines ?? [])
    .slice(0, SHOWN.differences)
    .map((line) => shorten(context.mask(line), 400));
  return { detail: [heading, ...differences].join('\n') };
}

/** The latest is taken, since a link in a second mail often cancels that in the first. */
async function latestThat<Item>(
  fits: (item: Item) => boolean,
  items: readonly Item[],
  { arrivals }: Journal,
  seconds: number,
  senderGone: AbortSignal,
): Promise<Item | undefined> {
  const waiting = new AbortController();
  const giveUp = (): void => waiting.abort();
  const timer = setTimeout(giveUp, Math.min(1000 * seconds, 2 ** 31 - 1));
  senderGone.addEventListener('abort', giveUp);
  try {
    for (let seen = 0; ; ) {
      const found = items.slice(seen).findLast(fits);
      if (found || waiting.signal.aborted || senderGone.aborted) return found;
      seen = items.length;
      await once(arrivals, 'item', { signal: waiting.signal }).catch(() => {});
    }
  } finally {
    clearTimeout(timer);
    senderGone.removeEventListener('abort', giveUp);
  }
}

/** An item with the right path and two wrong fields in its body is nearer than one with another path and no body. */
function nearestFirst<Item>(kind: Kind<Item>, journal: Journal, pattern: Pattern): { item: Item; lines: string[] }[] {
  const misses = kind.itemsIn(journal).map((item) => {
    const lines = pattern(kind.asJson(item), []);
    return { item, lines, parts: new Set(lines.map((line) => /\w*/y.exec(line.slice(1))?.[0])).size };
  });
  return misses.toReversed().sort((a, b) => a.parts - b.parts || a.lines.length - b.lines.length);
}
