import { appendFileSync, statSync } from 'node:fs';
import { relative } from 'node:path';
import { writing } from '../../base/files.ts';
import { escapeMarkdown, printable, shorten } from '../../base/text.ts';
import { lineOf } from '../events/result.ts';
import { countsOf } from '../events/run-record.ts';
import type { Status } from '../events/status.ts';
import type { Reporter } from '../events/types.ts';
import { formatSummary } from '../trail/summary.ts';
import { collecting } from './collect.ts';

/** GitHub shows at most this many error annotations for a step. */
const MOST_ANNOTATIONS = 10;
const MOST_LISTED = 200;
/** GitHub drops a step's whole summary if it is over 1 MiB. This leaves room for what else the step writes. */
const LARGEST_SUMMARY = 1_000_000;
const CUT = '\n\nThe rest is left out, to stay within the size that GitHub shows. runs/ has all of it.\n';

/** Writes GitHub annotations at the lines of the plans' markdown, and the step summary. */
export function githubReporter(stream: NodeJS.WriteStream, mask: (text: string) => string): Reporter {
  return collecting(mask, (run, plans) => {
    const listed = (
      status: Status,
    ): { plan: string; status: Status; file: string; line: number; name: string; detail: string }[] =>
      plans
        .flatMap(({ plan, results }) =>
          results.filter((result) => result.status === status).map((result, rank) => ({ plan, result, rank })),
        )
        // Each plan's first result comes before any plan's second.
        .sort((a, b) => a.rank - b.rank)
        .slice(0, MOST_LISTED)
        .map(({ plan, result }) => ({
          plan: plan.id,
          status,
          file: relative(process.env.GITHUB_WORKSPACE || process.cwd(), plan.path ?? ''),
          line: lineOf(result) ?? 1,
          name: shorten(result.name, 200),
          detail: shorten(result.detail, 1000),
        }));
    const failures = listed('fail');
    const total = countsOf(run.plans).fail;
    const annotated = failures.slice(0, total > MOST_ANNOTATIONS ? MOST_ANNOTATIONS - 1 : undefined);
    for (const { plan, file, line, name, detail } of annotated)
      stream.write(
        `::error file=${property(file)},line=${line},title=${property(`${plan}: ${name}`)}::${data(detail ? `${name}: ${detail}` : name)}\n`,
      );
    if (total > annotated.length)
      stream.write(
        `::error title=warden::${total - annotated.length} more failures are in the step's summary and its log\n`,
      );
    const rows = [...failures, ...listed('skip')].map(
      ({ status, file, line, name, detail }) =>
        `| ${[status, `${file}:${line}`, name, detail].map(escapeMarkdown).join(' | ')} |\n`,
    );
    const table =
      rows.length > 0
        ? `## Failures and skips\n\n| Status | Where | Assertion | Detail |\n|---|---|---|---|\n${rows.join('')}\n`
        : '';
    // The failures come before the list of plans, so that a cut takes the list.
    addToStepSummary(formatSummary(run).replace(/^## Plans$/m, (heading) => table + heading));
  });
}

export function addToStepSummary(markdown: string): void {
  const path = process.env.GITHUB_STEP_SUMMARY;
  if (!path) return;
  writing(path, () => {
    const room = LARGEST_SUMMARY - (statSync(path, { throwIfNoEntry: false })?.size ?? 0) - CUT.length;
    const bytes = Buffer.from(`${markdown}\n`);
    if (bytes.length <= room) appendFileSync(path, bytes);
    else if (room > 0)
      appendFileSync(path, bytes.subarray(0, Math.max(0, bytes.lastIndexOf('\n', room))).toString() + CUT);
  });
}

function data(text: string): string {
  return printable(text).replace(/[%\n]/g, encodeURIComponent);
}

function property(text: string): string {
  return data(text).replace(/[:,]/g, encodeURIComponent);
}
