// What a plan's services logged while it ran, cut into the parts that belong to its checks.

import { basename, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Evidence } from '../../records/events/evidence.ts';
import type { JobEnvironment } from './job-environment.ts';
import { excerptOf } from './log-excerpt.ts';
import { LogSlice } from './log-slice.ts';
import type { Service } from './service.ts';

/** A server often logs a request just after it has answered. */
const LAST_WORDS_MS = 50;

/** A moment in the logs, as the size that each had then. */
export type LogMark = readonly number[];

interface Log {
  title: string;
  path: string;
  slice: LogSlice;
  service?: Service;
  /** The stretches that failures have shown. */
  shown: [from: number, to: number][];
}

export class ServiceLogs {
  private readonly logs: Log[];
  private lastCut: LogMark;

  /** Only what the services log from now on counts. */
  constructor(
    services: readonly Service[],
    private readonly environment: JobEnvironment,
  ) {
    const { home, variables, machine } = environment;
    this.logs = services.flatMap((service) => {
      if (service.state === 'found') return [];
      service.catchUp();
      const path = join(home.logs, basename(service.log));
      return { title: service.spec.title, path, slice: new LogSlice(service.log), service, shown: [] };
    });
    const own = variables.WARDEN_SERVER_LOG && resolve(home.root, variables.WARDEN_SERVER_LOG);
    if (own) this.logs.push({ title: 'the server', path: own, slice: new LogSlice(machine.pathOf(own)), shown: [] });
    this.lastCut = this.mark();
  }

  mark(): LogMark {
    return this.logs.map(({ slice }) => slice.size);
  }

  cut(): void {
    this.lastCut = this.mark();
  }

  async hearLastWords(): Promise<void> {
    if (this.logs.length > 0) await sleep(LAST_WORDS_MS);
    for (const { service } of this.logs) service?.catchUp();
  }

  /** Returns excerpts of what was logged since the last cut, or since `earlier`. It returns nothing if there is no log. */
  takePart(earlier: LogMark = this.lastCut): Promise<Evidence[]> | undefined {
    if (this.logs.length === 0) return undefined;
    const starts = this.lastCut.map((size, at) => Math.min(size, earlier[at] ?? size));
    this.cut();
    return this.hearLastWords().then(() => {
      this.cut();
      return this.logs.flatMap((log, at) => {
        const stretch: [number, number] = [starts[at] as number, this.lastCut[at] as number];
        log.shown.push(stretch);
        return this.excerpt(log, `The log of ${log.title} during this check`, log.slice.read(...stretch));
      });
    });
  }

  /** What the services have logged, not masked. */
  text(): string {
    return this.logs.map(({ slice }) => slice.read()).join('\n');
  }

  /**
   * Returns excerpts of what no failure has shown. Once a failure has shown a part of a log, only errors are added.
   * A service in `dead` gets only its log's path, since its failure already quotes the log.
   */
  rest(dead: ReadonlySet<string>): Evidence[] {
    return this.logs.flatMap((log): Evidence[] => {
      const { title, path, slice, service, shown } = log;
      if (service && dead.has(service.spec.name))
        return [{ kind: 'log', title: `The log of ${title}`, path, text: '' }];
      const ends = [undefined, ...shown.map(([, to]) => to)];
      const text = ends.map((from, at) => slice.read(from, shown[at]?.[0])).join('');
      const heading = shown.length > 0 ? `The rest of the log of ${title}` : `The log of ${title}`;
      const hasShownAny = shown.some(([from, to]) => to > from);
      return this.excerpt(log, heading, text).filter(({ isError }) => isError || !hasShownAny);
    });
  }

  private excerpt({ path }: Log, title: string, text: string): Evidence[] {
    const excerpt = excerptOf(this.environment.masker.mask(text));
    return excerpt.text ? [{ kind: 'log', title, path, ...excerpt }] : [];
  }
}
