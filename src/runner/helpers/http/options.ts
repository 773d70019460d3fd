// Reads the options after `--`, which have curl's spelling. What is not known here is left for the real curl.
import { HelperError } from '../../../base/errors.ts';
import type { Bytes } from '../../../base/text.ts';

export type Header = [name: string, value: Bytes];
/** A part is the long name and the value of an option that adds to the body, such as `--data`. */
export type Part = [option: string, value: Bytes];

export interface Options {
  /** Each header is written as curl's `-H` takes it. */
  headers: Bytes[];
  parts: Part[];
  /** Each value of `-b` is `name=value` or the name of a file. */
  cookies: Bytes[];
  /** `-c` saves the cookies to this file. */
  cookieOutput?: Bytes;
  /** Under `-j`, the cookies in a file of `-b` that have no expiry are not sent. */
  dropsSessionCookies?: boolean;
  /** A body that is saved or printed loses its `Content-Encoding`. */
  decodes?: boolean;
  /** The plan has given `-f` or `--fail-with-body`, which only `warden_authed_curl` heeds. */
  failsOnError?: 'without its body' | 'with its body';
  /** The body of an answer with an error status is neither saved nor printed. */
  dropsErrors?: boolean;
  /** `-u` gives the user as `name:password`. */
  user?: Bytes;
  method?: string;
  follows?: boolean;
  mostRedirects?: number;
  /** After a redirect with one of these statuses, a POST stays a POST. */
  keepsPost: number[];
  /** Credentials follow a redirect to another origin. */
  trustsAll?: boolean;
  dataInQuery?: boolean;
  isInsecure?: boolean;
  keepsDots?: boolean;
  seconds?: number;
  output?: Bytes;
  /** The body goes to a file with the name that the address ends in. */
  savesByName?: boolean;
  outputFolder?: Bytes;
  makesFolders?: boolean;
  headOutput?: Bytes;
  forCurl: Bytes[];
}

const SHORT: Record<string, string> = {
  A: 'user-agent',
  b: 'cookie',
  c: 'cookie-jar',
  d: 'data',
  D: 'dump-header',
  e: 'referer',
  f: 'fail',
  F: 'form',
  g: 'globoff',
  G: 'get',
  H: 'header',
  I: 'head',
  j: 'junk-session-cookies',
  k: 'insecure',
  L: 'location',
  m: 'max-time',
  o: 'output',
  O: 'remote-name',
  q: 'disable',
  s: 'silent',
  S: 'show-error',
  T: 'upload-file',
  u: 'user',
  X: 'request',
};
/** These are curl's other letters that take no value, so a known letter may follow them in a group such as `-vL`. */
const OTHER_SWITCHES = 'aBiJlnNpRvZ012346#';
const PARTS = 'data data-ascii data-raw data-binary data-urlencode json form form-string upload-file'.split(' ');

const SWITCHES: Record<string, (options: Options) => Partial<Options>> = {
  location: () => ({ follows: true }),
  'location-trusted': () => ({ follows: true, trustsAll: true }),
  ...Object.fromEntries(
    [301, 302, 303].map((status) => [
      `post${status}`,
      ({ keepsPost }: Options) => ({ keepsPost: [...keepsPost, status] }),
    ]),
  ),
  insecure: () => ({ isInsecure: true }),
  'path-as-is': () => ({ keepsDots: true }),
  'remote-name': () => ({ savesByName: true }),
  'create-dirs': () => ({ makesFolders: true }),
  head: () => ({ method: 'HEAD' }),
  get: () => ({ dataInQuery: true }),
  compressed: ({ headers }) => ({ decodes: true, headers: [...headers, 'Accept-Encoding: gzip, deflate, br'] }),
  'junk-session-cookies': () => ({ dropsSessionCookies: true }),
  fail: () => ({ failsOnError: 'without its body' }),
  'fail-with-body': () => ({ failsOnError: 'with its body' }),
  'no-location': () => ({ follows: false }),
  // These switches change nothing, since warden makes every request that way.
  ...Object.fromEntries(['silent', 'show-error', 'globoff', 'disable'].map((name) => [name, () => ({})])),
};

const VALUED: Record<string, (value: Bytes, options: Options) => Partial<Options>> = {
  header: (line, { headers }) => ({ headers: [...headers, line] }),
  'user-agent': (name, { headers }) => ({ headers: [...headers, `User-Agent: ${name}`] }),
  'oauth2-bearer': (token, { headers }) => ({ headers: [...headers, `Authorization: Bearer ${token}`] }),
  referer: (url, { headers }) => ({ headers: [...headers, `Referer: ${url.replace(/;auto$/, '')}`] }),
  'cookie-jar': (cookieOutput) => ({ cookieOutput }),
  cookie: (text, { cookies }) => ({ cookies: [...cookies, text] }),
  user: (user) => ({ user }),
  request: (method) => ({ method }),
  output: (output) => ({ output }),
  'output-dir': (outputFolder) => ({ outputFolder }),
  'dump-header': (headOutput) => ({ headOutput }),
  'max-time': (text) => ({ seconds: numberIn(text, '--max-time') }),
  'max-redirs': (text) => ({
    mostRedirects: text === '-1' ? Number.POSITIVE_INFINITY : numberIn(text, '--max-redirs'),
  }),
  ...Object.fromEntries(
    PARTS.map((name) => [name, (value: Bytes, { parts }: Options) => ({ parts: [...parts, [name, value] as Part] })]),
  ),
};

export function readOptions(given: readonly Bytes[]): Options {
  const options: Options = { headers: [], parts: [], cookies: [], keepsPost: [], forCurl: [] };
  const words = [...given];
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const [, letter = '', attached = ''] = /^-([^-])(.*)$/s.exec(word) ?? [];
    const name = word.startsWith('--') ? word.slice(2) : (SHORT[letter] ?? '');
    if (Object.hasOwn(VALUED, name)) {
      const value = attached || words.shift();
      if (value === undefined) throw new HelperError(`${word} needs a value`);
      Object.assign(options, VALUED[name]?.(value, options));
    } else if (Object.hasOwn(SWITCHES, name) || (letter && OTHER_SWITCHES.includes(letter))) {
      if (name) Object.assign(options, SWITCHES[name]?.(options));
      else options.forCurl.push(`-${letter}`);
      if (attached) words.unshift(`-${attached}`);
    } else options.forCurl.push(word);
  }
  return options;
}

/** As for curl, `Name:` takes a header away, and `Name;` sends an empty one. */
export function readHeader(line: Bytes): [name: string, value: Bytes | undefined] {
  const [, name, mark, value = ''] = /^([\w!#$%&'*+.^`|~-]+)(:|;$)[ \t]*([^\r\n]*?)[ \t\r\n]*$/.exec(line) ?? [];
  if (!name) throw new HelperError('a header is one line, `Name: value`');
  return [name, mark === ';' || value ? value : undefined];
}

/** Several headers of one name are joined, as HTTP allows. */
export function headerIn(headers: readonly Header[], name: string): Bytes | undefined {
  const values = headersIn(headers, name);
  return values.length > 0 ? values.join(', ') : undefined;
}

export function headersIn(headers: readonly Header[], name: string): Bytes[] {
  const wanted = name.toLowerCase();
  return headers.filter(([one]) => one.toLowerCase() === wanted).map(([, value]) => value);
}

function numberIn(text: string, option: string): number {
  if (!/^(\d+\.?\d*|\.\d+)$/.test(text)) throw new HelperError(`${option} takes a number, not '${text}'`);
  return Number(text);
}
