import { EXIT } from '../../base/errors.ts';
import { printable } from '../../base/text.ts';
import { compareRuns } from '../../citations/gate/compare.ts';
import { openContext } from '../common/context.ts';
import type { GlobalOptions } from '../common/define.ts';
import { mask, print, printMasked, warnOfDamage } from '../common/output.ts';

export function compare(flags: GlobalOptions & { json?: boolean }, before: string, after: string): number {
  const { text, document } = compareRuns(openContext(flags, 'optional').home.runs, [before, after], warnOfDamage);
  if (flags.json) printMasked(document);
  else print(printable(mask(text)));
  return EXIT.passed;
}
