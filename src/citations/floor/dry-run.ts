import { estimateCost } from '../alce/estimate.ts';
import { readFloor } from '../alce/floor.ts';
import type { Corpus } from '../corpus/types.ts';
import { describeJudge, missingKey } from '../judge/core/settings.ts';
import { describeTruncation, type FloorRequest, obstacleTo } from './binding.ts';

const NOT_THE_SEED =
  'This database was not restored from WARDEN_SEED_DUMP, which plans 16 and 26 measure. To read that dump, add --seed-dump.';

/** Says what a measurement would cost and whether it could bind the floor, as text and as a JSON document. */
export async function forecast(request: FloorRequest, corpus: Corpus): Promise<{ text: string; document: object }> {
  const { calls, tokens, ...counted } = await estimateCost(corpus, request.caps, request.resumption?.verdicts);
  const coverage = { total: corpus.declarations, ...counted };
  const { settings } = request;
  const keptFloor =
    !request.rebind && readFloor(request.measurements.runs)
      ? 'a floor exists, and only --rebind replaces it'
      : undefined;
  const obstacles = (
    request.file
      ? ['a corpus file never touches the floor', describeTruncation(request, coverage)]
      : [obstacleTo(request, corpus, coverage), keptFloor, missingKey(settings)]
  ).filter((obstacle) => obstacle !== undefined);
  const lines = [
    `Corpus:        ${corpus.description}`,
    `Declarations:  ${counted.sampled} of ${corpus.declarations}, of which ${counted.unresolved} unresolved and ${counted.truncated} citation-truncated`,
    `Judge:         ${describeJudge(settings)}`,
    `Calls:         at least ${calls.least}, at most ${calls.most}`,
    `Tokens:        about ${tokens.least} to ${tokens.most}`,
    `Could bind:    ${obstacles.length === 0 ? 'yes' : `no: ${obstacles.join('; ')}`}`,
    ...(request.resumption ? [request.resumption.note] : []),
    ...(process.env.WARDEN_SEED_DUMP && !request.file && !corpus.isRestored ? [NOT_THE_SEED] : []),
  ];
  const document = {
    dry_run: true,
    model: settings.model,
    declarations: coverage,
    calls,
    tokens,
    could_bind: obstacles.length === 0,
    obstacles,
  };
  return { text: lines.join('\n'), document };
}
