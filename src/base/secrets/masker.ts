import { type Bytes, fromBytes, toBytes } from '../text.ts';
import { findCredentials, LONGEST_CREDENTIALS, type Span } from './credentials.ts';
import { formsOf } from './forms.ts';
import { isWeak, SecretRules } from './rules.ts';

const MASK = '***';
/** A credential this long, with a digit in it, is no word. It is masked wherever else it turns up. */
const LIKE_A_TOKEN = /^(?=.*\d)[!-~]{12,}$/;
/** Needles are found by their first bytes, so that the search stays fast with thousands of them. */
const PREFIX_LENGTH = 4;

/** Replaces known secrets, and whatever stands where credentials do. */
export class Masker {
  /** This is called with each new secret. */
  onSecret?: (secret: string) => void;
  private readonly secrets = new Set<string>();
  /** The needles are the texts to look for: each secret in each of its forms. */
  private readonly needles = new Set<Bytes>();
  /** This maps a prefix to the lengths of its needles, longest first. Thousands of keys may share one prefix. */
  private readonly lengths = new Map<Bytes, number[]>();
  private readonly identities = new Set<Bytes>();
  private readonly multiLine: Bytes[] = [];
  private prefixes?: RegExp;
  private longest: number = LONGEST_CREDENTIALS;

  constructor(
    secrets: Iterable<string> = [],
    private readonly rules: SecretRules = new SecretRules(),
  ) {
    for (const secret of secrets) this.add(secret);
  }

  /** Counts the known secrets. Text that was masked at a smaller count may hold the later ones. */
  get count(): number {
    return this.secrets.size;
  }

  learnFrom(other: Masker): void {
    for (const secret of other.secrets) this.add(secret);
  }

  add(secret: string): void {
    if (isWeak(secret) || this.secrets.has(secret)) return;
    this.secrets.add(secret);
    this.onSecret?.(secret);
    for (const form of formsOf(secret)) if (!isWeak(form)) this.addNeedle(toBytes(form));
  }

  /** Keeps these names unmasked, even where a secret is part of one. */
  protect(identities: Iterable<string>): void {
    for (const identity of identities) {
      const bytes = toBytes(identity);
      if (!this.holdsSecret(bytes)) continue;
      this.identities.add(bytes);
      this.addNeedle(bytes);
    }
  }

  mask(text: string): string {
    const bytes = toBytes(text);
    const masked = this.maskBytes(bytes);
    return masked === bytes ? text : fromBytes(masked);
  }

  holdsSecret(bytes: Bytes): boolean {
    return this.maskBytes(bytes) !== bytes;
  }

  maskBytes(bytes: Bytes): Bytes {
    const credentials = findCredentials(bytes, this.rules);
    for (const [start, end] of credentials)
      if (LIKE_A_TOKEN.test(bytes.slice(start, end))) this.add(bytes.slice(start, end));
    let masked = '';
    let copied = 0;
    for (const [start, end] of joined([...this.find(bytes), ...credentials])) {
      const found = bytes.slice(start, end);
      masked += bytes.slice(copied, start) + (this.identities.has(found) ? found : replacementFor(found));
      copied = end;
    }
    return masked + bytes.slice(copied);
  }

  /** Returns the last place at or before `wanted` where `bytes` can be cut without parting a secret that may go on. */
  safeCut(bytes: Bytes, wanted: number): number {
    const atLineEnd = bytes[wanted - 1] === '\n';
    if (atLineEnd && this.multiLine.length === 0) return wanted;
    let cut = atLineEnd ? wanted : Math.max(0, Math.min(wanted, bytes.length - this.longest));
    for (const secret of this.multiLine) {
      const first = secret[0] as string;
      for (
        let at = bytes.indexOf(first, bytes.length - secret.length + 1);
        at >= 0 && at < cut;
        at = bytes.indexOf(first, at + 1)
      ) {
        if (secret.startsWith(bytes.slice(at))) cut = at;
      }
    }
    // What marks a credential stands before it, and has to stay in one piece with it.
    const credentials = findCredentials(bytes, this.rules).map(
      ([start, end]): Span => [Math.max(start - 300, bytes.lastIndexOf('\n', start) + 1), end + 1],
    );
    for (const [start, end] of [...this.find(bytes), ...credentials].sort((a, b) => b[0] - a[0])) {
      if (start < cut && cut < end) cut = start;
    }
    return cut;
  }

  private addNeedle(needle: Bytes): void {
    const prefix = needle.slice(0, PREFIX_LENGTH);
    const lengths = this.lengths.get(prefix) ?? [];
    if (lengths.length === 0) this.prefixes = undefined;
    if (!lengths.includes(needle.length))
      this.lengths.set(
        prefix,
        [...lengths, needle.length].sort((a, b) => b - a),
      );
    this.needles.add(needle);
    if (needle.includes('\n')) this.multiLine.push(needle);
    this.longest = Math.max(this.longest, needle.length);
  }

  /** Returns the spans of the needles in `bytes`, in order. */
  private find(bytes: Bytes): Span[] {
    const spans: Span[] = [];
    if (this.needles.size === 0) return spans;
    const look = (start: number): void => {
      const lengths = this.lengths.get(bytes.slice(start, start + PREFIX_LENGTH));
      const isNeedle = (length: number): boolean =>
        start + length <= bytes.length && this.needles.has(bytes.slice(start, start + length));
      const length = lengths?.find(isNeedle);
      if (length) spans.push([start, start + length]);
    };
    // A plan may learn a secret with each request, and the pattern of all their prefixes takes long to make anew.
    if (!this.prefixes && bytes.length < 20 * this.lengths.size) {
      for (let start = 0; start < bytes.length; start++) look(start);
      return spans;
    }
    this.prefixes ??= new RegExp([...this.lengths.keys()].map(RegExp.escape).join('|'), 'g');
    this.prefixes.lastIndex = 0;
    for (let hit = this.prefixes.exec(bytes); hit; hit = this.prefixes.exec(bytes)) {
      this.prefixes.lastIndex = hit.index + 1;
      look(hit.index);
    }
    return spans;
  }
}

/** Sorts the spans, and merges those that overlap. */
function joined(spans: Span[]): Span[] {
  const result: Span[] = [];
  for (const span of spans.sort((a, b) => a[0] - b[0])) {
    const last = result.at(-1);
    if (last && span[0] < last[1]) last[1] = Math.max(last[1], span[1]);
    else result.push(span);
  }
  return result;
}

/** A URL's `://user:password@` keeps its user. */
function replacementFor(secret: Bytes): Bytes {
  const user = /^:\/\/[^:]*:(?=.*@$)/s.exec(secret);
  return user ? `${user[0]}${MASK}@` : MASK;
}
