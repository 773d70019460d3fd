import { resolve } from 'node:path';
import { parseSwitch } from '../../base/settings.ts';
import { resume } from '../../citations/alce/resume.ts';
import { asSandboxed } from '../../citations/corpus/sandboxed.ts';
import type { JudgeSettings } from '../../citations/judge/core/settings.ts';
import type { MeasurementRequest } from '../../citations/measuring/request.ts';
import { type Criterion, type MeasurementInfo, Measurements } from '../../records/trail/judgments.ts';
import type { Context } from '../common/context.ts';
import type { GlobalOptions } from '../common/define.ts';
import { homeWords } from '../common/home.ts';
import { type CorpusFlag, corpusFile } from './corpus.ts';

export interface MeasurementFlags extends GlobalOptions, CorpusFlag {
  resume?: string | true;
  json?: boolean;
}

/** Reads what `measure` and `gate` share from their flags and variables. `words` go into the resume command. */
export function readMeasurementRequest(
  context: Context,
  settings: JudgeSettings,
  criterion: Criterion,
  flags: MeasurementFlags,
  words: string[],
  requiredModel?: string,
): Omit<MeasurementRequest, 'caps'> {
  const { home, workspace } = context;
  const measurements = new Measurements(home.runs, criterion);
  const given = corpusFile(flags);
  const variable = process.env[`WARDEN_${criterion.toUpperCase()}_RESUME`]?.trim();
  const wanted = flags.resume ?? parseSwitch(variable) ?? variable;
  // --resume with no --corpus takes the earlier measurement's corpus. The variable never changes a plan's corpus.
  const mayInherit = flags.resume !== undefined && !given;
  const fits = ({ corpus }: MeasurementInfo): boolean => mayInherit || Boolean(corpus) === Boolean(given);
  const resumption = wanted ? resume(measurements, settings, { wanted, fits, requiredModel }) : undefined;
  const like = resumption?.like;
  const inherited = mayInherit ? like?.corpus : undefined;
  const file = given ?? (inherited && resolve(home.root, inherited));
  const sandboxed = like && !file && (mayInherit || !context.plan) ? asSandboxed(like.id, like) : undefined;
  // With WARDEN_SEED_DUMP set, only a new measurement outside a plan may bind the floor from an unrestored database.
  const isForSeed = Boolean((context.plan || wanted) && process.env.WARDEN_SEED_DUMP);
  return {
    measurements,
    root: home.root,
    settings,
    file,
    sandboxed,
    needsRestore:
      criterion === 'cr25' && !file && (like ? like.unrestored || (isForSeed && Boolean(context.plan)) : isForSeed),
    resumption,
    requiredModel,
    command: ['warden', ...homeWords(flags, home), 'citations', ...words],
    scratch: () => workspace.path('judgments.jsonl'),
  };
}
