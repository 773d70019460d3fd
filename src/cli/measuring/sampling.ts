import { resolve } from 'node:path';
import { UserError } from '../../base/errors.ts';
import { plural, printable } from '../../base/text.ts';
import { BASH_HEADINGS } from '../../citations/alce/floor.ts';
import { asSandboxed } from '../../citations/corpus/sandboxed.ts';
import { placeOf } from '../../citations/corpus/types.ts';
import { type Frame, loadFrame } from '../../citations/review/frame.ts';
import { type Labels, labelsOf } from '../../citations/review/labels.ts';
import { type Draw, drawSample, type Row } from '../../citations/review/sample.ts';
import type { Context } from '../common/context.ts';
import type { GlobalOptions } from '../common/define.ts';
import { warn, warnOfDamage } from '../common/output.ts';
import { type CorpusFlag, corpusFile, withCorpus } from './corpus.ts';

export interface SampleFlags extends GlobalOptions, CorpusFlag, Draw {}

const CHANGED_SHOWN = 50;

/** Draws the sample that `sample` writes and `review` shows, and warns of the rows whose text has changed. */
export async function loadSample(
  context: Context,
  flags: SampleFlags,
  run: string | undefined,
): Promise<{ frame: Frame; rows: Row[]; labels: Labels }> {
  const frame = openFrame(context, run);
  const labels = labelsOf(context.home.runs, frame, warnOfDamage);
  const file = corpusFile(flags) ?? (frame.info?.corpus && resolve(context.home.root, frame.info.corpus));
  const source = { file, sandboxed: asSandboxed(frame.id, frame.info) };
  const { rows, changed } = await withCorpus(context, source, (corpus) =>
    drawSample(frame, corpus, flags, labels.carried),
  );
  if (changed.length > 0) {
    const lines = [
      `The text of ${plural(changed.length, 'drawn judgment')} has changed since run ${frame.id}. They are left out, and others drawn where there are any:`,
      ...changed.slice(0, CHANGED_SHOWN).map((item) => `  ${item.id}  ${placeOf(item)}  ${item.kind} ${item.index}`),
      ...(changed.length > CHANGED_SHOWN ? [`  and ${changed.length - CHANGED_SHOWN} more`] : []),
      ...(frame.info ? [] : [BASH_HEADINGS]),
    ];
    warn(printable(lines.join('\n')));
  }
  if (rows.length === 0)
    throw new UserError(
      `the corpus has none of the texts that run ${frame.id} judged; restore that corpus, or name its file with --corpus`,
    );
  return { frame, rows, labels };
}

export function openFrame({ home }: Context, run: string | undefined): Frame {
  const frame = loadFrame(home.runs, run, warnOfDamage);
  if (frame.info?.complete === false) {
    warn(`Measurement ${frame.id} is unfinished, so its judgments are only a part.`);
  }
  return frame;
}
