import type { Variables } from '../../base/settings.ts';
import { fingerprintOf, inspectModel, needsDownload } from './core/model-files.ts';
import { libraryPath } from './core/model-library.ts';
import { type JudgeSettings, LEXICAL, readJudgeSettings } from './core/settings.ts';
import type { Judge } from './core/types.ts';
import { LexicalJudge } from './lexical.ts';

/** Makes sure that a local model and its library are here. */
export async function fetchModel({ local, hub }: JudgeSettings): Promise<void> {
  if (!local) return;
  libraryPath();
  if (needsDownload(local)) await (await import('./onnx/download.ts')).download(local, hub);
}

/** Reads the judge's settings, and adds a local model's fingerprint if its files are here. */
export async function identifyJudge(env: Variables, { mayDownload = true } = {}): Promise<JudgeSettings> {
  const settings = readJudgeSettings(env);
  if (!settings.local) return settings;
  if (mayDownload) await fetchModel(settings);
  else libraryPath();
  if (needsDownload(settings.local)) return settings;
  return { ...settings, fingerprint: await fingerprintOf(inspectModel(settings.local)) };
}

export async function openJudge(settings: JudgeSettings): Promise<Judge> {
  if (settings.model === LEXICAL) return new LexicalJudge();
  if (settings.local) return new (await import('./onnx/judge.ts')).OnnxJudge(inspectModel(settings.local));
  return new (await import('./model.ts')).ModelJudge(settings);
}
