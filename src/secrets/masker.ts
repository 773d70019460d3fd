import { type Bytes, escapeRegExp, fromBytes, toBytes } from '../base/text.ts';
import { formsOf } from './forms.ts';
import { isWeak } from './rules.ts';

const MASK = '***';
/** The password of a URL, and the credentials of a header. */
const CREDENTIALS =
  /(:\/\/[^\s/:@"'<>]{0,256}:)[^\s/?#"<>]{1,512}(?=@)|([?&]password=)[^\s&#"'<>]{1,512}|([Aa]uthorization: (?:Basic|Bearer) |[Xx]-(?:API|Api|api)-[Kk]ey: )[\w.~+/=-]{8,4096}/g;
const HINTS_OF_CREDENTIALS = ['://', 'password=', 'uthorization: B', '-Key: ', '-key: '];
const LONGEST_CREDENTIALS = 4200;
/** Needles are found by their first bytes, so that the search stays fast with thousands of them. */
const PREFIX_LENGTH = 4;

/** Replaces known secrets, and whatever stands where credentials do. */
export class Masker {
  /** Hears of each new secret. */
  onSecret?: (secret: string) => void;
  private readonly secrets = new Set<string>();
  /** By prefix, longest first. */
  private readonly needles = new Map<Bytes, Bytes[]>();
  private readonly identities = new Set<Bytes>();
  private readonly multiLine: Bytes[] = [];
  private prefixes?: RegExp;
  private longest: number = LONGEST_CREDENTIALS;

  constructor(secrets: Iterable<string> = []) {
    for (const secret of secrets) this.add(secret);
  }

  /** How many secrets it knows. Text that was masked at a smaller count may hold the later ones. */
  get count(): number {
    return this.secrets.size;
  }

  /** Takes in the secrets that another knows. */
  learnFrom(other: Masker): void {
    for (const secret of other.secrets) this.add(secret);
  }

  add(secret: string): void {
    if (isWeak(secret) || this.secrets.has(secret)) return;
    this.secrets.add(secret);
    this.onSecret?.(secret);
    for (const form of formsOf(secret)) if (!isWeak(form)) this.addNeedle(toBytes(form));
  }

  /** Names that stay whole even where a secret is part of them. */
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
    let masked = '';
    let copied = 0;
    for (const [start, end] of this.find(bytes)) {
      const found = bytes.slice(start, end);
      masked += bytes.slice(copied, start) + (this.identities.has(found) ? found : replacementFor(found));
      copied = end;
    }
    masked += bytes.slice(copied);
    return HINTS_OF_CREDENTIALS.some((hint) => masked.includes(hint))
      ? masked.replace(CREDENTIALS, `$1$2$3${MASK}`)
      : masked;
  }

  /** The last place at or before `wanted` where `bytes` can be cut without parting a secret that may go on. */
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
    const urls = Array.from(bytes.matchAll(CREDENTIALS), (url): Span => [url.index, url.index + url[0].length + 1]);
    for (const [start, end] of [...this.find(bytes), ...urls].sort((a, b) => b[0] - a[0])) {
      if (start < cut && cut < end) cut = start;
    }
    return cut;
  }

  private addNeedle(needle: Bytes): void {
    const prefix = needle.slice(0, PREFIX_LENGTH);
    const siblings = this.needles.get(prefix);
    if (siblings) siblings.splice(siblings.findLastIndex((other) => other.length >= needle.length) + 1, 0, needle);
    else {
      this.needles.set(prefix, [needle]);
      this.prefixes = undefined;
    }
    if (needle.includes('\n')) this.multiLine.push(needle);
    this.longest = Math.max(this.longest, needle.length);
  }

  /** Where the needles are, in order. Secrets that overlap make one span. */
  private find(bytes: Bytes): Span[] {
    const spans: Span[] = [];
    if (this.needles.size === 0) return spans;
    this.prefixes ??= new RegExp([...this.needles.keys()].map(escapeRegExp).join('|'), 'g');
    this.prefixes.lastIndex = 0;
    for (let hit = this.prefixes.exec(bytes); hit; hit = this.prefixes.exec(bytes)) {
      const start = hit.index;
      this.prefixes.lastIndex = start + 1;
      const needle = this.needles.get(hit[0])?.find((candidate) => bytes.startsWith(candidate, start));
      if (!needle) continue;
      const last = spans.at(-1);
      if (last && start < last[1]) last[1] = Math.max(last[1], start + needle.length);
      else spans.push([start, start + needle.length]);
    }
    return spans;
  }
}

type Span = [start: number, end: number];

/** A URL's `://user:password@` keeps its user. */
function replacementFor(secret: Bytes): Bytes {
  const user = /^:\/\/[^:]*:(?=.*@$)/s.exec(secret);
  return user ? `${user[0]}${MASK}@` : MASK;
}
