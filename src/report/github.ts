import { appendFileSync } from 'node:fs';
import { relative } from 'node:path';
import { writing } from '../base/files.ts';
import { escapeMarkdown, printable, shorten } from '../base/text.ts';
import type { Reporter } from '../events/types.ts';
import { formatSummary } from '../trail/summary.ts';
import { bareDetail } from './place.ts';

/** GitHub drops a step summary over 1 MiB, and shows few annotations anyway. */
const MOST_LISTED = 200;

/** Annotations at the markdown's lines, and the step summary. */
export function githubReporter(stream: NodeJS.WriteStream): Reporter {
  const { GITHUB_WORKSPACE, GITHUB_STEP_SUMMARY } = process.env;
  const rows: string[] = [];
  const annotations: string[] = [];
  const listed = { fail: 0, skip: 0 };
  return (event) => {
    if (event.type === 'result' && event.result.status !== 'pass' && listed[event.result.status]++ < MOST_LISTED) {
      const { plan, result } = event;
      const file = relative(GITHUB_WORKSPACE || process.cwd(), plan.path ?? '');
      const line = result.lines?.[0] ?? 1;
      const [name, detail] = [shorten(result.name, 200), shorten(bareDetail(result), 1000)];
      rows.push(`| ${[result.status, `${file}:${line}`, name, detail].map(escapeMarkdown).join(' | ')} |`);
      if (result.status === 'fail') {
        annotations.push(
          `::error file=${property(file)},line=${line},title=${property(`${plan.id}: ${name}`)}::${data(detail ? `${name}: ${detail}` : name)}\n`,
        );
      }
    } else if (event.type === 'run-finished') {
      stream.write(annotations.join(''));
      const table =
        rows.length > 0
          ? `\n## Failures and skips\n\n| Status | Where | Assertion | Detail |\n|---|---|---|---|\n${rows.join('\n')}\n`
          : '';
      if (GITHUB_STEP_SUMMARY)
        writing(GITHUB_STEP_SUMMARY, () =>
          appendFileSync(GITHUB_STEP_SUMMARY, `${formatSummary(event.run)}${table}\n`),
        );
    }
  };
}

function data(text: string): string {
  return printable(text).replace(/[%\n]/g, encodeURIComponent);
}

function property(text: string): string {
  return data(text).replace(/[:,]/g, encodeURIComponent);
}
