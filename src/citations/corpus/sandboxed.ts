// A corpus that was restored in a sandbox is dropped with it, so a measurement records how to get it again.

import { createHash } from 'node:crypto';
import { resolve } from 'node:path';
import { UserError } from '../../base/errors.ts';
import { indent } from '../../base/text.ts';
import type { Home } from '../../project/home/locate.ts';
import type { MeasurementInfo, SandboxOrigin } from '../../records/trail/judgments.ts';
import type { Corpus } from './types.ts';
import { CorpusUnavailable } from './types.ts';

/** A measurement of a sandbox's database. */
export interface SandboxedMeasurement {
  id: string;
  origin: SandboxOrigin;
  isRestored: boolean;
}

export function asSandboxed(id: string, info: MeasurementInfo | undefined): SandboxedMeasurement | undefined {
  return info?.sandbox && { id, origin: info.sandbox, isRestored: !info.unrestored };
}

/** Returns what a measurement records of a sandbox's corpus, or undefined for any other corpus. */
export async function originOf(corpus: Corpus): Promise<SandboxOrigin | undefined> {
  if (!corpus.sandbox || corpus.isReopened) return corpus.sandbox;
  return { dump: process.env.WARDEN_SEED_DUMP || undefined, sha256: await digestOf(corpus), ...corpus.sandbox };
}

/** Opens the very corpus that was measured, from the database at `url` if that has it, or else from a dump. */
export async function reopenCorpus(
  { id, origin, isRestored }: SandboxedMeasurement,
  home: Home,
  url: string | undefined,
): Promise<Corpus> {
  const dumps = [origin.dump, process.env.WARDEN_SEED_DUMP].flatMap((dump) => (dump ? resolve(home.root, dump) : []));
  const fromDatabase = async (): Promise<Corpus> => (await import('./database.ts')).openDatabaseCorpus(url);
  const fromDump = async (path: string): Promise<Corpus> =>
    (await import('./dump.ts')).openDumpCorpus(path, home, origin);
  // A record without a digest names only its dump, so no database can be known to match it.
  const ways = [
    ...(url && origin.sha256 ? [fromDatabase] : []),
    ...Array.from(new Set(dumps), (path) => () => fromDump(path)),
  ];

  const problems: string[] = [];
  for (const open of ways) {
    try {
      const corpus = await open();
      if (!origin.sha256 || origin.sha256 === (await digestOf(corpus)))
        return { ...corpus, sandbox: origin, isReopened: true, isRestored };
      await corpus.close();
      problems.push(`${corpus.description} holds another corpus`);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      problems.push(error instanceof CorpusUnavailable ? error.problem : error.message);
    }
  }
  throw new UserError(
    [
      `run ${id} measured the database of a sandbox, and that corpus is no longer available.`,
      ...problems.map((problem) => indent(problem, '  ')),
      'Name a dump of the measured corpus in WARDEN_SEED_DUMP, or measure again',
    ].join('\n'),
  );
}

async function digestOf(corpus: Corpus): Promise<string> {
  const digest = createHash('sha256');
  for await (const { wiki, anchor, statement, sources } of corpus.read())
    digest.update(JSON.stringify([wiki, anchor, statement, sources]));
  return digest.digest('hex');
}
