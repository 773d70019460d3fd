import { asNumber, cell, compareText, shorten } from '../../../base/text.ts';
import { type Counts, describeCounts, STATUS_SYMBOLS, type Status } from '../../events/status.ts';
import { outcomeOf } from '../../events/types.ts';
import { CHANGES } from '../../history/changes.ts';
import type { Comparison } from '../../history/compare.ts';
import type { StoredEvidence } from '../../trail/evidence-file.ts';
import type { AssertRecord } from '../../trail/records.ts';
import { CHANGE_TITLES, describeCause, describeChange, describeMove, remarksOn } from '../comparison.ts';
import { describeRedPlan, redPlansOf } from '../red-plans.ts';
import { type Bound, chart } from './chart.ts';
import { evidenceMarkup } from './evidence.ts';
import { html, type Markup } from './markup.ts';
import { STYLE } from './style.ts';

/** These limits let a page open quickly, whatever the run's size. */
const MOST = { entries: 100, logs: 100, charts: 120 };

export interface Surroundings {
  /** The end of a plan's log; empty where this machine does not have it. */
  logOf(plan: string): string[];
  /** The first heading of the plan in this file, if the file is still there. */
  titleOf(file: string): string | undefined;
  evidenceOf(plan: string): StoredEvidence[];
  boundOf(observation: string): Bound | undefined;
}

/** One self-contained page, with no script. */
export function formatPage(comparison: Comparison, surroundings: Surroundings): string {
  const { run, passed, counts, notPassed, damage } = comparison;
  const verdict = passed ? 'Passed' : 'Failed';
  const withStatus = (status: Status): AssertRecord[] => notPassed.filter((record) => record.status === status);
  const skips = withStatus('skip');
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<title>${verdict}: warden run ${run}</title>
<style>${STYLE}</style>
</head>
<body>
<header class="${passed ? 'green' : 'red'}">
<h1><span class="${passed ? 'pass' : 'fail'}">${verdict}</span>: warden run ${run}</h1>
<p>${describeCounts(counts)}${startOf(run)}</p>
${[...remarksOn(comparison), damage.describe()].map((remark) => remark && html`<p class="muted">${remark}</p>`)}
</header>
<main>
${section('Failed plans', indexOfPlans(withStatus('fail'), surroundings))}
${section('Failures', failures(withStatus('fail'), surroundings))}
${section('Changes from earlier runs', cards('changes', changes(comparison)))}
${section('Skipped', skips.length > 0 && list(skips, (skip) => html`${entryName(skip)}: ${cell(skip.detail, 1000)}`))}
${section('Plans by run', grid(comparison))}
${section('Trends', cards('charts', charts(comparison, surroundings)))}
</main>
</body>
</html>
`.text;
}

function startOf(run: string): string {
  const [, year, month, day, hour, minute] = /^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)/.exec(run) ?? [];
  return year ? `; started ${year}-${month}-${day} ${hour}:${minute}` : '';
}

function section(title: string, content: Markup | false): Markup | false {
  return content && html`<section><h2>${title}</h2>${content}</section>`;
}

function cards(kind: string, all: readonly Markup[]): Markup | false {
  return all.length > 0 && html`<div class="cards ${kind}">${all}</div>`;
}

function list<T>(entries: readonly T[], describe: (entry: T) => Markup): Markup {
  const rest = entries.length - MOST.entries;
  return html`<ul>${entries.slice(0, MOST.entries).map((entry) => html`<li>${describe(entry)}</li>`)}${rest > 0 && html`<li class="muted">and ${rest} more</li>`}</ul>`;
}

function entryName({ plan, name }: { plan: string; name: string }): Markup {
  return html`<span class="muted">${cell(plan)}</span> <span class="name">${cell(name)}</span>`;
}

function heading(plan: string, [first]: readonly AssertRecord[], { titleOf }: Surroundings): string {
  const title = first?.file && titleOf(first.file);
  return `${cell(plan)}${title ? `: ${cell(title, 100)}` : ''}`;
}

function indexOfPlans(records: readonly AssertRecord[], surroundings: Surroundings): Markup | false {
  const byPlan = Map.groupBy(records, (record) => record.plan);
  const items = redPlansOf(records).map(
    (red, at) =>
      html`<li><a href="#plan-${at}">${heading(red.plan, byPlan.get(red.plan) ?? [], surroundings)}</a> <span class="muted">${describeRedPlan(red)}</span></li>\n`,
  );
  return items.length > 0 && html`<ul>${items}</ul>`;
}

function failures(records: readonly AssertRecord[], surroundings: Surroundings): Markup | false {
  const { logOf, evidenceOf } = surroundings;
  const byPlan = Map.groupBy(records, (record) => record.plan);
  const articles = [...byPlan].map(([plan, own], index) => {
    const log = index < MOST.logs ? logOf(plan) : undefined;
    const evidence = Map.groupBy(log ? evidenceOf(plan) : [], ({ failure }) => failure);
    const shown = (failure?: number): Markup[] => (evidence.get(failure) ?? []).map(evidenceMarkup);
    return html`<article id="plan-${index}"><h3>${heading(plan, own, surroundings)}</h3>
${list([...own.entries()], ([at, { name, detail, file, line }]) => html`<span class="name fail">${cell(name)}</span>${file && line && html` <span class="muted">${cell(`${file}:${line}`)}</span>`}${detail && html`<pre>${shorten(detail, 4000)}</pre>`}${shown(at)}`)}
${shown()}
${log && (log.length > 0 ? html`<details><summary>The end of the log</summary><pre>${log.join('\n')}</pre></details>` : html`<p class="muted">Its log was not on the machine that made this page.</p>`)}
</article>`;
  });
  return articles.length > 0 && html`${articles}`;
}

function changes({ changes, moved }: Comparison): Markup[] {
  const card = <T>(title: string, entries: readonly T[], describe: (entry: T) => Markup): Markup[] =>
    entries.length > 0
      ? [html`<div class="change"><h3>${title} (${entries.length})</h3>${list(entries, describe)}</div>`]
      : [];
  return [
    ...CHANGES.flatMap((kind) =>
      card(
        CHANGE_TITLES[kind],
        changes[kind],
        (change) =>
          html`${entryName(change)} <span class="muted">${describeChange(kind, change)}${describeCause(change).map((line) => html`<br>${line}`)}</span>`,
      ),
    ),
    ...card(
      'Observations that moved',
      moved,
      (move) => html`${entryName(move)} ${describeMove(move)} <span class="muted">${cell(move.note)}</span>`,
    ),
  ];
}

function grid({ grid: { runs, plans } }: Comparison): Markup | false {
  const mark = (counts: Counts | undefined): Markup => {
    if (!counts) return html`<td></td>`;
    const status = outcomeOf({ counts, stage: 'finished' }) as Status;
    return html`<td class="${status === 'pass' && counts.skip > 0 ? 'skip' : status}" title="${describeCounts(counts)}">${STATUS_SYMBOLS[status]}</td>`;
  };
  const rows = [...plans]
    .sort(([a], [b]) => compareText(a, b))
    .map(
      ([plan, cells]) =>
        html`<tr><th scope="row">${cell(plan)}</th>${runs.map((_, index) => mark(cells[index]))}</tr>\n`,
    );
  return (
    rows.length > 0 &&
    html`<p class="muted">✓ passed (amber if with skips), ✗ failed, - skipped, blank not run. This run is the last column.</p>
<div class="grid"><table><thead><tr><td></td>${runs.map((run) => html`<th scope="col"><span>${cell(run, 30)}</span></th>`)}</tr></thead><tbody>${rows}</tbody></table></div>`
  );
}

/** Observations with a floor or a ceiling are drawn first. */
function charts({ series }: Comparison, { boundOf }: Surroundings): Markup[] {
  const numeric = series.filter(({ readings }) => readings.some(({ value }) => asNumber(value) !== undefined));
  const withBounds = numeric
    .map((one) => ({ one, bound: boundOf(one.name) }))
    .sort((a, b) => Number(!a.bound) - Number(!b.bound));
  const rest = withBounds.length - MOST.charts;
  const drawn = withBounds.slice(0, MOST.charts).flatMap(({ one, bound }) => chart(one, bound) ?? []);
  return rest > 0
    ? [...drawn, html`<p class="muted">and ${rest} more; <code>warden history NAME</code> shows any of them</p>`]
    : drawn;
}
