import { EXIT } from '../../base/errors.ts';
import { deferOptimizing } from '../../base/optimizer.ts';
import type { Variables } from '../../base/settings.ts';
import { withChosenAddresses, withServices } from '../../machine/services/run-environment.ts';
import { configure, type Environment, provision } from '../../project/home/environment.ts';
import { findHome, requireHome } from '../../project/home/locate.ts';
import { carries } from '../../project/vocabulary/tiers.ts';
import { blankRecord, hasPassed } from '../../records/events/run-record.ts';
import { type Interrupt, performRun } from '../../runner/run/perform.ts';
import type { Agenda } from '../../runner/schedule/agenda.ts';
import { enclosingPlan, shareTrailWithRunner } from '../common/home.ts';
import { maskWith, whenOutputCloses } from '../common/output.ts';
import { exitCodeOf, onInterrupt } from '../common/signals.ts';
import { obtainConsent } from '../running/consent.ts';
import {
  agendaOf,
  consoleStream,
  fileReporters,
  type RunFlags,
  requireCompatible,
  runSettingsOf,
  runSuffix,
} from '../running/run-flags.ts';

/** From this many characters on, a plan parses faster with V8's optimizer. */
const LONG_PLAN = 50_000;

export async function run(flags: RunFlags, selectors: string[]): Promise<number> {
  requireCompatible(flags);
  const home = requireHome(findHome(flags.home));
  const outer = enclosingPlan();
  if (outer?.dir === home.dir) shareTrailWithRunner(outer.channel);
  if (flags.watch) return (await import('../running/watch.ts')).watch(flags, selectors, home);
  const load = (chosen: Variables): Environment => provision(configure(home, runSuffix(flags), chosen), 'optional');
  const environment = flags.dryRun ? withServices(load({})) : await withChosenAddresses(load);
  maskWith(environment.masker);
  const agenda = await agendaOf(flags, selectors, environment);
  if (flags.dryRun)
    return (await import('../running/dry-run.ts')).showDryRun(agenda, environment, flags.reporter === 'json');
  if (agenda.jobs.length === 0) {
    const failures = selectors.length > 0 || flags.exclude ? 'no selected plan' : 'no plan';
    consoleStream(flags).write(
      `Nothing to run: ${flags.failed ? `${failures} failed last time` : `shard ${flags.shard} has no plans`}.\n`,
    );
    // A shard still leaves its record, by which `warden merge` knows that it is not missing.
    if (!flags.shard) {
      // CI expects its reports even when nothing ran.
      for (const reporter of fileReporters(flags, home.root))
        reporter({ type: 'run-finished', run: blankRecord(''), plans: [] });
      return EXIT.passed;
    }
  } else {
    await obtainConsent(agenda, environment);
    if (environment.lack) throw environment.lack;
    await fetchJudge(agenda, environment);
  }

  let interrupt: Interrupt = () => {};
  let outputClosed = false;
  const interruption = onInterrupt(
    (reason, signal) => interrupt(reason, signal),
    () => interrupt('killed', 'SIGKILL'),
  );
  whenOutputCloses(() => {
    outputClosed = true;
    interrupt('its output was closed', 'SIGTERM');
  });
  const onStart = (own: Interrupt): void => {
    interrupt = own;
    if (interruption.signal) interrupt(`interrupted by ${interruption.signal}`, interruption.signal);
  };
  if (agenda.jobs.every(({ plan }) => plan.body.length < LONG_PLAN)) deferOptimizing();
  const record = await performRun(environment, agenda, { ...runSettingsOf(flags, environment, agenda), onStart });
  environment.workspace.remove();
  if (interruption.signal) return exitCodeOf(interruption.signal);
  if (hasPassed(record)) return EXIT.passed;
  return outputClosed && record.stopped ? EXIT.outputClosed : EXIT.failed;
}

/**
 * Downloads a local judge before the run, since a plan may be sealed off from the hub, and a progress bar would clutter
 * its log.
 */
async function fetchJudge({ jobs }: Agenda, { variables }: Environment): Promise<void> {
  if (!jobs.some(({ plan }) => carries(plan, 'needs-model'))) return;
  const { localModel, readJudgeSettings } = await import('../../citations/judge/core/settings.ts');
  if (localModel(variables))
    await (await import('../../citations/judge/open.ts')).fetchModel(readJudgeSettings(variables));
}
