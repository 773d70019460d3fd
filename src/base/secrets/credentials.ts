// Finds credentials by where they stand in a text, whatever their value.
import type { Bytes } from '../text.ts';
import { isWeak, type SecretRules } from './rules.ts';

export const LONGEST_CREDENTIALS = 4200;
/** Text without one of these hints holds no credential, so most text needs no further search. */
const HINT = /:\/\/|pass|authorization|key|cookie|token|secret|jwt|credential|pwd|curl |eyJ/i;

/** Each pattern captures the credential as `value`. If it also captures a `name`, that must be a secret's name. */
const PLACES: readonly RegExp[] = [
  /:\/\/[^\s/:@"'<>]{0,256}:(?<value>[^\s/?#"<>]{1,512})(?=@)/dg,
  /[?&]password=(?<value>[^\s&#"'<>]{1,512})/dg,
  /(?:authorization"?: ?"?(?:[A-Za-z][\w-]{0,30} )?|x-(?:api-key|[a-z-]{0,20}token): ?)(?<value>[\w.~+/=:-]{8,4096})/dgi,
  /(?:^|\W)set-cookie: ?[^\s=;]{1,256}="?(?<value>[^\s;"']{8,4096})/dgi,
  /(?:^\* (?:Added|Replaced) cookie [^\s=]{1,256}=")(?<value>[^\s"]{8,4096})/dgm,
  /\bcurl\b.{0,2000}? (?:-[a-zA-Z]*[uU] ?|--(?:proxy-)?user[ =])'?[^\s:']{0,256}:(?<value>[^\s']{1,512})/dg,
  /\\?"(?<name>[\w-]{1,64})\\?" ?: ?\\?"(?<value>(?:[^\n"\\]|\\[^"\s]){4,4096})\\?"/dg,
  // This matches an argument in GraphQL.
  /[(,{] ?(?<name>\w{1,64}): ?\\?"(?<value>[^\n"\\]{4,4096})/dg,
  /[?&#](?<name>[\w-]{1,64})=(?<value>[^\s&#"'<>]{8,4096})/dg,
  /<(?:\w{1,16}:)?(?<name>[\w-]{1,64})>(?<value>[^<\n]{4,4096})<\//dg,
  /\b(?:role|user)\b.{1,200}? password '(?<value>[^'\n]{4,512})'/dgi,
  // This matches a signed JWT, under whatever name.
  /(?<![\w-])(?<value>eyJ[\w-]{8,1024}\.eyJ[\w-]{4,2048}\.[\w-]{16,1024})/dg,
  // This matches a line of a dotenv file or of `env`. A value that starts with `$` is code, and is left alone.
  /^(?:export |> )?(?<name>\w{1,64})=["']?(?<value>(?<=["'])(?!\$)[^\n"']{4,4096}|(?![$`(])[^\s&"']{4,4096})/dgm,
];

export type Span = [start: number, end: number];

/** Matches a `Cookie` header, or curl's option for one. Short values are left alone, since they are preferences. */
const COOKIES = /(?<![\w-])cookie: ?.{1,8192}|\bcurl\b.{0,2000}? (?:-b|--cookie) (?:'[^'\n]*|\S+)/gi;
const COOKIE_VALUE = /(?<==)[^\s;"']{8,4096}/g;

export function findCredentials(bytes: Bytes, rules: SecretRules): Span[] {
  if (!HINT.test(bytes)) return [];
  const spans: Span[] = [];
  for (const place of PLACES)
    for (const { groups: { name, value = '' } = {}, indices } of bytes.matchAll(place))
      if (name === undefined || (rules.isSecretName(name.replaceAll('-', '_')) && !isWeak(value)))
        spans.push(indices?.groups?.value as Span);
  for (const { 0: cookies, index } of bytes.matchAll(COOKIES))
    for (const { 0: value, index: at } of cookies.matchAll(COOKIE_VALUE))
      spans.push([index + at, index + at + value.length]);
  return spans;
}
