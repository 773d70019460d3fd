import { asNumber, cell } from '../../../base/text.ts';
import type { Series } from '../../history/observations.ts';
import { html, type Markup } from './markup.ts';

const BOX = { width: 340, height: 150, left: 52, right: 330, top: 12, bottom: 122 };

export interface Bound {
  kind: 'floor' | 'ceiling';
  value: string;
}

/** Draws a series over its runs, with its bound as a dashed line. A series with no numbers gets no chart. */
export function chart({ plan, name, label, note, readings }: Series, bound: Bound | undefined): Markup | undefined {
  const points = readings.flatMap(({ run, value }) => {
    const number = asNumber(value);
    return number === undefined ? [] : [{ run, value, number }];
  });
  const first = points[0];
  const latest = points.at(-1);
  if (!first || !latest) return undefined;
  const level = asNumber(bound?.value ?? '');
  const isBeyond = level !== undefined && (bound?.kind === 'floor' ? latest.number < level : latest.number > level);
  const numbers = [...points.map(({ number }) => number), ...(level === undefined ? [] : [level])];
  const low = Math.min(...numbers);
  const high = Math.max(...numbers);
  const { width, height, left, right, top, bottom } = BOX;
  const x = (index: number): string =>
    (points.length === 1 ? right : left + ((right - left) * index) / (points.length - 1)).toFixed(1);
  const y = (number: number): string =>
    (high === low ? (top + bottom) / 2 : bottom - ((bottom - top) * (number - low)) / (high - low)).toFixed(1);
  const tick = (number: number): Markup =>
    html`<line class="rule" x1="${left}" x2="${right}" y1="${y(number)}" y2="${y(number)}"/><text x="${left - 8}" y="${y(number)}" dy="4" text-anchor="end">${short(number)}</text>`;
  return html`<figure>
<figcaption><span class="name">${cell(name)}</span><br><span class="muted">${cell(plan)}${label && `, ${cell(label)}`}</span><br><b>${cell(latest.value, 40)}</b>${
    level !== undefined &&
    html` <span class="${isBeyond ? 'fail' : 'muted'}">${isBeyond && (bound?.kind === 'floor' ? 'below its ' : 'above its ')}${bound?.kind} ${bound?.value} (dashed)</span>`
  }</figcaption>
<svg viewBox="0 0 ${width} ${height}" role="img" aria-label="${cell(name)} over ${points.length} runs, from ${first.value} to ${latest.value}">
${[...new Set([low, high])].map(tick)}
${level !== undefined && html`<line class="floor" x1="${left}" x2="${right}" y1="${y(level)}" y2="${y(level)}"/>`}
<polyline points="${points.map(({ number }, index) => `${x(index)},${y(number)}`).join(' ')}"/>
${points.map(({ run, value, number }, index) => html`<circle cx="${x(index)}" cy="${y(number)}" r="3"><title>${run}: ${value}</title></circle>`)}
${points.length > 1 && html`<text x="${left}" y="${height - 6}">${cell(first.run, 22)}</text>`}<text x="${right}" y="${height - 6}" text-anchor="end">${cell(latest.run, 22)}</text>
</svg>
<p class="muted">${cell(note)}</p>
</figure>`;
}

function short(number: number): string {
  const size = Math.abs(number);
  return size >= 1e6 || (size > 0 && size < 0.001)
    ? number.toExponential(1)
    : String(Number(number.toPrecision(size < 1000 ? 4 : 6)));
}
