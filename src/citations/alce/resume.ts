import { UserError } from '../../base/errors.ts';
import { didYouMean } from '../../base/nearest.ts';
import type { ControlRecord, MeasurementInfo, Measurements } from '../../records/trail/judgments.ts';
import { AnswerPool } from '../judge/core/answers.ts';
import type { JudgeSettings } from '../judge/core/settings.ts';
import type { Answer } from '../judge/core/types.ts';
import { judgeChange, recordOfJudge } from '../judge/identity.ts';

export interface Resumption {
  /** The unfinished measurement whose verdicts are reused, if there is one. */
  from?: string;
  /** The measurement that the user meant. Its caps and corpus file carry over even if its verdicts cannot. */
  like?: MeasurementInfo & { id: string };
  verdicts: Map<string, Answer>;
  /** The control records of the gates that gave the verdicts, oldest first. */
  controls?: ControlRecord[];
  /** What to tell the user. */
  note: string;
}

export interface ResumeRequest {
  /** A measurement's id, or `true` for the latest unfinished one that `fits`. */
  wanted: string | true;
  fits(info: MeasurementInfo): boolean;
  requiredModel?: string;
}

/** Finds what can be reused of an earlier measurement. */
export function resume(
  measurements: Measurements,
  settings: JudgeSettings,
  { wanted, fits, requiredModel }: ResumeRequest,
): Resumption {
  const infos = new Map(measurements.ids().map((id) => [id, measurements.info(id)]));
  const successors = new Map([...infos].map(([id, info]) => [info?.resumed_from, id]));
  const afresh = (why: string, like?: Resumption['like']): Resumption => ({
    like,
    verdicts: new Map(),
    note: `Nothing is reused: ${why}.`,
  });
  if (wanted !== true && !infos.has(wanted))
    throw new UserError(`there is no measurement ${wanted} to resume.${didYouMean(wanted, infos.keys())}`);

  // A measurement is no longer open once another has resumed it, or a later one with the same settings has finished.
  const kindOf = ({ complete, resumed_from, judge_fault, unresolved, control, ...kind }: MeasurementInfo): string =>
    JSON.stringify(kind);
  const lastFinished = new Map(
    [...infos].flatMap(([id, info]) => (info?.complete ? [[kindOf(info), id] as const] : [])),
  );
  const isOpen = (id: string, info: MeasurementInfo): boolean =>
    !successors.has(id) && id > (lastFinished.get(kindOf(info)) ?? '');
  const id =
    wanted === true
      ? [...infos].findLast(([id, info]) => info && isOpen(id, info) && fits(info))?.[0]
      : chain(wanted, (link) => successors.get(link)).at(-1);
  if (id === undefined) return afresh('there is no unfinished measurement');
  const info = infos.get(id);
  if (!info) return afresh(`measurement ${id} does not record its endpoint and prompt`);
  const like = { ...info, id };
  if (info.complete) return afresh(`measurement ${id} is finished`, like);
  // A measurement with other settings is not taken over, so it can still be resumed with its own.
  const change = changeSince(info, settings);
  if (change) return afresh(`measurement ${id} ${change}`, like);

  const verdicts = new Map<string, Answer>();
  const pool = new AnswerPool();
  // A resumed measurement may stop before it has rewritten the verdicts that it reused, so the whole chain is read.
  for (const link of chain(id, (later) => infos.get(later)?.resumed_from).reverse()) {
    measurements.scan(link, (record) => pool.restore(record, verdicts));
  }
  keepOneModel(verdicts, requiredModel);
  return { from: id, like, verdicts, note: `Resuming ${id}, with ${verdicts.size} verdicts on disk.` };
}

/** Gathers the verdicts of this run's finished gates on this corpus file, so that a retry cannot pass by luck. */
export function fromEarlierAttempt(
  measurements: Measurements,
  settings: JudgeSettings,
  run: string,
  corpus: string | undefined,
): Resumption | undefined {
  const ids = measurements.ids().filter((id) => {
    const info = id.startsWith(run) ? measurements.info(id) : undefined;
    return info?.complete && !info.judge_fault && info.corpus === corpus && !changeSince(info, settings);
  });
  if (ids.length === 0) return undefined;
  const verdicts = new Map<string, Answer>();
  const pool = new AnswerPool();
  for (const id of ids) measurements.scan(id, (record) => pool.restore(record, verdicts));
  const controls = ids.flatMap((id) => measurements.info(id)?.control ?? []);
  return { verdicts, controls, note: `Keeping the verdicts of ${ids.join(', ')}, from earlier in this run.` };
}

/** Verdicts from several models cannot bind a floor, so this keeps only the required or commonest model's. */
function keepOneModel(verdicts: Map<string, Answer>, required: string | undefined): void {
  const modelOf = (answer: Answer): string | undefined => (answer.verdict === 'ERROR' ? undefined : answer.model);
  const [commonest] = [...Map.groupBy(verdicts.values(), modelOf)]
    .filter(([model]) => model)
    .sort(([, a], [, b]) => b.length - a.length);
  const kept = required ?? commonest?.[0];
  for (const [key, answer] of verdicts) if ((modelOf(answer) ?? kept) !== kept) verdicts.delete(key);
}

function chain(start: string, next: (id: string) => string | undefined): string[] {
  const links = new Set([start]);
  for (const link of links) links.add(next(link) ?? link);
  return [...links];
}

function changeSince(info: MeasurementInfo, settings: JudgeSettings): string | undefined {
  return (
    judgeChange(info, recordOfJudge(settings)) ??
    (info.endpoint === settings.endpoint ? undefined : 'had another endpoint')
  );
}
