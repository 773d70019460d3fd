import { EXIT, UserError } from '../../base/errors.ts';
import { switchSetting } from '../../base/settings.ts';
import { printable } from '../../base/text.ts';
import { NO_CAPS, readCaps, recordedCaps, SMOKE_CAPS } from '../../citations/alce/caps.ts';
import { forecast } from '../../citations/floor/dry-run.ts';
import { measureFloor } from '../../citations/floor/measure.ts';
import { identifyJudge } from '../../citations/judge/open.ts';
import { openContext } from '../common/context.ts';
import { mask, print, printMasked } from '../common/output.ts';
import { reporting } from '../common/reporting.ts';
import type { CorpusSource } from '../measuring/corpus.ts';
import { withCorpus, withCorpusIfAny } from '../measuring/corpus.ts';
import { type MeasurementFlags, readMeasurementRequest } from '../measuring/measurement-request.ts';

interface MeasureFlags extends MeasurementFlags {
  all?: boolean;
  rebind?: boolean;
  dryRun?: boolean;
  seedDump?: boolean;
}

export async function measure(flags: MeasureFlags): Promise<number> {
  if (flags.rebind && flags.corpus)
    throw new UserError('a corpus file never touches the floor, so --rebind cannot go with --corpus');
  if (flags.seedDump && (!flags.dryRun || flags.corpus))
    throw new UserError('--seed-dump goes with --dry-run, and not with --corpus');
  const context = openContext(flags, flags.dryRun ? 'optional' : 'required');
  const rebind = flags.rebind ?? switchSetting(process.env, 'WARDEN_CR25_REBIND');
  const settings = await identifyJudge(process.env, { mayDownload: !flags.dryRun });
  const common = readMeasurementRequest(context, settings, 'cr25', flags, ['measure', ...(flags.all ? ['--all'] : [])]);
  if (rebind && !common.file) common.command.push('--rebind');
  // A resumed measurement keeps its caps unless they are set anew.
  const resumed = common.resumption?.like;
  const caps = flags.all ? NO_CAPS : readCaps(process.env, resumed ? recordedCaps(resumed) : SMOKE_CAPS);
  const request = { ...common, caps, rebind };
  if (flags.dryRun) {
    const source: CorpusSource = { ...request, seedDump: flags.seedDump ? 'only' : 'if there is no other' };
    return withCorpus(context, source, async (corpus) => {
      const { text, document } = await forecast(request, corpus);
      if (flags.json) printMasked(document);
      else print(printable(mask(text)));
      return EXIT.passed;
    });
  }
  const options = { command: 'citations measure', json: flags.json, interruptible: true };
  return withCorpusIfAny(context, request, (corpus) =>
    reporting(context, options, (sink, signal) => measureFloor(request, corpus, sink, signal)),
  );
}
