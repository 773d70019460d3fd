// Carries out `warden run --watch`, which runs the selected plans again whenever a file is saved.

import { UserError } from '../../base/errors.ts';
import { displayPath } from '../../base/files.ts';
import type { Variables } from '../../base/settings.ts';
import { listSome, printable } from '../../base/text.ts';
import { withChosenAddresses } from '../../machine/services/run-environment.ts';
import { type Configured, configure, provision } from '../../project/home/environment.ts';
import type { Home } from '../../project/home/locate.ts';
import { KeptServices } from '../../runner/run/kept-services.ts';
import { type Interrupt, performRun } from '../../runner/run/perform.ts';
import { Watcher } from '../../runner/run/watcher.ts';
import { mask, maskWith, warn, whenOutputCloses } from '../common/output.ts';
import { exitCodeOf, onInterrupt } from '../common/signals.ts';
import { obtainConsent } from './consent.ts';
import { agendaOf, consoleStream, type RunFlags, runSettingsOf, runSuffix } from './run-flags.ts';

export async function watch(flags: RunFlags, selectors: string[], home: Home): Promise<number> {
  const say = (text: string): void => void consoleStream(flags).write(`${printable(mask(text))}\n`);
  const watcher = new Watcher(home);
  await watcher.settle();
  const chosen: Variables = {};
  let interrupt: Interrupt = () => {};
  let endedBy: NodeJS.Signals | undefined;
  const end: Interrupt = (reason, signal) => {
    endedBy ??= signal;
    watcher.close();
    kept.interrupt();
    interrupt(reason, signal);
  };
  const kept = new KeptServices({ notice: say, onError: (error) => say(String(error)) });
  onInterrupt(end, () => end('killed', 'SIGKILL'));
  whenOutputCloses(() => end('its output was closed', 'SIGTERM'));

  /** Runs the selection. If `saved` is given, only those plans and the chains that they are in run. */
  const runOnce = async (saved: ReadonlySet<string> | undefined): Promise<void> => {
    let configured: Configured | undefined;
    let isSealed = false;
    try {
      const environment = await withChosenAddresses((addresses) => {
        configured = configure(home, runSuffix(flags), addresses);
        return provision(configured, 'required');
      }, chosen);
      maskWith(environment.masker);
      const agenda = await agendaOf(flags, selectors, environment);
      isSealed = agenda.jobs.every(({ sandbox }) => sandbox?.isSealed);
      if (isSealed) await watcher.followAll(environment.config.writable, environment.config.envFiles);
      watcher.add(agenda.jobs.map(({ plan }) => plan.path));
      agenda.jobs = agenda.jobs.filter(
        (job) => !saved || (job.sandbox?.members ?? [job]).some(({ plan }) => saved.has(plan.path)),
      );
      if (agenda.jobs.length === 0) return;
      // A plan that has become destructive must not run just because it was saved.
      await obtainConsent(agenda, environment, async () => false);
      const settings = runSettingsOf(flags, environment, agenda);
      const shared = await kept.for(environment, settings.timeoutMs);
      const onStart = (own: Interrupt): void => {
        interrupt = own;
        if (endedBy) own(`interrupted by ${endedBy}`, endedBy);
      };
      await performRun(environment, agenda, { ...settings, kept: shared, onStart }).finally(() =>
        kept.learnFrom(environment.masker),
      );
    } finally {
      configured?.workspace.remove();
      // Sealed plans cannot change the project, so a change during their run is the user's.
      const passedOver = isSealed ? [] : await watcher.settle();
      if (passedOver.length > 0)
        say(
          `These files changed during the run. A plan may have written them, so they start no new run: ${listSome(passedOver.map(displayPath), 5)}.`,
        );
    }
  };

  try {
    await runOnce(undefined);
    while (!endedBy) {
      say("\nWatching the home and the project's files. Ctrl-C ends it.");
      const change = await watcher.next();
      if (!change) break;
      if (change === 'project') await kept.forgetPrograms();
      if (typeof change === 'string') await kept.forgetSnapshot();
      // A file that is half edited must not end the watch.
      await runOnce(typeof change === 'string' ? undefined : change.plans).catch((error: unknown) =>
        error instanceof UserError ? warn(`warden: ${printable(mask(error.message))}`) : Promise.reject(error),
      );
    }
  } finally {
    await kept.close();
  }
  return exitCodeOf(endedBy ?? 'SIGINT');
}
