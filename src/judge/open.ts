import { LexicalJudge } from './lexical.ts';
import { type JudgeSettings, LEXICAL } from './settings.ts';
import type { Judge } from './types.ts';

export async function openJudge(settings: JudgeSettings): Promise<Judge> {
  if (settings.model === LEXICAL) return new LexicalJudge();
  const { ModelJudge } = await import('./model.ts');
  return new ModelJudge(settings);
}
