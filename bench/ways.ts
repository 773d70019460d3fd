// The places where a plan can run.
import { chmodSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { ENV, folder } from './harness.ts';

const refusing = folder({ bwrap: '#!/bin/sh\nexit 1\n' });
chmodSync(join(refusing, 'bwrap'), 0o755);

/** The variables that choose each way of running a plan. */
export const WAYS = {
  Sealed: { WARDEN_ISOLATE: '1' },
  Unsealed: { WARDEN_ISOLATE: '1', WARDEN_UNSEALED: '1', PATH: refusing + delimiter + ENV.PATH },
  Outside: {},
};

/** Makes a row for each case and way. A case's command is made from a size and that way's variables. */
export function inEachWay(cases, ways = Object.keys(WAYS)) {
  return cases.flatMap(([name, unit, size, make]) =>
    ways.map((way) => [`${way}: ${name}`, unit, size, (count) => make(count, WAYS[way])]),
  );
}
