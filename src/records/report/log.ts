import { tailOf } from '../../base/files.ts';
import { printable, shorten } from '../../base/text.ts';

/** The last lines of a log as a person reads it. */
export function logEnd(log: string, count: number, mask: (text: string) => string = (text) => text): string[] {
  return tailOf(log, count * 2)
    .filter((line) => !line.startsWith('WARDEN_RESULT '))
    .slice(-count)
    .map((line) => printable(shorten(mask(line), 400)));
}
