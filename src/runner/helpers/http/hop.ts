import type { Bytes } from '../../../base/text.ts';
import type { Step } from './addresses.ts';
import type { Header, Options } from './options.ts';

/** One request on the wire. Redirects, cookies and credentials have been dealt with, so both routes send the same. */
export interface Hop extends Step {
  headers: Header[];
  body?: Buffer;
  options: Options;
  /** Options that go to curl as they are. */
  forCurl: Bytes[];
  /** When its time is over, by `Date.now()`. */
  deadline: number;
  signal: AbortSignal;
}
