import { UserError } from '../../base/errors.ts';
import type { Variables } from '../../base/settings.ts';
import type { MeasurementInfo } from '../../records/trail/judgments.ts';
import type { Corpus, Declaration } from '../corpus/types.ts';

/** How many declarations are judged, and how many citations of each. Infinity means no cap. */
export interface Caps {
  declarations: number;
  citations: number;
}

export const SMOKE_CAPS: Caps = { declarations: 12, citations: 6 };
export const NO_CAPS: Caps = { declarations: Number.POSITIVE_INFINITY, citations: Number.POSITIVE_INFINITY };

export function readCaps(env: Variables, defaults: Caps): Caps {
  const read = (name: string, fallback: number): number => {
    const text = env[name]?.trim();
    if (!text) return fallback;
    if (text.toLowerCase() === 'all') return Number.POSITIVE_INFINITY;
    if (/^\d+$/.test(text) && Number(text) > 0) return Number(text);
    throw new UserError(`${name} must be a whole number of at least 1, or all, not '${text}'`);
  };
  return {
    declarations: read('WARDEN_CR25_MAX_DECLS', defaults.declarations),
    citations: read('WARDEN_CR25_MAX_CITATIONS', defaults.citations),
  };
}

export function describeCap(cap: number): string {
  return Number.isFinite(cap) ? String(cap) : 'all';
}

export function recordedCaps({ max_declarations, max_citations }: MeasurementInfo): Caps {
  return { declarations: max_declarations ?? NO_CAPS.declarations, citations: max_citations ?? NO_CAPS.citations };
}

/** Names a trend, such as `smoke 12x6, judge X`. Figures are comparable only under the same caps and judge. */
export function seriesOf({ declarations, citations }: Caps, model: string, file?: string): string {
  const isCapped = Number.isFinite(declarations) || Number.isFinite(citations);
  const extent = isCapped ? `smoke ${describeCap(declarations)}x${describeCap(citations)}` : 'all';
  return `${extent}, judge ${model}${file ? `, ${file}` : ''}`;
}

export async function* firstDeclarations(
  corpus: Corpus,
  caps: Caps,
  shouldStop: () => boolean = () => false,
): AsyncGenerator<Declaration> {
  let taken = 0;
  for await (const declaration of corpus.read(caps.declarations)) {
    if (shouldStop()) return;
    yield declaration;
    if (++taken >= caps.declarations) return;
  }
}
