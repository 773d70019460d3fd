// The flags of `warden run`, and what they ask of the agenda, the runner and the reporters.

import { UserError } from '../../base/errors.ts';
import { parseNumber, switchSetting } from '../../base/settings.ts';
import { printable, shellQuote } from '../../base/text.ts';
import { chooseIsolation } from '../../machine/box/sealing.ts';
import type { Job } from '../../machine/jobs/job.ts';
import type { RunEnvironment } from '../../machine/services/run-environment.ts';
import type { Environment } from '../../project/home/environment.ts';
import { exactSelectors } from '../../project/plans/select.ts';
import type { Reporter } from '../../records/events/types.ts';
import { readDurations } from '../../records/history/durations.ts';
import { consoleReporter } from '../../records/report/console.ts';
import { githubReporter } from '../../records/report/github.ts';
import { jsonReporter } from '../../records/report/json.ts';
import { JunitFile } from '../../records/report/junit.ts';
import { TRIAL_SUFFIX } from '../../records/trail/run-id.ts';
import type { RunSettings } from '../../runner/run/perform.ts';
import { type Agenda, planAgenda } from '../../runner/schedule/agenda.ts';
import { parseShard, runSuffixOf } from '../../runner/schedule/shards.ts';
import type { GlobalOptions } from '../common/define.ts';
import { parseJobs } from '../common/define.ts';
import { enclosingPlan, homeWords } from '../common/home.ts';
import { mask, printJson } from '../common/output.ts';

export interface RunFlags extends GlobalOptions {
  jobs?: number;
  reporter: 'console' | 'json';
  exclude?: string[];
  failed?: boolean;
  destructive?: boolean;
  strict?: boolean;
  failOnSkip?: boolean;
  failOnFlaky?: boolean;
  dryRun?: boolean;
  shard?: string;
  durations?: string;
  timeout?: string;
  verbose?: boolean;
  junit?: string;
  isolate?: boolean;
  reuse?: boolean;
  keep?: boolean;
  trace?: boolean;
  headed?: boolean;
  retries?: number;
  repeat?: number;
  rebind?: string[];
  watch?: boolean;
  /** False for `--no-trail`. */
  trail?: boolean;
}

/** Node's timers hold no more than 2^31 ms. */
const TIMEOUT_RANGE = { min: 0, max: 2_000_000 };

export function requireCompatible(flags: RunFlags): void {
  const clash = [
    flags.retries && flags.repeat && '--repeat runs every plan that many times, so it cannot go with --retries',
    flags.rebind && !keepsTrail(flags) && '--rebind writes to the trail, so it cannot go with --watch or --no-trail',
    flags.watch && (flags.shard || flags.dryRun) && '--watch cannot go with --shard or --dry-run',
  ].find(Boolean);
  if (clash) throw new UserError(clash);
}

export function runSuffix(flags: RunFlags): string {
  // A run with no trail claims no id in runs/, so its logs must not share a name with those of one that does.
  return keepsTrail(flags)
    ? runSuffixOf(flags.shard === undefined ? undefined : parseShard(flags.shard))
    : TRIAL_SUFFIX;
}

export function timeoutMsOf({ timeout }: Pick<RunFlags, 'timeout'>, { variables }: Environment): number {
  const [text, source] =
    timeout === undefined ? [variables.WARDEN_TIMEOUT || '3600', 'WARDEN_TIMEOUT'] : [timeout, '--timeout'];
  return 1000 * parseNumber(text, source, TIMEOUT_RANGE);
}

export async function agendaOf(flags: RunFlags, selectors: string[], environment: RunEnvironment): Promise<Agenda> {
  const { variables } = environment;
  const isolate = flags.isolate ?? switchSetting(variables, 'WARDEN_ISOLATE');
  if (flags.keep && !isolate) throw new UserError('--keep keeps a sandbox, so it needs --isolate or WARDEN_ISOLATE=1');
  if (flags.reuse && !isolate)
    throw new UserError('--reuse hands a sandbox on, so it needs --isolate or WARDEN_ISOLATE=1');
  const { isolation, notice } = isolate ? await chooseIsolation(variables) : { isolation: 'none' as const, notice: '' };
  const agenda = await planAgenda(environment, {
    selectors,
    exclude: flags.exclude ?? [],
    failed: flags.failed ?? false,
    destructive: flags.destructive ?? false,
    isolation,
    atOnce: flags.jobs ?? parseJobs(variables.WARDEN_JOBS || '1', 'WARDEN_JOBS'),
    reuse: isolation !== 'none' && (flags.reuse ?? switchSetting(variables, 'WARDEN_REUSE')),
    shard: flags.shard === undefined ? undefined : parseShard(flags.shard),
    durations: flags.durations === undefined ? undefined : readDurations(flags.durations),
  });
  return { ...agenda, notices: [...(notice ? [notice] : []), ...agenda.notices] };
}

export function runSettingsOf(flags: RunFlags, environment: Environment, agenda: Agenda): Omit<RunSettings, 'onStart'> {
  const { home, config } = environment;
  const { selectors, exclude, failed, atOnce, reuse } = agenda.request;
  const rerunCommand = (job: Job): string => {
    const { sandbox } = job;
    // In a sandbox of its own, a plan of a chain would lack what the earlier ones left.
    const needed = sandbox
      ? sandbox.members.slice(0, sandbox.members.indexOf(job) + 1).filter((one) => !one.isWithheld)
      : [job];
    const words = [
      ...homeWords(flags, home),
      ...(needed.some((one) => one.isDestructive) || config.destructive ? ['--destructive'] : []),
      ...placeWords(flags),
      ...needed.map(({ plan }) => selectorOf(plan)),
    ];
    return printable(['warden', 'run', ...words].map(shellQuote).join(' '));
  };
  let exact: ReturnType<typeof exactSelectors> | undefined;
  const selectorOf: NonNullable<typeof exact> = (plan) => {
    exact ??= exactSelectors(agenda.selection.all);
    return exact(plan);
  };
  return {
    atOnce,
    reuse,
    browser: { isHeaded: flags.headed, isTraced: flags.trace },
    strict: flags.strict ?? false,
    timeoutMs: timeoutMsOf(flags, environment),
    retries: flags.retries ?? 0,
    repeat: flags.repeat ?? 1,
    keptCommand: flags.keep ? (folder) => `warden up --kept ${shellQuote(folder)}` : undefined,
    rebind: flags.rebind ?? [],
    rerunCommand,
    reporters: reportersFor(flags, home.root, atOnce > 1 && agenda.jobs.length > 1),
    runSuffix: runSuffix(flags),
    noTrail: !keepsTrail(flags),
    facts: {
      // A nested run is marked, so that --failed does not take it for a run of this home's suite.
      command: enclosingPlan()?.dir === home.dir ? 'warden run, inside a plan' : undefined,
      selection: { selectors, exclude, failed },
      shard: agenda.shard ?? null,
      jobs: atOnce,
      fail_on_skip: flags.failOnSkip ?? false,
      fail_on_flaky: flags.failOnFlaky ?? false,
    },
  };
}

export function fileReporters({ junit, reporter }: RunFlags, root: string): Reporter[] {
  return [
    ...(junit ? [new JunitFile(junit, root, mask).reporter()] : []),
    ...(reporter === 'json' ? [jsonReporter(mask, printJson)] : []),
  ];
}

export function consoleStream({ reporter }: RunFlags): NodeJS.WriteStream {
  return reporter === 'json' ? process.stderr : process.stdout;
}

function keepsTrail({ trail, watch }: RunFlags): boolean {
  return trail !== false && !watch;
}

function reportersFor(flags: RunFlags, root: string, mayOverlap: boolean): Reporter[] {
  const stream = consoleStream(flags);
  const verbose = mayOverlap ? 'replay' : 'stream';
  // A run inside a plan may fail on purpose, and must not annotate the job.
  const isGithubJob = process.env.GITHUB_ACTIONS === 'true' && !enclosingPlan();
  return [
    consoleReporter({
      stream,
      mask,
      verbose: flags.verbose ? verbose : undefined,
      foldsSkips: !flags.verbose && !flags.failOnSkip,
    }),
    ...fileReporters(flags, root),
    ...(isGithubJob ? [githubReporter(stream, mask)] : []),
  ];
}

/** Repeats the flags that change where or how one plan runs, for the command that reruns it. */
function placeWords({
  isolate,
  keep,
  timeout,
  retries,
  repeat,
  failOnSkip,
  failOnFlaky,
  trail,
  watch,
}: RunFlags): string[] {
  const valued = Object.entries({ '--timeout': timeout, '--retries': retries, '--repeat': repeat });
  const switches = Object.entries({
    '--isolate': isolate,
    '--no-isolate': isolate === false,
    '--keep': keep,
    '--fail-on-skip': failOnSkip,
    '--fail-on-flaky': failOnFlaky,
    '--no-trail': trail === false || watch,
  });
  return [
    ...switches.flatMap(([flag, isOn]) => (isOn ? flag : [])),
    ...valued.flatMap(([flag, value]) => (value === undefined ? [] : [flag, String(value)])),
  ];
}
