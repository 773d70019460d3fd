import type { Command } from 'commander';
import { type Define, numberOption, withExamples } from './common/define.ts';

const CORPUS = ['--corpus <file>', 'read {wiki, anchor, statement, sources} lines instead of DATABASE_URL'] as const;
const RESUME = ['--resume [run]', 'continue an unfinished measurement, the latest by default'] as const;
const JSON_OUTPUT = ['--json', 'print the result as JSON'] as const;

export function defineCitations(program: Command, define: Define): void {
  const citations = program
    .command('citations')
    .description('measure how well citations support wikis, and hold later work to it');
  withExamples(citations, ['warden citations measure --dry-run --all']);

  define(citations, 'measure', {
    summary: 'measure ALCE recall and precision, and bind the CR-25 floor',
    examples: [
      'warden citations measure --all --dry-run',
      'warden citations measure --all',
      'warden citations measure --resume',
    ],
    load: async () => (await import('./commands/measure.ts')).measure,
  })
    .option('--all', 'lift the caps of 12 declarations and 6 citations')
    .option('--rebind', 'replace a floor that exists')
    .option('--dry-run', 'show the calls and tokens it would take, without a request')
    .option('--seed-dump', 'with --dry-run, read WARDEN_SEED_DUMP even though DATABASE_URL has a corpus')
    .option(...RESUME)
    .option(...CORPUS)
    .option(...JSON_OUTPUT);

  define(citations, 'check', {
    summary: 'check that every anchor resolves and no signal id dangles',
    examples: ['warden citations check'],
    load: async () => (await import('./commands/check.ts')).check,
  }).option(...CORPUS);

  withSampleOptions(
    define(citations, 'sample [run]', {
      summary: "write a blind sample of a run's judgments for a person to label",
      examples: ['warden citations sample --out sample.csv'],
      load: async () => (await import('./commands/sample.ts')).sample,
    }).requiredOption('--out <file>', 'the CSV file to write'),
  );

  withSampleOptions(
    define(citations, 'review [run]', {
      summary: 'label the same sample in the terminal',
      examples: ['warden citations review'],
      load: async () => (await import('./commands/review.ts')).review,
    }),
  );

  define(citations, 'agreement [run]', {
    summary: "store a person's labels, and compare them with the judge's",
    examples: ['warden citations agreement --labels sample.csv'],
    load: async () => (await import('./commands/agreement.ts')).agreement,
  })
    .option('--labels <files...>', 'labelled CSV files to store first')
    .option(...JSON_OUTPUT);

  define(citations, 'gate', {
    summary: 'measure a candidate, show what changed, and fail if it is worse than the floor',
    examples: ['warden citations gate --corpus renders.jsonl', 'warden citations gate --margin 0.05'],
    load: async () => (await import('./commands/gate.ts')).gate,
  })
    .option(...CORPUS)
    .option(
      '--margin <share>',
      'ask for proof that no figure fell by more than this',
      numberOption('--margin', { min: 0, max: 1 }),
    )
    .option('--fresh', "ask every pair again, and keep none of the floor's verdicts")
    .option('--allow-smaller', "accept a candidate with under half the floor's sections")
    .option(...RESUME)
    .option(...JSON_OUTPUT);

  define(citations, 'compare <before> <after>', {
    summary: 'show which sections changed between two runs, from their stored judgments',
    examples: ['warden citations compare 20260831T100000 20260907T100000'],
    load: async () => (await import('./commands/compare.ts')).compare,
  }).option(...JSON_OUTPUT);

  define(program, 'judge', {
    summary: 'turn {premise, hypothesis} lines on stdin into verdict lines, in order',
    examples: [`echo '{"premise":"It rained all day.","hypothesis":"It rained."}' | warden judge`],
    load: async () => (await import('./commands/judge.ts')).judge,
  }).option('--record', 'keep the judgments in runs/, with hashes in place of the texts');

  const db = program.command('db').description('work on the database at DATABASE_URL');
  define(withExamples(db, ['warden db restore --destructive seed.dump']), 'restore <dump>', {
    summary: 'replace the contents of DATABASE_URL with a dump from pg_dump, all or nothing',
    examples: ['warden db restore --destructive seed.dump'],
    load: async () => (await import('./commands/restore.ts')).restore,
  }).option('--destructive', 'confirm that the database may be wiped');
}

function withSampleOptions(command: Command): void {
  command
    .option(
      '--fraction <share>',
      'the share of judgments to draw',
      numberOption('--fraction', { min: 0.0001, max: 1 }),
      0.2,
    )
    .option('--seed <text>', 'draw another sample', '1')
    .option(...CORPUS);
}
