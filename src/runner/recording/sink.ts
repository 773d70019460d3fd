import type { Sink } from '../../records/events/types.ts';
import type { PlanRecorder } from './plan-recorder.ts';

/** The sink of a command that runs outside any plan. Each report reaches the disk before the command next waits. */
export function sinkOf(recorder: PlanRecorder, run: string): Sink {
  let isDue = false;
  const flushSoon = (): void => {
    if (isDue) return;
    isDue = true;
    queueMicrotask(() => {
      isDue = false;
      recorder.flush();
    });
  };
  const flushed =
    <Args extends unknown[]>(report: (...args: Args) => void) =>
    (...args: Args): void => {
      report(...args);
      flushSoon();
    };
  return {
    run,
    result: flushed((status, name, detail) => recorder.result({ status, name, detail })),
    observe: flushed((name, value, note, series?: string) => recorder.observe({ name, value, note, series })),
    note: flushed((text) => recorder.note(text)),
    progress: (text) => recorder.progress(text),
    failedDestructivePlan: () => undefined,
  };
}
