import { Command, Option } from 'commander';
import { version } from '../../package.json';
import { type Define, definer, numberOption, parseJobs, repeatable, withExamples } from './common/define.ts';
import { defineCitations } from './program-citations.ts';
import { defineResults } from './program-results.ts';

const SELECTORS = `
Selectors:
  NAME        NAME.md and NAME-*.md at any depth; may be a glob
  PATH        a plan file, or a folder under plans/
  phase:X     the plans in plans/X/
  tier:LABEL  the plans with that label as their tier or in requires`;

export function buildProgram(finish: (status: number) => void): Command {
  const program = new Command('warden')
    .description('Runs acceptance-test plans written as markdown with bash, and keeps a trail of every assertion.')
    .version(version)
    .option('--home <dir>', 'the folder with plans/ and runs/ (default: the nearest .warden/)')
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('Add --help for the options and an example.')
    .exitOverride();
  const define = definer(finish);
  for (const defineGroup of [defineRunning, defineStarting, defineTrail, defineCitations, defineResults])
    defineGroup(program, define);
  define(program.helpCommand(false), 'help [topic...]', {
    summary: 'explain a command, or list all helpers, commands or settings',
    examples: ['warden help helpers', 'warden help citations gate'],
    load: async () => {
      const { help } = await import('./commands/help.ts');
      return ({ markdown }: { markdown?: boolean }, words: string[]) => help(program, markdown, words);
    },
  }).option('--markdown', 'print the reference as markdown');
  return withExamples(program, ['warden demo', 'warden init && warden run', 'warden help helpers']);
}

function defineRunning(program: Command, define: Define): void {
  define(program, 'run [selectors...]', {
    summary: 'run plans, all of them by default',
    examples: ['warden run tier:hermetic --jobs 8', 'warden run --destructive 16-corpus-evals 26-cr-25'],
    load: async () => (await import('./commands/run.ts')).run,
  })
    .option('--destructive', 'allow destructive plans (also spelt --yes and --force)')
    .addOption(new Option('--yes').hideHelp().implies({ destructive: true }))
    .addOption(new Option('--force').hideHelp().implies({ destructive: true }))
    .option('--strict', 'stop after the first failing plan, or a failing preflight')
    .option('--exclude <selector>', 'leave these plans out; may be repeated', repeatable)
    .option('--failed', 'only the plans that failed or were not reached when they were last selected')
    .option('--fail-on-skip', 'fail the run if anything is skipped')
    .option(
      '--retries <n>',
      'try a failed plan again, up to n times',
      numberOption('--retries', { min: 0, max: 1000, whole: true }),
    )
    .option('--fail-on-flaky', 'fail the run if a plan passed only on a retry')
    .option(
      '--repeat <n>',
      'run every plan n times, to find flaky ones',
      numberOption('--repeat', { min: 1, max: 10_000, whole: true }),
    )
    .option('--rebind <name>', 'bind this floor or ceiling anew; may be repeated', repeatable)
    .option('--dry-run', 'show the order, what is withheld, what would start and what must be up')
    .option('--watch', 'run again on each save; keeps services up, and leaves no trail')
    .option('--no-trail', 'write nothing to runs/, and bind nothing')
    .option(
      '--isolate',
      'seal each plan in a sandbox, with its own files, stores and services (default: WARDEN_ISOLATE)',
    )
    .option('--no-isolate', 'use the shared services, whatever WARDEN_ISOLATE says')
    .option(
      '--reuse',
      "save boots: a plan may get an earlier plan's sandbox, with its rows and files (default: WARDEN_REUSE)",
    )
    .option('--no-reuse', 'give each plan a fresh sandbox, whatever WARDEN_REUSE says')
    .option('--keep', "keep a failed plan's sandbox, and say how to open it")
    .option('--trace', "keep the browser's trace of a failed plan, which holds secrets, and say how to open it")
    .option('--headed', 'show the browser')
    .option(
      '-j, --jobs <n>',
      'plans at once, where their tiers allow; auto is one for each core (default: WARDEN_JOBS, or 1)',
      (text) => parseJobs(text, '--jobs'),
    )
    .option('--shard <i/n>', 'run one of n parts, for a CI matrix')
    .option('--durations <file>', 'balance shards and jobs by the times in this file, from `warden report`')
    .option('--timeout <seconds>', 'limit for each plan, 0 for none (default: WARDEN_TIMEOUT, or 3600)')
    .option('-v, --verbose', "stream the plans' output")
    .option('--junit <file>', 'also write a JUnit report')
    .addOption(new Option('--reporter <name>', 'what goes to stdout').choices(['console', 'json']).default('console'))
    .addHelpText('after', SELECTORS);

  define(program, 'up [selectors...]', {
    summary: 'bring up a sandbox for these plans, and open a shell inside it',
    examples: ['warden up 07-checkout'],
    load: async () => (await import('./commands/up.ts')).up,
  })
    .option('--kept <dir>', 'open a sandbox that `warden run --keep` has kept')
    .option('--publish', "open the sandbox's server and app on loopback ports, for your own browser")
    .addHelpText('after', SELECTORS);

  define(program, 'list [selectors...]', {
    summary: 'list plans, in the order they would run',
    examples: ['warden list tier:needs-postgres --exclude tier:destructive --json'],
    load: async () => (await import('./commands/list.ts')).list,
  })
    .option('--exclude <selector>', 'leave these plans out; may be repeated', repeatable)
    .option('--json', 'print an array of {name, path, tier, requires}')
    .addHelpText('after', SELECTORS);

  define(program, 'check-tiers [files...]', {
    summary: "check each plan's tier and requires",
    examples: ['warden check-tiers --strict', 'warden check-tiers --fix', 'warden check-tiers --table TIERS.md'],
    load: async () => (await import('./commands/check-tiers.ts')).checkTiers,
  })
    .option('--strict', 'fail on a plan that evidently does more than it declares')
    .option('--fix', 'write the suggested front matter; it never lowers a tier')
    .option('--json', 'print the result as JSON')
    .option('--table [file]', 'print the plans and counts as markdown, or keep them current in a file');
}

function defineStarting(program: Command, define: Define): void {
  define(program, 'demo [dir]', {
    summary: 'measure a bundled corpus in a new home, with no set-up',
    examples: ['warden demo', 'warden demo ./warden-demo'],
    load: async () => (await import('./commands/demo.ts')).demo,
  });

  define(program, 'init', {
    summary: 'read the project, and make a .warden/ that can start it; overwrites nothing',
    examples: ['warden init && warden run', 'warden init --citations', 'warden init --skill'],
    load: async () => (await import('./commands/init.ts')).init,
  })
    .option('--citations', 'also copy in the plans that restore a corpus, bind its floor and gate on it')
    .option(
      '--skill [dir]',
      'also write instructions for coding agents. Agents look in different folders, and dir chooses one, such as .claude/skills (default: .agents/skills)',
    );

  define(program, 'adopt <dir>', {
    summary: 'make a home, and copy in plans that count with their own pass, fail and skip',
    examples: ['warden adopt uat'],
    load: async () => (await import('./commands/adopt.ts')).adopt,
  });

  define(program, 'new <name>', {
    summary: 'make the next numbered plan',
    examples: ['warden new checkout --tier needs-server --requires needs-postgres'],
    load: async () => (await import('./commands/new.ts')).newPlan,
  })
    .option('--tier <label>', "the plan's most restrictive label", 'hermetic')
    .option('--requires <labels>', 'the other labels of the plan, with commas between; may be repeated', repeatable)
    .option('--phase <folder>', 'put the plan in this folder of plans/');

  define(program, 'doctor', {
    summary: 'check the config, secrets, plans, trail, tools and services',
    examples: ['warden doctor'],
    load: async () => (await import('./commands/doctor.ts')).doctor,
  });
}

function defineTrail(program: Command, define: Define): void {
  define(program, 'report [run]', {
    summary: 'compare a run, the latest by default, with those before it',
    examples: ['warden report', 'warden report 20260831T100000 --html report.html'],
    load: async () => (await import('./commands/report.ts')).report,
  })
    .option('--json', 'print the result as JSON')
    .option('--html <file>', 'write the report as one self-contained page')
    .option('--junit <file>', 'write the run as a JUnit report')
    .option('--durations <file>', "write each plan's time, for `warden run --durations`");

  define(program, 'merge <dirs...>', {
    summary: "take the shards' runs/ folders into this home as one run, and give its verdict",
    examples: ['warden merge shards --junit junit.xml'],
    load: async () => (await import('./commands/merge.ts')).merge,
  }).option('--junit <file>', 'also write a JUnit report');

  define(program, 'recover', {
    summary: 'move the journal of a killed run into runs/',
    examples: ['warden recover --home .warden'],
    hidden: true,
    load: async () => (await import('./commands/recover.ts')).recover,
  });

  define(program, 'history <name>', {
    summary: 'show one assertion or observation over time',
    examples: ['warden history cr25_alce_citation_recall'],
    load: async () => (await import('./commands/history.ts')).history,
  })
    .option('--plan <name>', 'only in this plan')
    .option('--limit <n>', 'how many runs to show', numberOption('--limit', { min: 1, whole: true }), 50)
    .option('--json', 'print the result as JSON');

  define(program, 'state [action] [key] [value]', {
    summary: 'list, get, set or unset the keys of runs/state',
    examples: [
      'warden state',
      'warden state get cr25_alce_recall_floor',
      'warden state set offset -- -n',
      'warden state unset offset',
    ],
    load: async () => (await import('./commands/state.ts')).state,
  }).option('--json', 'list the keys as one JSON object');
}
