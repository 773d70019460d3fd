import type { PassingSecrets } from '../../base/secrets/passing.ts';
import type { Journal } from './journal.ts';

/** Every answer of a fake has this header, so that warden's own judge can refuse it. */
export const FAKE_HEADER = 'x-warden-fake';

/** A fake's server hands in what it gets at the desk. The journal there changes from plan to plan. */
export interface Desk {
  readonly journal: Journal;
  readonly secrets: PassingSecrets;
  /** This is the key and the certificate as one text. */
  readonly certificate?: string;
}
