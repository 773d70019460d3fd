import { EXIT, messageOf } from '../../base/errors.ts';
import type { Environment } from '../../project/home/environment.ts';
import { hasPassed } from '../../records/events/run-record.ts';
import type { Sink } from '../../records/events/types.ts';
import { consoleReporter } from '../../records/report/console.ts';
import { RunRecorder } from '../../runner/recording/run-recorder.ts';
import { sinkOf } from '../../runner/recording/sink.ts';
import type { Context } from './context.ts';
import { mask, printMasked, whenOutputCloses } from './output.ts';
import { dieOf, exitCodeOf, onInterrupt } from './signals.ts';

export interface Reporting {
  /** The command's words after `warden`, such as `citations measure`. */
  command: string;
  /** Print what the work returns as JSON, alone on stdout. */
  json?: boolean;
  /** Whether the work heeds its abort signal. Other work simply ends with the process. */
  interruptible?: boolean;
}

type Work = (sink: Sink, signal: AbortSignal) => unknown;

/** Does work that reports into the plan around it or else into a run of its own, and returns the exit code. */
export async function reporting(context: Context, options: Reporting, work: Work): Promise<number> {
  const controller = new AbortController();
  const interruption = options.interruptible ? onInterrupt((reason) => controller.abort(reason), dieOf) : {};
  const perform = async (sink: Sink): Promise<void> => {
    const document = await work(sink, controller.signal);
    if (options.json) printMasked(document);
  };
  // A measurement that nobody watches is still paid for, so it goes on.
  whenOutputCloses(() => {});
  let passed: boolean;
  if (context.plan) {
    await perform(context.plan).finally(() => context.plan.ask('stored'));
    if (interruption.signal) dieOf(interruption.signal);
    passed = !context.plan.hasFailed;
  } else passed = await inOwnRun(context.environment, options, perform, controller.signal);
  if (interruption.signal) return exitCodeOf(interruption.signal);
  return passed ? EXIT.passed : EXIT.failed;
}

async function inOwnRun(
  environment: Environment,
  { command, json }: Reporting,
  perform: (sink: Sink) => Promise<void>,
  signal: AbortSignal,
): Promise<boolean> {
  const reporters = [consoleReporter({ stream: json ? process.stderr : process.stdout, mask })];
  const runRecorder = new RunRecorder(environment, { reporters, facts: { command: `warden ${command}` } });
  const recorder = runRecorder.addPlan({ id: command.replace(' ', '-') });
  for (const notice of environment.notices) runRecorder.notice(notice);
  await runRecorder.begin();
  recorder.start();
  try {
    await perform(sinkOf(recorder, runRecorder.id));
  } catch (error) {
    recorder.result({ status: 'fail', name: '_error', detail: messageOf(error) });
  }
  recorder.finish();
  return hasPassed(runRecorder.finish({ stopped: signal.reason }));
}
