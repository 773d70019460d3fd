// Takes the runs of a CI matrix's shards into a home, as one run.
import { copyFileSync, existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { EXIT, UserError } from '../../base/errors.ts';
import { isDirectory, listDirectory, writing } from '../../base/files.ts';
import { sha256 } from '../../base/hash.ts';
import { listSome } from '../../base/text.ts';
import { blankPlan, type RunRecord } from '../events/run-record.ts';
import { appendLines, countOf, filesOfRun } from '../trail/publish.ts';
import { ASSERTS, OBSERVATIONS } from '../trail/records.ts';
import { summarisedRuns } from '../trail/run-id.ts';
import { readRun, writeRun } from '../trail/run-store.ts';
import { planStateMerge } from '../trail/state-merge.ts';

const SHARD_ID = /-s\d+of\d+$/;
/** This suffix sorts after the shards' own, so the merged run is the latest even in a trail that holds the shards. */
const MERGED = '-whole';

interface ShardRun {
  /** The folder as the user named it. */
  name: string;
  runs: string;
  record: RunRecord;
  shard: NonNullable<RunRecord['shard']>;
}

/** Returns the merged run, and whether the home had all of it already. Nothing is written if the shards do not fit. */
export function mergeShards(
  home: { runs: string; logs: string },
  folders: readonly string[],
): { record: RunRecord; isNew: boolean } {
  const { shards, absent } = readShards(folders);
  requireMatching(shards);
  const ids = shards.map(({ record }) => record.run);
  const earlier = findEarlierMerge(home.runs, ids);
  if (earlier && ids.every((id) => earlier.merged?.includes(id))) return { record: earlier, isNew: false };
  const fresh = shards.filter(({ record }) => !earlier?.merged?.includes(record.run));
  const mergeState = planStateMerge(
    home.runs,
    fresh.map(({ name, runs, record }) => ({ name, runs, unset: record.unset ?? [] })),
  );
  const run =
    earlier?.run ?? `${ids.toSorted().at(-1)?.replace(SHARD_ID, '')}${MERGED}${sha256(ids.join()).slice(0, 4)}`;
  const record = combine(run, shards, absent);

  writing(home.runs, () => mkdirSync(home.runs, { recursive: true }));
  for (const name of [ASSERTS, OBSERVATIONS]) {
    const target = join(home.runs, name);
    // A merge that was cut short has left some of these lines.
    let skip = countOf(run, target);
    for (const shard of shards) if (!fresh.includes(shard)) skip -= countOf(shard.record.run, join(shard.runs, name));
    for (const { runs, record: own } of fresh) {
      const revise = (line: Record<string, unknown>): typeof line | undefined =>
        line.run === own.run && skip-- <= 0 ? { ...line, run } : undefined;
      appendLines(join(runs, name), target, { revise, containing: own.run });
    }
  }
  for (const shard of fresh) copyFiles(shard, home, run);
  mergeState();
  writeRun(home.runs, record);
  return { record, isNew: true };
}

/** Reads the latest shard run in each folder. `absent` says what is wrong with the folders that have none. */
function readShards(folders: readonly string[]): { shards: ShardRun[]; absent: string[] } {
  const byRun = new Map<string, ShardRun>();
  const absent: string[] = [];
  for (const name of folders.flatMap(shardFolders)) {
    const runs = [...runsIn(name), name].find(isDirectory);
    const id = runs && summarisedRuns(runs).findLast((run) => SHARD_ID.test(run));
    const record = runs && id ? readRun(runs, id) : undefined;
    if (runs && record?.shard) byRun.set(record.run, { name, runs, record, shard: record.shard });
    else absent.push(`${name} ${runs ? (record?.stopped ?? 'has no run of `warden run --shard`') : 'is not a folder'}`);
  }
  if (byRun.size === 0) throw new UserError(`every shard is missing: ${absent.join('; ')}`, EXIT.failed);
  return { shards: [...byRun.values()].sort((a, b) => a.shard.index - b.shard.index), absent };
}

function runsIn(folder: string): string[] {
  return [join(folder, '.warden', 'runs'), join(folder, 'runs')].filter(isDirectory);
}

/** A CI's download gives each of several shards a folder, and unpacks a single one flat. */
function shardFolders(folder: string): string[] {
  const inner = listDirectory(folder).map((name) => join(folder, name));
  const shards = runsIn(folder).length > 0 ? [] : inner.filter((one) => runsIn(one).length > 0);
  return shards.length > 0 ? shards : [folder];
}

function requireMatching(shards: readonly ShardRun[]): void {
  const [first, ...others] = shards as [ShardRun, ...ShardRun[]];
  const traits = ({ record, shard }: ShardRun): Record<string, unknown> => ({
    'the number of shards': shard.count,
    'the commit': record.commit,
    'uncommitted changes': record.code,
    'the selection of plans, or its split': shard.split.join(),
  });
  for (const [index, other] of others.entries()) {
    const difference = Object.entries(traits(other)).find(([what, value]) => value !== traits(first)[what])?.[0];
    const before = shards[index] as ShardRun;
    if (difference) throw mismatch(`${first.name} and ${other.name} differ in ${difference}`);
    if (before.shard.index === other.shard.index)
      throw mismatch(`${before.name} and ${other.name} are both shard ${other.shard.index}`);
  }
}

function mismatch(what: string): UserError {
  return new UserError(`the shards are mismatched, so nothing was merged: ${what}`, EXIT.failed);
}

/** Finds an earlier merge of the same shards, or else one of only some of them, which the new merge completes. */
function findEarlierMerge(runs: string, ids: readonly string[]): RunRecord | undefined {
  const merges = summarisedRuns(runs).flatMap((run) => (run.includes(MERGED) ? (readRun(runs, run) ?? []) : []));
  return (
    merges.findLast(({ merged }) => merged?.length === ids.length && merged.every((id) => ids.includes(id))) ??
    merges.findLast(({ merged }) => merged?.every((id) => ids.includes(id)))
  );
}

function combine(run: string, shards: readonly ShardRun[], absent: readonly string[]): RunRecord {
  const [{ record: first, shard }] = shards as [ShardRun];
  const records = shards.map(({ record }) => record);
  const missing = Array.from({ length: shard.count }, (_, at) => at + 1).filter(
    (index) => !shards.some((one) => one.shard.index === index),
  );
  const reasons = [
    ...(missing.length > 0
      ? [
          `${listSome(
            missing.map((index) => `shard ${index}/${shard.count}`),
            10,
          )} ${missing.length === 1 ? 'is' : 'are'} missing`,
        ]
      : []),
    ...absent,
    ...shards.flatMap(({ record, shard: own }) =>
      record.stopped ? `shard ${own.index}/${own.count} is unfinished (${record.stopped})` : [],
    ),
  ];
  const ran = new Map(records.flatMap(({ plans }) => plans.map((plan) => [plan.name, plan] as const)));
  const plans = shard.split.flatMap(
    ([name, index]) => ran.get(name) ?? (missing.includes(index) ? blankPlan(name) : []),
  );
  return {
    ...first,
    run,
    shard: null,
    merged: records.map((record) => record.run),
    dirty: first.dirty === null ? null : records.some(({ dirty }) => dirty),
    changed_during_run: records.some((record) => record.changed_during_run) || undefined,
    fail_on_skip: records.some((record) => record.fail_on_skip),
    fail_on_flaky: records.some((record) => record.fail_on_flaky),
    stopped: reasons.join('; ') || null,
    ms: Math.max(...records.map(({ ms }) => ms)),
    held_back: undefined,
    unset: undefined,
    notes: [...new Set(records.flatMap(({ notes }) => notes))],
    plans,
  };
}

/** Judgments keep their names, which a floor refers to. Logs take the merged run's id. */
function copyFiles({ runs, record }: ShardRun, home: { runs: string; logs: string }, run: string): void {
  const logs = join(dirname(runs), 'logs');
  const copies = [
    ...filesOfRun(runs, record.run).map((name) => [join(runs, name), join(home.runs, name)] as const),
    ...listDirectory(logs)
      .filter((name) => name.includes(`-${record.run}.`))
      .map((name) => [join(logs, name), join(home.logs, name.replace(record.run, run))] as const),
  ];
  for (const [source, target] of copies.filter(([, path]) => !existsSync(path))) {
    writing(target, () => {
      mkdirSync(dirname(target), { recursive: true });
      copyFileSync(source, target);
    });
  }
}
