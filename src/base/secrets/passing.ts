// Learns the secrets that pass through the HTTP client, the browser and the fakes. Each is masked from then on, wherever it turns up.
import { unescape as percentDecoded } from 'node:querystring';
import { type Bytes, fromBytes } from '../text.ts';
import type { Masker } from './masker.ts';
import { HINT_OF_SECRET, type SecretRules } from './rules.ts';

/** A shorter cookie is a preference, and not a token. */
const SHORTEST_COOKIE = 8;
/** These patterns find fields in any text that has JSON in it, such as a stream of events. */
const JSON_FIELD = /"([\w.[\]-]{1,64})"\s*:\s*("[^"\\]*(?:\\.[^"\\]*)*")/g;
const JSON_GROUP = /"([\w.[\]-]{1,64})"\s*:\s*(?=[[{])/g;
const GROUP = /\[[^\]]{0,16384}|\{[^}]{0,16384}/y;
/** Matches only what looks like a token, since a list or an object of secrets also has ids, labels and dates. */
const TOKEN_IN_GROUP = /(?<!(?:[_"]id|Id)"\s*:\s*)"(?=[^"]*\d)(?=[^"]*[A-Za-z])([\w.~+/=-]{8,})"(?!\s*:)/g;
const PART = /; name="([^"\r\n]{1,64})"[^\r\n]*\r\n(?:[^\r\n]+\r\n)*\r\n(.{1,16384}?)\r\n--/gs;
const FORM_FIELD = /(?:^|[?&#])([\w.%[\]-]{1,64})=([^&#]*)/g;
const WORDS = /^"[A-Za-z][a-z']{0,13}(,? ([a-z']{1,14}|\d{1,3}))*\.?"$/;

type Headers = readonly (readonly [name: string, value: Bytes])[];

export class PassingSecrets {
  constructor(
    private readonly masker: Masker,
    private readonly rules: SecretRules,
  ) {}

  /** Some headers only sound secret. An idempotency key, for one, names a request, and plans compare it. */
  isSecretHeader(name: string): boolean {
    return this.isSecretField(name) && !/idempoten|^sec-websocket|^access-control|^surrogate|cache/i.test(name);
  }

  inHeaders(headers: Headers): void {
    for (const [name, bytes] of headers) {
      const value = fromBytes(bytes);
      if (/^(location|referer)$/i.test(name)) this.inUrl(value);
      else if (/^(set-)?cookie$/i.test(name))
        for (const pair of value.split(';', /^set/i.test(name) ? 1 : undefined))
          this.inCookie(pair.slice(pair.indexOf('=') + 1));
      else if (this.isSecretHeader(name)) this.inCredentials(value);
    }
  }

  inSignIn(password: string): void {
    this.masker.add(password);
  }

  inCookie(value: string): void {
    const bare = value.trim().replace(/^"(.*)"$/, '$1');
    if (bare.length >= SHORTEST_COOKIE) for (const form of [bare, percentDecoded(bare)]) this.masker.add(form);
  }

  inUrl(url: string): void {
    this.inForm(url.replace(/^[^?#]*/, ''));
  }

  inResponse({ status, type, headers }: { status: string; type: string; headers: Headers }, body: () => string): void {
    this.inHeaders(headers);
    // An answer to bad input says what is wrong with each field, under that field's name.
    if (!/html|image|video|audio|octet|pdf|zip/.test(type)) this.inBody(body(), /^(400|422)$/.test(status));
  }

  inBody(text: string, mayComplain: boolean = false): void {
    if (!HINT_OF_SECRET.test(text)) return;
    if (/^[\w.%[\]-]+=/.test(text)) this.inForm(text);
    for (const [, name = '', value = ''] of text.matchAll(PART))
      if (this.isSecretField(name)) this.masker.add(value.trim());
    for (const [, name = '', json = ''] of text.matchAll(JSON_FIELD)) {
      const isSecret = this.isSecretField(name) && !(mayComplain && WORDS.test(json));
      if (!isSecret && !/[?#].*=/.test(json)) continue;
      try {
        if (isSecret) this.masker.add(JSON.parse(json));
        else this.inUrl(JSON.parse(json));
      } catch {
        // It only looked like JSON.
      }
    }
    for (const { 0: start, 1: name = '', index } of text.matchAll(JSON_GROUP)) {
      if (!this.isSecretField(name.replace(/(?<!s)s$/, ''))) continue;
      GROUP.lastIndex = index + start.length;
      for (const [, token = ''] of GROUP.exec(text)?.[0].matchAll(TOKEN_IN_GROUP) ?? []) this.masker.add(token);
    }
  }

  /** Learns the secrets in the arguments that go to curl unparsed. */
  inCurlWords(words: readonly Bytes[]): void {
    for (const [at, word] of words.entries()) {
      const [, name, value = ''] = /^(?:-H)?([\w-]+): *(?!\/\/)(.*)$/.exec(word) ?? [];
      if (/^(-[uU]|--(proxy-)?user|--oauth2-bearer)$/.test(words[at - 1] ?? ''))
        this.masker.add(fromBytes(word.slice(word.indexOf(':') + 1)));
      else if (name) this.inHeaders([[name, value]]);
      else for (const find of [this.inUrl, this.inBody]) find.call(this, fromBytes(word));
    }
  }

  private inCredentials(value: string): void {
    const [, scheme = '', token = value] = /^([A-Za-z][\w-]*) +(\S.*)$/.exec(value) ?? [];
    this.masker.add(token);
    if (/^basic$/i.test(scheme))
      this.masker.add(
        Buffer.from(token, 'base64')
          .toString()
          .replace(/^[^:]*:/, ''),
      );
  }

  private inForm(text: string): void {
    if (!HINT_OF_SECRET.test(text)) return;
    for (const [, name = '', value = ''] of text.matchAll(FORM_FIELD))
      if (this.isSecretField(percentDecoded(name)))
        for (const form of [value, percentDecoded(value.replaceAll('+', ' '))]) this.masker.add(form);
  }

  /** Treats punctuation as `_`, so that names such as `user[password]` and `X-Api-Key` count too. */
  private isSecretField(name: string): boolean {
    return HINT_OF_SECRET.test(name) && this.rules.isSecretName(name.replace(/\]$/, '').replace(/\W+/g, '_'));
  }
}
