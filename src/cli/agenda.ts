// What a `warden run` will do, worked out before anything is written.
import { createInterface } from 'node:readline/promises';
import { UserError } from '../base/errors.ts';
import { listSome, printable } from '../base/text.ts';
import { describeOmissions, type Selection, selectPlans } from '../plans/select.ts';
import { type Job, toJobs } from '../run/job.ts';
import { type Shard, shardOf } from '../run/schedule.ts';
import type { Configured } from '../session/environment.ts';
import { summarisedRuns } from '../trail/run-id.ts';
import { readSummary } from '../trail/summary.ts';

export interface AgendaOptions {
  exclude?: string[];
  failed?: boolean;
  destructive?: boolean;
}

export interface Agenda {
  jobs: Job[];
  selection: Selection;
  notices: string[];
}

export function parseShard(text: string): Shard {
  const [index = 0, count = 0] = /^(\d{1,4})\/(\d{1,4})$/.exec(text)?.slice(1).map(Number) ?? [];
  if (index < 1 || index > count)
    throw new UserError(`--shard takes I/N with I from 1 to N, such as 2/4, not '${text}'`);
  return { index, count };
}

/** Keeps apart the ids of shards that start in the same second on different machines. */
export function runSuffixOf(shard: Shard | undefined): string {
  return shard ? `-s${shard.index}of${shard.count}` : '';
}

export async function planAgenda(
  configured: Configured,
  selectors: string[],
  options: AgendaOptions,
  shard?: Shard,
): Promise<Agenda> {
  const { home, config } = configured;
  const failed = options.failed ? lastFailures(home.runs, runSuffixOf(shard)) : undefined;
  // A shard is cut from the whole selection, so that it is the same with and without --failed.
  const only = shard ? undefined : failed;
  const selection = await selectPlans(home.plans, {
    selectors,
    exclude: options.exclude ?? [],
    phases: config.phases,
    only,
  });
  if (selection.plans.length === 0 && !failed) {
    throw new UserError(`no plan is left to run. ${describeOmissions(selection, config.phases).join(' ')}`);
  }
  const all = toJobs(selection.plans, configured);
  const jobs = (shard ? shardOf(all, shard) : all).filter((job) => !failed || failed.includes(job.plan.id));
  const notices = describeOmissions(selection, selectors.length === 0 ? config.phases : []);
  const known = new Set([...selection.all, ...selection.plans].map((file) => file.id));
  const gone = failed?.filter((id) => !known.has(id)) ?? [];
  if (gone.length > 0) {
    const notice = `Failed last time, but not in plans/ now: ${gone.join(', ')}. Name a plan by its path to run it.`;
    if (jobs.length === 0) throw new UserError(notice);
    notices.push(notice);
  }
  for (const job of jobs) job.withheld = job.destructive && !options.destructive;
  return { jobs, selection, notices };
}

/** What the run cannot start without consent to, in words; undefined if there is nothing. */
export function needsConsent(
  { jobs, selection }: Agenda,
  { config }: Configured,
  options: AgendaOptions,
): string | undefined {
  const named = jobs.filter((job) => job.withheld && selection.named.has(job.plan.id)).map((job) => job.plan.id);
  if (named.length > 0) return `${listSome(named, 10)} ${named.length === 1 ? 'is' : 'are'} destructive`;
  return config.destructive && !options.destructive
    ? 'this suite is destructive (DESTRUCTIVE=1 in the config)'
    : undefined;
}

/** Refuses the run, or on a terminal asks. Consent covers the named plans, never those swept in. */
export async function obtainConsent(agenda: Agenda, configured: Configured, options: AgendaOptions): Promise<void> {
  const reason = needsConsent(agenda, configured, options);
  if (reason) {
    if (!(await confirm(`${printable(reason)}. Run anyway? [y/N] `)))
      throw new UserError(`refused: ${reason}. Add --destructive to allow it.`);
    for (const job of agenda.jobs) if (agenda.selection.named.has(job.plan.id)) job.withheld = false;
  }
  if (agenda.jobs.length > 0 && agenda.jobs.every((job) => job.withheld)) {
    const ids = agenda.jobs.map((job) => job.plan.id);
    throw new UserError(
      `no plan is left to run: every one selected is destructive, and was withheld (${listSome(ids, 10)}). Add --destructive to allow them.`,
    );
  }
}

async function confirm(question: string): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const answer = await Promise.race([terminal.question(question).catch(() => ''), closed]);
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

/** The plans that failed or were not reached in the last `warden run`, of this shard if it is one. */
function lastFailures(runs: string, suffix: string): string[] {
  for (const run of summarisedRuns(runs).reverse()) {
    const summary = run.endsWith(suffix) ? readSummary(runs, run) : undefined;
    if (summary && !summary.command)
      return summary.plans.filter((plan) => plan.status === 'FAIL' || !plan.reached).map((plan) => plan.id);
  }
  throw new UserError('--failed needs an earlier run, and runs/ has none. Start with: warden run');
}
