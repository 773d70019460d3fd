// One run, from its set-up to its record.

import type { Variables } from '../base/settings.ts';
import { Teardown } from '../base/teardown.ts';
import { embeddedFolder, withDatabase } from '../database/embedded.ts';
import type { RunRecord } from '../events/run-record.ts';
import { removeAbandoned } from '../sandbox/storage.ts';
import type { Agenda } from '../schedule/agenda.ts';
import type { Job } from '../schedule/job.ts';
import type { RunEnvironment } from '../services/run-environment.ts';
import { Session, type SessionOptions } from '../session/session.ts';
import { StateFile } from '../trail/state.ts';
import type { RunOptions } from './options.ts';
import { Runner } from './runner.ts';
import { Stage } from './stage.ts';

export type Interrupt = (reason: string, signal: NodeJS.Signals) => void;

export interface RunSettings extends RunOptions, SessionOptions {
  /** A stage whose shared services outlast this run. */
  kept?: Stage;
  /** Is given the way to end the run early. */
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
    (job) => !job.isWithheld && !job.sandbox && job.services.some(({ name }) => name === 'postgres'),
  );
  return isUsed && Boolean(embeddedFolder(variables)) && !variables.WARDEN_POSTGRES_START;
}

async function perform(
  environment: RunEnvironment,
  { jobs, notices }: Agenda,
  options: RunSettings,
): Promise<RunRecord> {
  const startedAt = Date.now();
  const session = new Session(environment, options);
  const teardown = new Teardown();
  let runner: Runner | undefined;
  let outcome: Awaited<ReturnType<Runner['run']>>;
  try {
    const stage = new Stage(environment, {
      journal: session.journal.dir,
      logs: session.journal.logs,
      run: session.id,
      count: jobs.length,
      timeoutMs: options.timeoutMs,
      kept: options.kept,
      notice: (text) => session.notice(text),
      onError: (error) => runner?.abort(error),
    });
    const tidying = removeAbandoned(environment.home);
    teardown.defer(() => tidying);
    teardown.defer(() => stage.close());
    const own = new Runner(session, stage, jobs, options);
    runner = own;
    options.onStart((reason, signal) => {
      stage.shells.interrupt();
      own.interrupt(reason, signal);
    });
    for (const notice of [...environment.notices, ...notices]) session.notice(notice);
    own.warmUp();
    await session.begin();
    await stage.open(jobs).catch((error: unknown) => (own.isInterrupted ? undefined : Promise.reject(error)));
    outcome = await own.run(Date.now() - startedAt);
  } catch (error) {
    await teardown.unwind();
    session.abandon();
    throw error;
  }
  await Promise.all([session.noteChanges(), teardown.unwind().catch((error: unknown) => runner.abort(error))]);
  const record = session.finish(outcome);
  if (runner.error) throw runner.error;
  return record;
}
