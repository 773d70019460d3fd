import type { Colors } from '../../base/terminal.ts';
import { alignColumns, asNumber, cell, plural } from '../../base/text.ts';
import type { Point, Trace } from '../history/trace.ts';

const BARS = '▁▂▃▄▅▆▇█';
const STATUS_BARS = { pass: '█', skip: '·', fail: '▁' };

export function formatTrace({ plan, name, kind, series, points }: Trace, { bold }: Colors): string {
  const row = (point: Point): string[] =>
    [` ${point.run}`, ...('status' in point ? [point.status, point.detail] : [point.value, point.note])].map((text) =>
      cell(text),
    );
  return [
    `${bold(cell(name))} (${kind} in ${cell(plan)}, ${series ? `${cell(series)}, ` : ''}${plural(points.length, 'run')})`,
    ` ${sparkline(points)}`,
    ...alignColumns(points.map(row)),
  ].join('\n');
}

function sparkline(points: readonly Point[]): string {
  const numbers = points.map((point) => ('value' in point ? asNumber(point.value) : undefined));
  const known = numbers.filter((number) => number !== undefined).sort((a, b) => a - b);
  const low = known[0] ?? 0;
  const high = known.at(-1) ?? 0;
  const bars = points.map((point, index) => {
    if ('status' in point) return STATUS_BARS[point.status];
    const number = numbers[index];
    if (number === undefined) return '·';
    return BARS[high === low ? 3 : Math.round(((number - low) / (high - low)) * (BARS.length - 1))];
  });
  return bars.join('') + (known.length > 0 ? `  ${low} to ${high}` : '');
}
