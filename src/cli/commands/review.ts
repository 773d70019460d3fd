import { EXIT, UserError } from '../../base/errors.ts';
import { displayPath } from '../../base/files.ts';
import { colorsFor } from '../../base/terminal.ts';
import { reviewOnScreen } from '../../citations/review/screen.ts';
import { Walk } from '../../citations/review/walk.ts';
import { LabelFile } from '../../records/trail/labels.ts';
import { openContext } from '../common/context.ts';
import { print } from '../common/output.ts';
import { loadSample, type SampleFlags } from '../measuring/sampling.ts';

export async function review(flags: SampleFlags, run: string | undefined): Promise<number> {
  if (!process.stdin.isTTY || !process.stdout.isTTY) {
    throw new UserError('review needs a terminal; without one, label a file: warden citations sample --out sample.csv');
  }
  const context = openContext(flags, 'optional');
  const { frame, rows, labels } = await loadSample(context, flags, run);
  const file = new LabelFile(context.home.runs, frame.id);
  const walk = new Walk(rows, labels.byItem, file);
  if (walk.current) await reviewOnScreen(walk, colorsFor(process.stdout));
  print(`${walk.labelled} of ${rows.length} pairs are labelled, in ${displayPath(file.path)}.`);
  if (walk.labelled < rows.length) print('The next review goes on from here, and takes the skipped pairs last.');
  print(`To compare them with the judge: warden citations agreement ${frame.id}`);
  return EXIT.passed;
}
