import { IdleConnection } from '../../base/postgres/idle-connection.ts';
import type { Job } from '../../machine/jobs/job.ts';
import { startsPrograms } from '../../project/plans/programs.ts';

/**
 * Passes a connection to the shared database from one plan to the next. It does so only between plans that start no
 * program, so the connection is never in the way of a `dropdb`, and never misses a changed role.
 */
export class ConnectionRelay {
  private readonly between = new IdleConnection();
  /** The running plans that may start a program. */
  private readonly starting = new Set<Job>();

  /** Returns the place for the connection of a plan that is about to start. */
  async begin(job: Job): Promise<IdleConnection> {
    const own = new IdleConnection();
    if (job.sandbox || startsPrograms(job.callGraph)) {
      this.starting.add(job);
      await this.between.close();
    } else this.between.handTo(own);
    return own;
  }

  end(job: Job, own: IdleConnection): void {
    if (!this.starting.delete(job) && this.starting.size === 0) own.handTo(this.between);
  }

  close(): Promise<void> {
    return this.between.close();
  }
}
