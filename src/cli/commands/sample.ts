import { EXIT, UserError } from '../../base/errors.ts';
import { writing } from '../../base/files.ts';
import { plural, shellQuote } from '../../base/text.ts';
import type { Item } from '../../citations/review/frame.ts';
import { requireReplaceable, writeSheet } from '../../citations/review/sheet.ts';
import { openContext } from '../common/context.ts';
import { print, warn } from '../common/output.ts';
import { loadSample, type SampleFlags } from '../measuring/sampling.ts';

const LONGEST_EXCEL_CELL = 32_767;

export async function sample(flags: SampleFlags & { out: string }, run: string | undefined): Promise<number> {
  const { out } = flags;
  if (/\.(xlsx?|ods|numbers)$/i.test(out))
    throw new UserError('the sample is a CSV file, which spreadsheets open; give --out a name that ends in .csv');
  requireReplaceable(out);
  const { frame, rows, labels } = await loadSample(openContext(flags, 'optional'), flags, run);
  const carriedLabel = (item: Item): string => (labels.carried.has(item) && labels.byItem.get(item.id)) || '';
  writing(out, () => writeSheet(out, rows, carriedLabel));
  const carried = rows.filter(({ item }) => carriedLabel(item)).length;
  if (carried > 0) print(`Filled in ${plural(carried, 'label')} that people gave in other runs.`);
  const tooLong = rows.filter(({ pair }) => Math.max(pair.premise.length, pair.hypothesis.length) > LONGEST_EXCEL_CELL);
  if (tooLong.length > 0)
    warn(
      `A text is longer than an Excel cell in ${plural(tooLong.length, 'row')}; label those with \`warden citations review\`.`,
    );
  const share = ((100 * rows.length) / frame.items.length).toFixed(1);
  print(`Wrote ${rows.length} of the ${frame.items.length} judgments of run ${frame.id} (${share}%) to ${out}.
In its label column write SUPPORTED where the premise fully supports every factual claim in the
hypothesis, and NOT_SUPPORTED otherwise. Then:
  warden citations agreement ${frame.id} --labels ${shellQuote(out)}`);
  return EXIT.passed;
}
