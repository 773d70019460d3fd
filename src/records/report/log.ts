import { tailOf } from '../../base/files.ts';
import { printable, shorten } from '../../base/text.ts';
import { isEcho } from '../events/echo.ts';

const RESULT = 'WARDEN_RESULT ';

/** The last lines of a log as a person reads it, with each result once. */
export function logEnd(log: string, count: number, mask: (text: string) => string = (text) => text): string[] {
  const repeats = (line: string, before: string = ''): boolean => before.startsWith(RESULT) && isEcho(line, before);
  return tailOf(log, count * 3)
    .filter(
      (line, at, all) => !line.startsWith(RESULT) && (all[at + 1]?.startsWith(RESULT) || !repeats(line, all[at - 1])),
    )
    .slice(-count)
    .map((line) => printable(shorten(mask(line), 400)));
}
