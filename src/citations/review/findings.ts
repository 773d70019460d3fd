// The human check as an assertion, observations, state, text and a document for programs.
import { alignColumns } from '../../base/text.ts';
import type { Sink } from '../../events/types.ts';
import { describeModel } from '../../judge/settings.ts';
import type { Estimate } from '../../stats/bootstrap.ts';
import { describeInterval, fourDecimals, rounded, roundedInterval } from '../../stats/format.ts';
import { KINDS } from '../../trail/judgments.ts';
import { StateFile } from '../../trail/state.ts';
import { placeOf } from '../corpus/types.ts';
import { HUMAN_CHECK } from '../floor/floor.ts';
import type { Agreement, Concordance } from './agreement.ts';
import type { Frame, Item } from './frame.ts';

const ASSERTION = 'CR-25 — a person has checked 20% of the judgments';
const SHOWN = 20;

export function reportAgreement(sink: Sink, runs: string, frame: Frame, found: Agreement): object {
  const { labelled, judgments, needed } = found;
  const isEnough = labelled >= needed;
  const model = frame.items[0]?.model ?? '';
  const subject = `measurement ${frame.id}, judge ${describeModel(model)}`;
  const reach = `${labelled} of ${judgments} judgments are labelled (${percent(labelled / judgments)}), which ${isEnough ? 'reaches 20%' : `is under 20%: ${needed - labelled} more are needed`}`;

  sink.observe('cr25_human_check_labelled', String(labelled), `of ${judgments} judgments; ${subject}`);
  if (labelled > 0) {
    sink.observe(
      'cr25_human_check_agreement',
      fourDecimals(found.agreement),
      `${labelled - found.disagreements.length}/${labelled}; ${subject}`,
    );
    sink.observe('cr25_human_check_kappa', shownValue(found.kappa), `${describeKappa(found)}; ${subject}`);
    sink.observe(
      'cr25_human_check_corrected_recall',
      shownValue(found.correctedRecall),
      `${describeCorrected(found)}; ${subject}`,
    );
    if (frame.isFloor) {
      const status = `${isEnough ? 'complete' : 'partial'} run=${frame.id} labelled=${labelled}/${judgments} kappa=${shownValue(found.kappa)}`;
      new StateFile(runs).saveText({ [HUMAN_CHECK]: status });
    }
  }
  const next = 'Label them with `warden citations review`, or `warden citations sample --out FILE.csv`.';
  sink.note([`Human check of ${subject}`, `${reach}.`, ...(labelled > 0 ? describeTables(found) : [next])].join('\n'));
  sink.result(isEnough ? 'pass' : 'skip', ASSERTION, isEnough ? reach : `pending: ${reach}`);

  return {
    run: frame.id,
    model,
    judgments,
    needed,
    reaches_20_percent: isEnough,
    ...concordanceDocument(found),
    by_kind: Object.fromEntries(KINDS.map((kind) => [kind, concordanceDocument(found.byKind[kind])])),
    recall: rounded(found.recall),
    corrected_recall: rounded(found.correctedRecall.value),
    corrected_recall_interval: roundedInterval(found.correctedRecall),
    disagreements: found.disagreements.map((item) => {
      const { id, wiki, anchor, kind, index, verdict } = item;
      return { id, wiki, anchor, kind, index, judge: verdict, human: humanLabelOf(item) };
    }),
  };
}

function describeTables(found: Agreement): string[] {
  const row = (name: string, concordance: Concordance): string[] =>
    concordance.labelled > 0
      ? [name, String(concordance.labelled), percent(concordance.agreement), describeKappa(concordance)]
      : [name, '0'];
  const [both, judgeOnly, humanOnly, neither] = found.table.map(String) as [string, string, string, string];
  const { disagreements } = found;
  return [
    '',
    ...alignColumns([
      ['', 'labelled', 'agreement', "Cohen's kappa"],
      row('overall', found),
      ...KINDS.map((kind) => row(kind, found.byKind[kind])),
    ]),
    '',
    ...alignColumns([
      ['', 'human SUPPORTED', 'human NOT_SUPPORTED'],
      ['judge SUPPORTED', both, judgeOnly],
      ['judge NOT_SUPPORTED', humanOnly, neither],
    ]),
    '',
    `Recall by the judge: ${fourDecimals(found.recall)}`,
    `Recall corrected by the labels: ${describeCorrected(found)}`,
    '',
    `Disagreements: ${disagreements.length}${disagreements.length > SHOWN ? `, of which the first ${SHOWN} (--json has all)` : ''}`,
    ...alignColumns(
      disagreements
        .slice(0, SHOWN)
        .map((item) => [` ${item.id}`, placeOf(item), `${item.kind} ${item.index}`, `human: ${humanLabelOf(item)}`]),
    ),
  ];
}

function concordanceDocument({ labelled, agreement, kappa, table }: Concordance): object {
  const [both_supported, judge_only, human_only, neither] = table;
  return {
    labelled,
    agreement: rounded(agreement),
    kappa: rounded(kappa.value),
    kappa_interval: roundedInterval(kappa),
    kappa_note: labelled > 0 && Number.isNaN(kappa.value) ? describeKappa({ kappa }) : null,
    confusion: { both_supported, judge_only, human_only, neither },
  };
}

function describeKappa({ kappa }: Pick<Concordance, 'kappa'>): string {
  return describeEstimate(kappa, 'only one class occurs');
}

function describeCorrected({ correctedRecall }: Agreement): string {
  return describeEstimate(correctedRecall, 'it needs labels of recall judgments with each verdict');
}

function describeEstimate(estimate: Estimate, whyUndefined: string): string {
  return `${shownValue(estimate)} (${Number.isNaN(estimate.value) ? whyUndefined : describeInterval(estimate)})`;
}

function shownValue({ value }: Estimate): string {
  return Number.isNaN(value) ? 'undefined' : fourDecimals(value);
}

function humanLabelOf(disagreement: Item): string {
  return disagreement.verdict === 'SUPPORTED' ? 'NOT_SUPPORTED' : 'SUPPORTED';
}

function percent(share: number): string {
  return `${(share * 100).toFixed(1)}%`;
}
