// A run's comparison with earlier runs, as text and as a document for programs.
import type { Colors } from '../../base/terminal.ts';
import { cell, listSome } from '../../base/text.ts';
import { namedCounts } from '../events/run-record.ts';
import { describeCounts, STATUS_SYMBOLS, type Status } from '../events/status.ts';
import { CHANGES, type Change, type ChangeKind, type Landmark } from '../history/changes.ts';
import type { Comparison } from '../history/compare.ts';
import type { Move } from '../history/observations.ts';
import { listRedPlans, redPlansOf } from './red-plans.ts';

const SHOWN = 50;

export const CHANGE_TITLES: Record<ChangeKind, string> = {
  regressions: 'Regressions',
  new_failures: 'New failures',
  still_red: 'Still red',
  flaky: 'Flaky',
  vanished: 'Vanished',
  newly_skipped: 'Newly skipped',
  newly_green: 'Newly green',
};

export function formatComparison(comparison: Comparison, { bold, dim, red, green }: Colors): string {
  const { run, passed, counts, changes, moved } = comparison;
  const redPlans = redPlansOf(comparison.notPassed.filter(({ status }) => status === 'fail'));
  const section = <T>(title: string, entries: readonly T[], describe: (entry: T) => string): string[] =>
    entries.length === 0
      ? []
      : [
          '',
          bold(`${title} (${entries.length})`),
          ...entries.slice(0, SHOWN).map(describe),
          ...(entries.length > SHOWN ? [`  and ${entries.length - SHOWN} more; --json has all`] : []),
        ];
  const sections = [
    ...CHANGES.flatMap((kind) =>
      section(
        CHANGE_TITLES[kind],
        changes[kind],
        (change) =>
          `  ${cell(change.plan)}: ${cell(change.name)} ${dim(describeChange(kind, change))}${[cell(change.detail), ...describeCause(change)].map((line) => line && `\n      ${line}`).join('')}`,
      ),
    ),
    ...section('Observations that moved', moved, (move) =>
      `  ${cell(move.plan)}: ${cell(move.name)} ${describeMove(move)} ${dim(cell(move.note))}`.trimEnd(),
    ),
  ];
  return [
    `${bold(`Run ${cell(run)} ${passed ? green('passed') : red('failed')}`)}: ${describeCounts(counts)}`,
    ...(redPlans.length > 0 ? [bold(`Failed plans (${redPlans.length})`), ...listRedPlans(redPlans), ''] : []),
    ...remarksOn(comparison),
    ...(sections.length > 0 ? sections : ['Nothing has changed from earlier runs.']),
  ].join('\n');
}

/** What the counts alone do not tell. */
export function remarksOn({ record, failedSilently, grid }: Comparison): string[] {
  // A plan that was running when its run was killed has records all the same.
  const unreached = (record?.plans ?? []).flatMap(({ name, outcome }) =>
    outcome === 'not-reached' && !grid.plans.get(name)?.[grid.runs.length - 1] ? name : [],
  );
  return [
    record?.commit && `Commit: ${describeCommit(record)}${record.branch ? ` on ${record.branch}` : ''}`,
    record?.changed_during_run && 'Tracked files changed during the run, so its results belong to no single commit.',
    record?.command && `Command: ${record.command}`,
    record?.stopped && `Stopped: ${record.stopped}`,
    unreached.length > 0 && `Not reached: ${listSome(unreached, 20)}`,
    failedSilently.length > 0 && `Marked as failed in the summary: ${listSome(failedSilently, 20)}`,
  ].flatMap((remark) => (remark ? cell(remark, 2000) : []));
}

/** Where a failure is in its plan, and between which commits it began. */
export function describeCause({ status, file, line, section, last_green: green, first_red: red }: Change): string[] {
  if (status !== 'fail') return [];
  return [
    file && `at ${file}${line ? `:${line}` : ''}${section ? `, under "${section}"` : ''}`,
    green?.commit && red?.commit && `last green at ${describeCommit(green)}, first red at ${describeCommit(red)}`,
  ].flatMap((text) => (text ? cell(text) : []));
}

function describeCommit({ commit, dirty }: Pick<Landmark, 'commit' | 'dirty'>): string {
  return `${commit?.slice(0, 12)}${dirty ? ' with uncommitted changes' : ''}`;
}

export function describeChange(kind: ChangeKind, { previous, recent }: Change): string {
  if (kind === 'flaky') return statusLine(recent);
  return previous ? `(${previous.status} in ${cell(previous.run)})` : '(in no earlier run)';
}

export function describeMove({ previous, value, change }: Move): string {
  return `${cell(previous.value, 80)} → ${cell(value, 80)}${change === null ? '' : ` (${change > 0 ? '+' : ''}${change})`}`;
}

function statusLine(statuses: readonly Status[]): string {
  return statuses.map((status) => STATUS_SYMBOLS[status]).join('');
}

export function comparisonDocument({ run, passed, counts, changes, moved, record, damage }: Comparison): object {
  return {
    run,
    ok: passed,
    ...namedCounts(counts),
    commit: record?.commit ?? null,
    branch: record?.branch ?? null,
    dirty: record?.dirty ?? null,
    stopped: record?.stopped ?? null,
    ...changes,
    moved,
    damaged: damage.places.first,
  };
}
