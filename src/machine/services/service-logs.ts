// What a plan's services logged while it ran, as evidence for its failures.

import { basename, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Evidence } from '../../records/events/evidence.ts';
import type { JobEnvironment } from './job-environment.ts';
import { excerptOf } from './log-excerpt.ts';
import { LogSlice } from './log-slice.ts';
import type { Service } from './service.ts';

/** A server often logs a request just after it has answered. */
const LAST_WORDS_MS = 50;

export class ServiceLogs {
  private readonly logs: { title: string; path: string; slice: LogSlice; service?: Service }[];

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
      return { title: service.spec.title, path, slice: new LogSlice(service.log), service };
    });
    const own = variables.WARDEN_SERVER_LOG && resolve(home.root, variables.WARDEN_SERVER_LOG);
    if (own) this.logs.push({ title: 'the server', path: own, slice: new LogSlice(machine.pathOf(own)) });
  }

  async hearLastWords(): Promise<void> {
    if (this.logs.length > 0) await sleep(LAST_WORDS_MS);
    for (const { service } of this.logs) service?.catchUp();
  }

  /** What the services have logged, not masked. */
  text(): string {
    return this.logs.map(({ slice }) => slice.read()).join('\n');
  }

  /** Excerpts of the logs. A service in `dead` gets only its log's path, since its failure already quotes the log. */
  evidence(dead: ReadonlySet<string>): Evidence[] {
    return this.logs.flatMap(({ title, path, slice, service }): Evidence[] => {
      const log = { kind: 'log', title: `The log of ${title}`, path } as const;
      if (service && dead.has(service.spec.name)) return [{ ...log, text: '' }];
      const excerpt = excerptOf(this.environment.masker.mask(slice.read()));
      return excerpt.text ? [{ ...log, ...excerpt }] : [];
    });
  }
}
