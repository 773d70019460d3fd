// Reports the human check as an assertion, observations, state, text and a JSON document.

import type { Estimate } from '../../base/stats/bootstrap.ts';
import { describeInterval, fourDecimals, rounded, roundedInterval } from '../../base/stats/format.ts';
import { alignColumns, plural } from '../../base/text.ts';
import type { Status } from '../../records/events/status.ts';
import type { Sink } from '../../records/events/types.ts';
import { KINDS } from '../../records/trail/judgments.ts';
import { NO_CAPS, recordedCaps, seriesOf } from '../alce/caps.ts';
import { FIGURES, type Figure } from '../alce/counts.ts';
import { placeOf } from '../corpus/types.ts';
import { describeModel } from '../judge/core/settings.ts';
import { opposite } from '../judge/core/types.ts';
import type { Agreement, Concordance } from './agreement.ts';
import type { Frame } from './frame.ts';
import {
  FEWEST_LABELS,
  FEWEST_RECALL_LABELS,
  LEAST_KAPPA,
  recallLabelsNeeded,
  type Standing,
  saveStanding,
  standingOf,
  standingsOf,
} from './standing.ts';

const SHOWN = 20;
const STATUS: Record<Standing, Status> = { complete: 'pass', partial: 'skip', failed: 'fail' };

export function reportAgreement(sink: Sink, runs: string, frame: Frame, found: Agreement): object {
  const { labelled, judgments, needed } = found;
  const { criterion, info } = frame;
  const isEnough = labelled >= needed;
  const standing = standingOf(found);
  const model = frame.items[0]?.model ?? '';
  const subject = `measurement ${frame.id}, judge ${describeModel(model)}`;
  const coverage = `${labelled} of ${judgments} judgments are labelled (${percent(labelled / judgments)}), which ${isEnough ? 'reaches 20%' : `is under 20%: ${needed - labelled} more are needed`}`;
  const caps = info && !frame.isFloor ? recordedCaps(info) : NO_CAPS;
  const series = seriesOf(caps, model, criterion === 'cr25' ? info?.corpus : undefined);
  const record = (name: string, value: string, note: string): void =>
    sink.observe(`${criterion}_human_check_${name}`, value, `${note}; ${subject}`, series);

  record('labelled', String(labelled), `of ${judgments} judgments`);
  if (labelled > 0) {
    record('agreement', fourDecimals(found.agreement), `${labelled - found.disagreements.length}/${labelled}`);
    record('kappa', shownValue(found.kappa), describeKappa(found));
    for (const figure of FIGURES)
      record(`corrected_${figure}`, shownValue(found.corrected[figure]), describeCorrected(found, figure));
    if (frame.isFloor) saveStanding(runs, frame.id, found, shownValue(found.kappa));
  }
  const next = 'Label them with `warden citations review`, or `warden citations sample --out FILE.csv`.';
  sink.note(
    [`Human check of ${subject}`, `${coverage}.`, ...(labelled > 0 ? describeTables(found) : [next])].join('\n'),
  );
  const { recall } = found.byKind;
  const standings = standingsOf(found);
  const failing =
    standings.overall === 'failed' ? `kappa is ${describeKappa(found)}` : `recall's kappa is ${describeKappa(recall)}`;
  const tooFew = `; but kappa needs at least ${FEWEST_LABELS} labels, on judgments with each verdict`;
  const refusal = frame.isFloor ? ', and the gate refuses its floor' : '';
  const detail = {
    complete: coverage + describeRecallLabels(found),
    partial: `pending: ${coverage}${isEnough && standings.overall === 'partial' ? tooFew : ''}${describeRecallLabels(found)}`,
    failed: `${failing}, under ${LEAST_KAPPA}: the judge does not agree with people${refusal}. ${coverage}`,
  }[standing];
  const assertion = `${criterion === 'cr24' ? 'CR-24' : 'CR-25'} — a person has checked 20% of the judgments`;
  sink.result(STATUS[standing], assertion, detail);

  return {
    run: frame.id,
    status: STATUS[standing],
    model,
    judgments,
    needed,
    reaches_20_percent: isEnough,
    recall_needed: recallLabelsNeeded(found),
    ...concordanceDocument(found),
    by_kind: Object.fromEntries(KINDS.map((kind) => [kind, concordanceDocument(found.byKind[kind])])),
    ...Object.fromEntries(
      FIGURES.flatMap((figure) => [
        [figure, rounded(found.judged[figure])],
        [`corrected_${figure}`, rounded(found.corrected[figure].value)],
        [`corrected_${figure}_interval`, roundedInterval(found.corrected[figure])],
      ]),
    ),
    disagreements: found.disagreements.map((item) => {
      const { id, wiki, anchor, kind, index, verdict } = item;
      return { id, wiki, anchor, kind, index, judge: verdict, human: opposite(item.verdict) };
    }),
  };
}

/** Says so if recall has too few labels for a kappa of its own. */
function describeRecallLabels(found: Agreement): string {
  const { labelled } = found.byKind.recall;
  const needed = recallLabelsNeeded(found);
  if (labelled < needed) return `; recall needs ${needed} labels of its own, and has ${labelled}`;
  if (standingsOf(found).recall === 'partial') return '; recall needs labels on judgments with each verdict';
  return needed < FEWEST_RECALL_LABELS
    ? `; with only ${plural(needed, 'recall judgment')}, recall's kappa is rough`
    : '';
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
    ...alignColumns([
      ['', 'by the judge', 'corrected by the labels'],
      ...FIGURES.map((figure) => [
        figure.replace('_', ' '),
        fourDecimals(found.judged[figure]),
        describeCorrected(found, figure),
      ]),
    ]),
    '',
    `Disagreements: ${disagreements.length}${disagreements.length > SHOWN ? `, of which the first ${SHOWN} (--json has all)` : ''}`,
    ...alignColumns(
      disagreements
        .slice(0, SHOWN)
        .map((item) => [
          ` ${item.id}`,
          placeOf(item),
          `${item.kind} ${item.index}`,
          `human: ${opposite(item.verdict)}`,
        ]),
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

function describeCorrected({ corrected }: Agreement, figure: Figure): string {
  const kinds = figure === 'recall' ? 'recall judgments' : 'every kind of judgment';
  return describeEstimate(corrected[figure], `it needs labels of ${kinds} with each verdict`);
}

function describeEstimate(estimate: Estimate, whyUndefined: string): string {
  return `${shownValue(estimate)} (${Number.isNaN(estimate.value) ? whyUndefined : describeInterval(estimate)})`;
}

function shownValue({ value }: Estimate): string {
  return Number.isNaN(value) ? 'undefined' : fourDecimals(value);
}

function percent(share: number): string {
  return `${(share * 100).toFixed(1)}%`;
}
