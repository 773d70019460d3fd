import { EXIT } from '../../base/errors.ts';
import { parseNumber } from '../../base/settings.ts';
import { printable, shellQuote } from '../../base/text.ts';
import { embeddedFolder, withDatabase } from '../../database/embedded.ts';
import { noCounts, type Reporter } from '../../events/types.ts';
import { findHome, requireHome } from '../../home/locate.ts';
import { exactSelectors } from '../../plans/select.ts';
import { consoleReporter } from '../../report/console.ts';
import { githubReporter } from '../../report/github.ts';
import { jsonReporter } from '../../report/json.ts';
import { junitReporter } from '../../report/junit.ts';
import type { Job } from '../../run/job.ts';
import { Runner } from '../../run/runner.ts';
import { configure, type Environment, provision } from '../../session/environment.ts';
import { Session } from '../../session/session.ts';
import { type Agenda, type AgendaOptions, obtainConsent, parseShard, planAgenda, runSuffixOf } from '../agenda.ts';
import type { GlobalOptions } from '../define.ts';
import { enclosingPlan, homeWords } from '../home.ts';
import { maskWith, print, printJson, warn, whenOutputCloses } from '../output.ts';
import { exitCodeOf, onInterrupt } from '../signals.ts';

export interface RunFlags extends GlobalOptions, AgendaOptions {
  jobs: number;
  reporter: 'console' | 'json';
  strict?: boolean;
  failOnSkip?: boolean;
  dryRun?: boolean;
  shard?: string;
  timeout?: string;
  verbose?: boolean;
  junit?: string;
}

/** Node's timers hold no more than 2^31 ms. */
const TIMEOUT_RANGE = { min: 0, max: 2_000_000 };

export async function run(flags: RunFlags, selectors: string[]): Promise<number> {
  const shard = flags.shard === undefined ? undefined : parseShard(flags.shard);
  const timeout = flags.timeout === undefined ? undefined : parseNumber(flags.timeout, '--timeout', TIMEOUT_RANGE);
  const configured = configure(requireHome(findHome(flags.home)), runSuffixOf(shard));
  const agenda = await planAgenda(configured, selectors, flags, shard);
  if (flags.dryRun) return (await import('../dry-run.ts')).showDryRun(agenda, configured, flags);
  if (agenda.jobs.length === 0) {
    const failures = selectors.length > 0 || flags.exclude ? 'no selected plan' : 'no plan';
    const why = flags.failed ? `${failures} failed last time` : `shard ${flags.shard} has no plans`;
    (flags.reporter === 'json' ? warn : print)(`Nothing to run: ${why}.`);
    reportNothing(flags);
    return EXIT.passed;
  }
  await obtainConsent(agenda, configured, flags);

  const environment = provision(configured, 'required');
  maskWith(environment.masker);
  const { variables } = environment;
  const seconds = timeout ?? parseNumber(variables.WARDEN_TIMEOUT || '3600', 'WARDEN_TIMEOUT', TIMEOUT_RANGE);
  const needsEmbedded = embeddedFolder(variables) && agenda.jobs.some(usesPostgres);
  if (!needsEmbedded) return execute(environment, agenda, flags, seconds, runSuffixOf(shard));
  return withDatabase(variables, environment.home.root, environment.workspace, (url) => {
    environment.config.variables.DATABASE_URL = url;
    return execute(environment, agenda, flags, seconds, runSuffixOf(shard));
  });
}

function usesPostgres(job: Job): boolean {
  return !job.withheld && job.services.includes('needs-postgres');
}

async function execute(
  environment: Environment,
  agenda: Agenda,
  flags: RunFlags,
  timeoutSeconds: number,
  runSuffix: string,
): Promise<number> {
  // Marked, so that --failed does not take it for the last run of this home.
  const command = enclosingPlan()?.dir === environment.home.dir ? 'warden run, inside a plan' : undefined;
  const session = new Session(environment, {
    reporters: reportersFor(flags),
    runSuffix,
    failOnSkip: flags.failOnSkip,
    command,
  });
  const selectorOf = exactSelectors(agenda.selection.all);
  const rerunCommand = ({ plan, destructive }: Job): string => {
    const home = homeWords(flags, environment.home);
    const consent = destructive || environment.config.destructive ? ['--destructive'] : [];
    return printable(['warden', 'run', ...home, ...consent, selectorOf(plan)].map(shellQuote).join(' '));
  };
  const runner = new Runner(session, agenda.jobs, {
    atOnce: flags.jobs,
    isRerun: flags.failed ?? false,
    strict: flags.strict ?? false,
    timeoutMs: timeoutSeconds * 1000,
    rerunCommand,
  });
  const interruption = onInterrupt(
    (reason, signal) => runner.interrupt(reason, signal),
    () => runner.interrupt('killed', 'SIGKILL'),
  );
  let outputClosed = false;
  whenOutputCloses(() => {
    outputClosed = true;
    runner.interrupt('its output was closed', 'SIGTERM');
  });
  for (const notice of [...environment.notices, ...agenda.notices]) session.notice(notice);
  const report = await runner.run();
  if (interruption.signal) return exitCodeOf(interruption.signal);
  if (report.passed) return EXIT.passed;
  return outputClosed && report.stopped ? EXIT.outputClosed : EXIT.failed;
}

function reportersFor(flags: RunFlags): Reporter[] {
  const stream = flags.reporter === 'json' ? process.stderr : process.stdout;
  const verbose = flags.jobs > 1 ? 'replay' : 'stream';
  // A run inside a plan may fail on purpose, and must not annotate the job.
  const isGithubJob = process.env.GITHUB_ACTIONS === 'true' && !enclosingPlan();
  return [
    consoleReporter({ stream, verbose: flags.verbose ? verbose : undefined }),
    ...fileReporters(flags),
    ...(isGithubJob ? [githubReporter(stream)] : []),
  ];
}

function fileReporters({ junit, reporter }: RunFlags): Reporter[] {
  return [...(junit ? [junitReporter(junit)] : []), ...(reporter === 'json' ? [jsonReporter(printJson)] : [])];
}

/** CI still expects its reports when there was nothing to run. */
function reportNothing(flags: RunFlags): void {
  const nothing = {
    id: '',
    plans: [],
    counts: noCounts(),
    notices: [],
    failOnSkip: false,
    passed: true,
    summaryPath: '',
    ms: 0,
  };
  for (const reporter of fileReporters(flags)) reporter({ type: 'run-finished', run: nothing });
}
