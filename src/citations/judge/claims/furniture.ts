// Tells a page's labels and signposts from its claims. Text that may claim something is judged.

const SIGNPOST =
  /^\W*(?:see also|related(?: pages| articles| links)?|further reading|(?:read|learn) more|main article|external links|references|tags|categories|legend)\s*(?::|$)/i;
const POINTER =
  /^\W*(?:for (?:more|details|further)\b[^,]{0,40},? (?:see|read|visit)\b|see (?:also\b|.{1,80} for (?:more|details))|edit this page|back to top)/i;
/** Matches a footnote, a breadcrumb trail, a template, or the key to a table's marks. */
const APPARATUS = /^\[\^[^\]]+\]: |^[^.]{1,60} [›»] [^.]*$|^\{\{[^{}]*\}\}$|^key: \S+ = /i;
const SMALL_WORDS = /\b(?:an?|the|and|of|in|on|at|to|for|with)\b/g;
const AMOUNT = /[\p{N}\p{Sc}%]/u;
const SIGNS_OF_A_CLAIM = [
  /\p{Sc}\s?\d|\d\s?[\p{Sc}%]/u,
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

/** Whether the text evidently only names pages: each part is a link, a title in capitals, or one or two words. */
export function namesPages(text: string, links: readonly string[] = []): boolean {
  const unlinked = links.reduce((rest, link) => rest.replace(link, ','), text.slice(0, 2000));
  const isName = (part: string): boolean => {
    const words = part.replace(SMALL_WORDS, ' ').match(/[\p{L}'’-]+/gu) ?? [];
    return words.length <= 2 || words.every((word) => /^\p{Lu}/u.test(word));
  };
  return !mayClaim(text) && !AMOUNT.test(unlinked) && unlinked.split(/[,;|·•\n]/).every(isName);
}

/** `links` are the texts of the links in the sentence's paragraph. */
export function isFurniture(sentence: string, links?: readonly string[]): boolean {
  if (SIGNPOST.test(sentence)) return namesPages(sentence.replace(SIGNPOST, '').trim(), links);
  return [POINTER, APPARATUS].some((kind) => kind.test(sentence)) && !mayClaim(sentence);
}
