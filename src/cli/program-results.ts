import type { Command } from 'commander';
import { type Define, numberOption } from './common/define.ts';

export function defineResults(program: Command, define: Define): void {
  define(program, 'results <format> <files...>', {
    summary: "record each test of another runner's junit or tap report",
    examples: ['warden results junit report.xml', 'node --test --test-reporter=tap | warden results tap -'],
    load: async () => (await import('./commands/results.ts')).results,
  })
    .option(
      '--status <n>',
      "the runner's exit status; one other than 0 needs a failed test",
      numberOption('--status', { min: 0, whole: true }),
    )
    .option('--since <file>', 'refuse a report that is older than this file');
}
