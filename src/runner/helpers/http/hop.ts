import type { Bytes } from '../../../base/text.ts';
import type { Step } from './addresses.ts';
import type { Header, Options } from './options.ts';
import type { Response } from './response.ts';
import type { SavedFile } from './saved-file.ts';

/** One request on the wire. Redirects, cookies and credentials have been dealt with, so both routes send the same. */
export interface Hop extends Step {
  headers: Header[];
  body?: Buffer;
  options: Options;
  /** Options that go to curl as they are. */
  forCurl: Bytes[];
  /** The answer's body is written to this file as it comes. */
  savesTo?: SavedFile;
  /** The answer is read only until this returns true for what has come. */
  isEnough?(soFar: Response): boolean;
  /** When the request's time is over, by `Date.now()`. */
  deadline: number;
  signal: AbortSignal;
}

export interface Answered {
  response: Response;
  /** What an option such as `-w` has had curl print. */
  printed?: Buffer;
}
