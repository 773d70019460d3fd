import { UserError } from '../../base/errors.ts';
import { displayPath } from '../../base/files.ts';
import { fourDecimals } from '../../base/stats/format.ts';
import { StateFile } from '../../records/trail/state.ts';
import { FIGURES, type Figure, type Figures } from './counts.ts';

const PROVENANCE = 'cr25_alce_floor_provenance';
export const REBIND = 'warden citations measure --all --rebind';
export const HUMAN_CHECK = 'cr25_alce_human_check';
/** The bash plan had only this prompt, so its floors do not name one. */
const BASH_PROMPT = 'cr25-nli-v1';

export const BASH_HEADINGS = 'The bash plan judged the wrong section under a repeated heading.';

export function figureObservation(prefix: string, figure: Figure): string {
  return `${prefix}_alce_citation_${figure}`;
}

function floorKey(figure: Figure): string {
  return `cr25_alce_${figure}_floor`;
}

export interface Provenance {
  run: string;
  model: string;
  n_decl: string;
  n_cit: string;
  prompt: string;
  fingerprint?: string;
  n_unresolved: string;
  corpus: string;
  /** The model that the server said had answered. */
  answered?: string;
  provider?: string;
  /** The request fields that the server refused, and what took their place. */
  adapted?: string;
  resumed_from?: string;
  reused?: string;
}

export interface Floor {
  /** The figures have four decimals. A floor from the bash plan has no strict precision. */
  values: Partial<Record<Figure, string>>;
  provenance: Partial<Provenance>;
  isFromBash: boolean;
}

/** Reads the saved floor, even if only some of its keys are there. */
export function readFloor(runs: string): Floor | undefined {
  const state = new StateFile(runs);
  const fields = (state.getText(PROVENANCE) ?? '').matchAll(/(\w+)=(\S*)/g);
  const stated: Partial<Provenance> = Object.fromEntries(
    Array.from(fields, ([, name, value = '']) => [name, value.replaceAll('%20', ' ')]),
  );
  const isFromBash = stated.prompt === undefined;
  // If the bash plan bound last, any strict precision in state is left over from an older floor.
  const figures = FIGURES.filter((figure) => !(isFromBash && figure === 'strict_precision'));
  const values = figures
    .map((figure) => [figure, state.getText(floorKey(figure))?.trim()])
    .filter(([, value]) => value);
  return values.length > 0
    ? { values: Object.fromEntries(values), provenance: { prompt: BASH_PROMPT, ...stated }, isFromBash }
    : undefined;
}

/** Refuses a floor with a missing or malformed key. */
export function requireWhole({ values, provenance, isFromBash }: Floor, runs: string): void {
  const broken = FIGURES.filter(
    (figure) => !(isFromBash && figure === 'strict_precision') && !/^(0?\.\d+|0|1(\.0+)?)$/.test(values[figure] ?? ''),
  ).map(floorKey);
  if (!provenance.model || !/^\d+$/.test(provenance.n_decl ?? '')) broken.push(PROVENANCE);
  if (broken.length === 0) return;
  throw new UserError(
    `the floor in ${displayPath(new StateFile(runs).path)} is damaged: ${broken.join(' and ')} is missing or malformed. ` +
      `Restore it from git, or bind it again: ${REBIND}`,
  );
}

/** Saves every key in one write. */
export function bindFloor(runs: string, figures: Figures, provenance: Provenance): void {
  const state = new StateFile(runs);
  const fields = Object.entries(provenance).flatMap(([name, value]) =>
    value ? [`${name}=${value.replace(/\s/g, '%20')}`] : [],
  );
  state.saveText({
    ...Object.fromEntries(FIGURES.map((figure) => [floorKey(figure), fourDecimals(figures[figure].value)])),
    [PROVENANCE]: fields.join(' '),
    // The old floor's human check says nothing of the new one.
    ...(state.getText(HUMAN_CHECK) === undefined ? {} : { [HUMAN_CHECK]: `pending run=${provenance.run}` }),
  });
}

/** Formats the figures as `recall=0.5000 precision=0.7500 …`. */
export function describeValues(values: Floor['values']): string {
  return FIGURES.flatMap((figure) => (values[figure] ? [`${figure}=${values[figure]}`] : [])).join(' ');
}

export function valuesOf(figures: Figures): Floor['values'] {
  return Object.fromEntries(FIGURES.map((figure) => [figure, fourDecimals(figures[figure].value)]));
}
