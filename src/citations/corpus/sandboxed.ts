// A corpus that was restored in a sandbox went with it, and the commands that read it again have to say so.
import { shellQuote } from '../../base/text.ts';
import type { MeasurementInfo } from '../../trail/judgments.ts';

/** Undefined unless this measurement read a sandbox's database. */
export function describeLostCorpus(id: string, info: MeasurementInfo | undefined): string | undefined {
  if (!info?.sandbox) return undefined;
  const dump = info.sandbox.dump ? shellQuote(info.sandbox.dump) : 'DUMP';
  return `Run ${id} measured the database of a sandbox, and the corpus went with that. With a server at DATABASE_URL, this brings it back: warden db restore --destructive ${dump}`;
}
