import { readFileSync } from 'node:fs';
import { ifPresent, replaceText, writing } from '../base/files.ts';
import { escapeMarkdown, unescapeMarkdown } from '../base/text.ts';
import { describeCounts, type PlanReport, type RunReport, STILL_DUE } from '../events/types.ts';
import { summaryPath } from './run-id.ts';

const NOT_REACHED = 'not reached';
const NOTES = '## Notes';

/** What a summary says of its run, whichever warden wrote it. */
export interface StoredSummary {
  command?: string;
  stopped?: string;
  plans: { id: string; status: 'PASS' | 'FAIL' | 'SKIP'; reached: boolean }[];
}

export function formatSummary(run: RunReport): string {
  const paragraphs = [
    `# warden run ${run.id}`,
    `Total: ${describeCounts(run.counts)}`,
    run.command && `Command: ${run.command}`,
    run.stopped && `Stopped: ${escapeMarkdown(run.stopped)}`,
    '## Plans',
    run.plans.map((plan) => planLine(plan, run.failOnSkip)).join('\n'),
    run.notices.length > 0 && `${NOTES}\n\n${run.notices.map(escapeMarkdown).join('\n\n')}`,
  ];
  return `${paragraphs.filter(Boolean).join('\n\n')}\n`;
}

function planLine({ id, counts, stage, skipped }: PlanReport, failOnSkip: boolean): string {
  const name = escapeMarkdown(id);
  if (counts.fail > 0 || (failOnSkip && counts.skip > 0)) return `- FAIL ${name} (${describeCounts(counts)})`;
  if (skipped) return `- SKIP ${name} (${escapeMarkdown(skipped)})`;
  if (stage !== 'finished') return `- SKIP ${name} (${NOT_REACHED})`;
  return `- PASS ${name} (${counts.pass} passed, ${counts.skip} skipped)`;
}

export function writeSummary(run: RunReport): void {
  writing(run.summaryPath, () => replaceText(run.summaryPath, formatSummary(run)));
}

export function readSummary(runs: string, run: string): StoredSummary | undefined {
  const text = ifPresent(() => readFileSync(summaryPath(runs, run), 'utf8'))?.split(`\n${NOTES}\n`)[0];
  if (!text) return undefined;
  const stopped = /^Stopped: (.*)/m.exec(text)?.[1];
  return {
    command: /^Command: (.*)/m.exec(text)?.[1],
    stopped: stopped && unescapeMarkdown(stopped),
    plans: Array.from(text.matchAll(/^- (PASS|FAIL|SKIP) (.*) \((.*)\)$/gm), ([, status, id = '', why]) => ({
      id: unescapeMarkdown(id),
      status: status as 'PASS' | 'FAIL' | 'SKIP',
      reached: why !== NOT_REACHED && !why?.endsWith(STILL_DUE),
    })),
  };
}
