// The scheduler sees only locks. It is a pure function of what waits and what runs.

export interface Claims {
  phase: string;
  /** Jobs that hold the same lock keep their order, and never overlap. */
  locks: readonly string[];
  /** The job waits for every job before it, and holds back every job after it. */
  runsAlone: boolean;
}

/** The first waiting job that may start beside the running ones, if any. */
export function nextToStart<T extends Claims>(
  waiting: readonly T[],
  running: readonly T[],
  atOnce: number,
): T | undefined {
  if (running.length >= atOnce || running.some((job) => job.runsAlone)) return undefined;
  if (running.length === 0) return waiting[0];
  const claimed = new Set(running.flatMap((job) => job.locks));
  for (const job of waiting) {
    if (job.runsAlone || job.phase !== running[0]?.phase) return undefined;
    if (!job.locks.some((lock) => claimed.has(lock))) return job;
    // Later jobs may not take a blocked job's locks before it does.
    for (const lock of job.locks) claimed.add(lock);
  }
  return undefined;
}

/** Splits the jobs into consecutive groups, such that jobs of different groups never overlap. */
export function stretchesOf<T extends Claims>(jobs: readonly T[]): T[][] {
  const stretches: T[][] = [];
  for (const [index, job] of jobs.entries()) {
    const before = jobs[index - 1];
    if (before && before.phase === job.phase && !before.runsAlone && !job.runsAlone) stretches.at(-1)?.push(job);
    else stretches.push([job]);
  }
  return stretches;
}

/** Puts first the jobs that the most work has to wait for. Jobs that share a lock keep their order. */
export function longestFirst<T extends Claims>(jobs: readonly T[], weightOf: (job: T) => number): T[] {
  return stretchesOf(jobs).flatMap((stretch) => {
    const behindLock = new Map<string, number>();
    const lengths = new Map<T, number>();
    for (const job of stretch.toReversed()) {
      const length = weightOf(job) + Math.max(0, ...job.locks.map((lock) => behindLock.get(lock) ?? 0));
      lengths.set(job, length);
      for (const lock of job.locks) behindLock.set(lock, length);
    }
    return stretch.toSorted((a, b) => (lengths.get(b) ?? 0) - (lengths.get(a) ?? 0));
  });
}

/** Moves the late jobs behind the other jobs that may move. A job that holds a lock keeps its place. */
export function deferring<T extends Claims>(
  jobs: readonly T[],
  isLate: (job: T) => boolean,
  mayMove: (job: T) => boolean,
): T[] {
  const moves = (job: T): boolean => mayMove(job) && job.locks.length === 0;
  return stretchesOf(jobs).flatMap((stretch) => {
    const moved = stretch.filter(moves).sort((a, b) => Number(isLate(a)) - Number(isLate(b)));
    return stretch.map((job) => (moves(job) ? (moved.shift() as T) : job));
  });
}
