import { UserError } from '../../base/errors.ts';
import { plural } from '../../base/text.ts';
import { measureAgreement } from '../../citations/review/agreement.ts';
import { reportAgreement } from '../../citations/review/findings.ts';
import { labelsOf } from '../../citations/review/labels.ts';
import { LabelFile } from '../../records/trail/labels.ts';
import { openContext } from '../common/context.ts';
import type { GlobalOptions } from '../common/define.ts';
import { warn, warnOfDamage } from '../common/output.ts';
import { reporting } from '../common/reporting.ts';
import { openFrame } from '../measuring/sampling.ts';

interface AgreementFlags extends GlobalOptions {
  labels?: string[];
  json?: boolean;
}

export async function agreement(flags: AgreementFlags, run: string | undefined): Promise<number> {
  const misplaced = flags.labels?.find((path) => /^\d{8}T\d{6}[\w-]*$/.test(path));
  if (misplaced)
    throw new UserError(`the run goes before --labels: warden citations agreement ${misplaced} --labels FILE.csv`);
  const context = openContext(flags, 'optional');
  const { runs } = context.home;
  const frame = openFrame(context, run);
  const file = new LabelFile(runs, frame.id);
  const labels = labelsOf(runs, frame, warnOfDamage).byItem;
  const given = flags.labels ? (await import('../../citations/review/sheet.ts')).readLabels(flags.labels, frame) : [];
  if (flags.labels && [...given].length === 0) warn('The column named label is empty in every row.');
  const fresh = [...given]
    .filter(([item, label]) => labels.get(item.id) !== label)
    .map(([item, label]) => ({ ...item, label }));
  const replaced = fresh.filter(({ id }) => (labels.get(id) ?? 'SKIPPED') !== 'SKIPPED');
  file.add(fresh);
  const all = fresh.length > 0 ? labelsOf(runs, frame).byItem : labels;
  return reporting(context, { command: 'citations agreement', json: flags.json }, (sink) => {
    if (flags.labels)
      sink.note(
        `Stored ${plural(fresh.length, 'new label')}${replaced.length > 0 ? `, ${replaced.length} in place of the opposite one` : ''}.`,
      );
    return reportAgreement(sink, runs, frame, measureAgreement(frame.items, all));
  });
}
