// Tells a page's labels and signposts from its claims. Text that may claim something is judged.

const SIGNPOST =
  /^\W*(?:see also|related(?: pages| articles| links)?|further reading|(?:read|learn) more|main article|external links|references|tags|categories|legend)\s*(?::|$)/i;
const POINTER =
  /^\W*(?:for (?:more|details|further)\b[^,]{0,40},? (?:see|read|visit)\b|see (?:also\b|.{1,80} for (?:more|details))|edit this page|back to top)/i;
/** Matches a footnote, a breadcrumb trail, a template, or the key to a table's marks. */
const APPARATUS = /^\[\^[^\]]+\]: |^[^.]{1,60} [›»] [^.]*$|^\{\{[^{}]*\}\}$|^key: \S+ = /i;
const SIGNS_OF_A_CLAIM = [
  /^(?!(?:what|who|why|how|when|where)\b).* (?:is|are|was|were|has|have|had|will|can|cannot|must) /i,
  /(?:ed|ilt|old) (?:in|by|on) [\p{Lu}\d]/u,
  /^\p{Lu}\S*(?: \p{Lu}\S*)? [a-z]+(?:s|ed) (?:an? |the |\p{Lu}|\p{Sc})/u,
  /^\[\^.*: .*\w [a-z]+ed [a-z]/,
  /, (?:which|who|where) /,
  /, [a-z]+ of .*\d{4}/,
];

export function mayClaim(text: string): boolean {
  const start = text.slice(0, 1000);
  return SIGNS_OF_A_CLAIM.some((sign) => sign.test(start));
}

/** A signpost is a label such as "See also", which is followed by the names of other pages. */
export function isSignpost(text: string): boolean {
  return SIGNPOST.test(text);
}

export function isFurniture(sentence: string): boolean {
  return [SIGNPOST, POINTER, APPARATUS].some((kind) => kind.test(sentence)) && !mayClaim(sentence);
}
