// One run, from its set-up to its record.

import { embeddedFolder, withDatabase } from '../../base/postgres/embedded.ts';
import type { Variables } from '../../base/settings.ts';
import { Teardown } from '../../base/teardown.ts';
import type { Job } from '../../machine/jobs/job.ts';
import { removeAbandoned } from '../../machine/process/storage.ts';
import type { RunEnvironment } from '../../machine/services/run-environment.ts';
import { POSTGRES } from '../../machine/stores/postgres/store.ts';
import type { RunRecord } from '../../records/events/run-record.ts';
import { StateFile } from '../../records/trail/state.ts';
import { RunRecorder, type RunRecorderOptions } from '../recording/run-recorder.ts';
import type { Agenda } from '../schedule/agenda.ts';
import type { RunOptions } from './options.ts';
import { Runner } from './runner.ts';
import { SharedServices } from './shared-services.ts';

export type Interrupt = (reason: string, signal: NodeJS.Signals) => void;

export interface RunSettings extends RunOptions, RunRecorderOptions {
  /** Shared services that outlast this run, to be used instead of starting new ones. */
  kept?: SharedServices;
  /** Receives the function that ends the run early. */
  onStart(interrupt: Interrupt): void;
}

export async function performRun(
  environment: RunEnvironment,
  agenda: Agenda,
  options: RunSettings,
): Promise<RunRecord> {
  const { home, workspace, variables } = environment;
  // A merge conflict in state is refused before any plan can read one side of it.
  new StateFile(home.runs).entries();
  if (!needsEmbedded(agenda.jobs, variables)) return perform(environment, agenda, options);
  return withDatabase(variables, home.root, workspace, (url) => {
    environment.config.variables.DATABASE_URL = url;
    variables.DATABASE_URL = url;
    return perform(environment, agenda, options);
  });
}

function needsEmbedded(jobs: readonly Job[], variables: Variables): boolean {
  const isUsed = jobs.some(
    (job) => !job.isWithheld && !job.sandbox && job.services.some(({ store }) => store === POSTGRES),
  );
  return isUsed && Boolean(embeddedFolder(variables)) && !variables.WARDEN_POSTGRES_START;
}

async function perform(
  environment: RunEnvironment,
  { jobs, notices }: Agenda,
  options: RunSettings,
): Promise<RunRecord> {
  const startedAt = Date.now();
  const runRecorder = new RunRecorder(environment, options);
  const teardown = new Teardown();
  let runner: Runner | undefined;
  let outcome: Awaited<ReturnType<Runner['run']>>;
  try {
    const shared = new SharedServices(environment, {
      journal: runRecorder.journal.dir,
      logs: runRecorder.journal.logs,
      run: runRecorder.id,
      count: jobs.length,
      timeoutMs: options.timeoutMs,
      kept: options.kept,
      browser: options.browser,
      notice: (text) => runRecorder.notice(text),
      onError: (error) => runner?.abort(error),
    });
    const tidying = removeAbandoned(environment.home);
    teardown.defer(() => tidying);
    teardown.defer(() => shared.close());
    const own = new Runner(runRecorder, shared, jobs, options);
    runner = own;
    options.onStart((reason, signal) => {
      shared.shells.interrupt();
      own.interrupt(reason, signal);
    });
    for (const notice of [...environment.notices, ...notices]) runRecorder.notice(notice);
    own.warmUp();
    await runRecorder.begin();
    await shared.open(jobs).catch((error: unknown) => (own.isInterrupted ? undefined : Promise.reject(error)));
    outcome = await own.run(Date.now() - startedAt);
  } catch (error) {
    await teardown.unwind();
    runRecorder.abandon();
    throw error;
  }
  await Promise.all([runRecorder.noteChanges(), teardown.unwind().catch((error: unknown) => runner.abort(error))]);
  const record = runRecorder.finish(outcome);
  if (runner.error) throw runner.error;
  return record;
}
