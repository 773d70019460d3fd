// The gate and `warden_scores` both hold a figure to its floor. These are the parts of that rule which they share.

import { fourDecimals } from './format.ts';

/** A larger drop fails, however much noise there is. */
export const LARGEST_DROP = 0.05;
/** Sums of fractions are not exact, so a difference under this is ignored. */
export const ROUNDING = 1e-9;

export interface Ruling {
  passed: boolean;
  detail: string;
  /** The figure is below the floor, by no more than noise explains. */
  isWithinNoise: boolean;
  /** The one-sided 95% lower bound of the change, under a margin or within noise. */
  changeBound?: number;
}

export interface Drop {
  /** Says where the figure stands, such as `0.6000 is below the floor of 0.6667`. */
  description: string;
  size: number;
  isSignificant: boolean;
  /** The one-sided 95% lower bound of the change. It is NaN where nothing shows how the change varies. */
  changeBound: number;
}

/** These words follow the description of a drop. `ruledOut` is set if noise cannot explain any drop. */
export interface Noise {
  ruledOut?: string;
  exceeded: string;
  within: string;
}

export function describeStanding(value: number, floor: number, holds: boolean): string {
  const shown = fourDecimals(value);
  const least = fourDecimals(floor);
  return `${shown} is ${holds ? 'at or above' : shown === least ? 'just below' : 'below'} the floor of ${least}`;
}

export function ruleOnDrop({ description, size, isSignificant, changeBound }: Drop, noise: Noise): Ruling {
  if (size < ROUNDING) return { passed: true, isWithinNoise: false, detail: description };
  const fail = (why: string): Ruling => ({ passed: false, isWithinNoise: false, detail: `${description}, ${why}` });
  if (noise.ruledOut) return fail(noise.ruledOut);
  if (isSignificant) return fail(noise.exceeded);
  if (size > LARGEST_DROP + ROUNDING) return fail(`by over ${LARGEST_DROP}`);
  const possible = Number.isNaN(changeBound) ? 'any size' : `up to ${fourDecimals(-changeBound)}`;
  const detail = `${description}, ${noise.within}; a true drop of ${possible} is not ruled out`;
  return { passed: true, isWithinNoise: true, detail, changeBound };
}

export function ruleOnBound(description: string, changeBound: number, margin: number): Ruling {
  const passed = changeBound > -margin - ROUNDING;
  const bound = fourDecimals(changeBound);
  const detail = `${description}; the one-sided 95% bound of the change, ${bound}, is ${passed ? 'within' : 'outside'} the margin of ${margin}`;
  return { passed, isWithinNoise: false, detail, changeBound };
}
