import type { Bytes } from '../../../base/text.ts';
import type { Step } from './addresses.ts';
import type { Header, Options } from './options.ts';
import type { Response } from './response.ts';
import type { SavedFile } from './saved-file.ts';

/** A hop is one request on the wire. Redirects, cookies and credentials are settled, so both routes send the same. */
export interface Hop extends Step {
  headers: Header[];
  body?: Buffer;
  options: Options;
  /** These options go to curl unchanged. */
  forCurl: Bytes[];
  /** The answer's body is written to this file as it comes. */
  savesTo?: SavedFile;
  /** The answer is read only until this returns true for what has come. */
  isEnough?(soFar: Response): boolean;
  /** The request times out when `Date.now()` reaches this. */
  deadline: number;
  signal: AbortSignal;
}

export interface Answered {
  response: Response;
  /** This is what curl printed for an option such as `-w`. */
  printed?: Buffer;
}
