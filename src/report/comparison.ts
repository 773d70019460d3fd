// A run's comparison with earlier runs, as text and as a document for programs.
import type { Colors } from '../base/terminal.ts';
import { cell, listSome } from '../base/text.ts';
import { describeCounts, STATUS_SYMBOLS, type Status } from '../events/types.ts';
import { CHANGES, type Change, type ChangeKind } from '../history/assertions.ts';
import type { Comparison } from '../history/compare.ts';
import type { Move } from '../history/observations.ts';
import { namedCounts } from './json.ts';

const SHOWN = 50;

export const CHANGE_TITLES: Record<ChangeKind, string> = {
  regressions: 'Regressions',
  new_failures: 'New failures',
  still_red: 'Still red',
  flaky: 'Flaky',
  newly_skipped: 'Newly skipped',
  newly_green: 'Newly green',
};

export function formatComparison(comparison: Comparison, { bold, dim, red, green }: Colors): string {
  const { run, passed, counts, changes, moved } = comparison;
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
          `  ${cell(change.plan)}: ${cell(change.name)} ${dim(describeChange(kind, change))}${change.detail && `\n      ${cell(change.detail)}`}`,
      ),
    ),
    ...section('Observations that moved', moved, (move) =>
      `  ${cell(move.plan)}: ${cell(move.name)} ${describeMove(move)} ${dim(cell(move.note))}`.trimEnd(),
    ),
  ];
  return [
    `${bold(`Run ${cell(run)} ${passed ? green('passed') : red('failed')}`)}: ${describeCounts(counts)}`,
    ...remarksOn(comparison),
    ...(sections.length > 0 ? sections : ['Nothing has changed from earlier runs.']),
  ].join('\n');
}

/** What the counts alone do not tell. */
export function remarksOn({ summary, failedSilently, grid }: Comparison): string[] {
  // A killed run's summary is from its start, so the records know better.
  const unreached =
    summary?.plans
      .filter(({ id, reached }) => !reached && !grid.plans.get(id)?.[grid.runs.length - 1])
      .map((plan) => plan.id) ?? [];
  return [
    summary?.command && `Command: ${summary.command}`,
    summary?.stopped && `Stopped: ${summary.stopped}`,
    unreached.length > 0 && `Not reached: ${listSome(unreached, 20)}`,
    failedSilently.length > 0 && `Marked as failed in the summary: ${listSome(failedSilently, 20)}`,
  ].flatMap((remark) => (remark ? cell(remark, 2000) : []));
}

export function describeChange(kind: ChangeKind, { previous, recent }: Change): string {
  if (kind === 'flaky') return statusLine(recent);
  return previous ? `(${previous.status} in ${cell(previous.run)})` : '(its first run)';
}

export function describeMove({ previous, value, change }: Move): string {
  return `${cell(previous.value, 80)} → ${cell(value, 80)}${change === null ? '' : ` (${change > 0 ? '+' : ''}${change})`}`;
}

function statusLine(statuses: readonly Status[]): string {
  return statuses.map((status) => STATUS_SYMBOLS[status]).join('');
}

export function comparisonDocument({ run, passed, counts, changes, moved, summary, damage }: Comparison): object {
  return {
    run,
    ok: passed,
    ...namedCounts(counts),
    stopped: summary?.stopped ?? null,
    ...changes,
    moved,
    damaged: damage.places.first,
  };
}
