// Reads markdown as blocks of plain text. What a reader does not see, or sees struck out, is left out.
import MarkdownIt, { type Token } from 'markdown-it';

export type Block =
  /** A line break in the text is one that a reader sees. */
  | { kind: 'heading' | 'paragraph'; text: string; isLink?: boolean; links?: string[] }
  | { kind: 'list'; items: Item[] }
  | { kind: 'table'; rows: string[][] };

export interface Item {
  number?: number;
  blocks: Block[];
}

const BLOCK_TAGS = 'p|div|section|center|details|blockquote|ul|ol|dl|dt|dd|pre|figure|figcaption|caption|hr';
const INLINE_TAGS =
  'a|b|i|u|em|strong|span|font|small|big|mark|sub|sup|code|kbd|abbr|cite|q|ins|time|img|li|thead|tbody';
/** Any other word in angle brackets is text, such as `<name>`. */
const TAG = new RegExp(`^</?(?:${BLOCK_TAGS}|${INLINE_TAGS})\\b`, 'i');
const HIDDEN = /^(?:del|s|strike|ref|script|style)$/i;
const FOOTNOTE_MARK = / ?\[(?:\^[^\]\s]{1,40}|citation needed|edit|![A-Z]+)\](?!:)/g;
/** Matches a source's number, such as `[1]`, but not between two words, where it may be a range or an index. */
const SOURCE_MARK = /(?:(?<![^.,;:!?] )| (?=\S+(?:[.,;]|$)))\[\d{1,3}(?:[,–-] ?\d{1,3})*\](?!:)/g;
const WIKI_LINK = /\[\[(?:[^[\]|]{1,200}\|)?([^[\]|]{1,200})\]\]/g;
const ADDRESS_IN_BRACKETS = / ?\(https?:\/\/[^\s()]+\)/g;
/** Matches a soft break before a label, a footnote or a speaker's dash, since such a line starts afresh. */
const LABELLED = /\v(?=\p{Lu}[\p{L} ]{0,30}: |\[\^|[—–] ?\p{Lu})/gu;

const SPARE_COLUMNS = 20;

/** These replacements, in order, turn an HTML block into markdown. */
const FROM_HTML: [RegExp, string | ((...found: string[]) => string)][] = [
  [/<!--(?:(?!<!--).)*?-->|<(script|style|del|s)\b[^<>]*>[^<]*<\/\1>/gis, ''],
  [/(?<!\s)\s*<\/?(?:thead|tbody)>\s*/gi, ''],
  [/(?<!\s)\s*<t[dh]\b[^<>]*>\s*/gi, '|'],
  [
    /<table\b[^<>]*>\s*<tr\b[^<>]*>([^\n]{1,2000}?)\s{0,99}<\/tr>/gi,
    // Markdown cuts each row to its header, whose cells may span several columns.
    (_, row = '') =>
      `\n\n${row}${'| '.repeat(SPARE_COLUMNS)}|\n${'|-'.repeat(row.split('|').length - 1 + SPARE_COLUMNS)}|`,
  ],
  [/(?<!\s)\s*<tr\b[^<>]*>/gi, '\n'],
  [/(?<!\s)\s*<\/t[dhr]>/gi, ''],
  [/(?<!\s)\s*<li\b[^<>]*>/gi, '\n- '],
  [/<(?:h\d|summary)\b[^<>]*>/gi, '\n\n# '],
  [new RegExp(`</?(?:${BLOCK_TAGS}|table|h\\d|summary)\\b[^<>]*>`, 'gi'), '\n\n'],
];

// An indented line is seldom code in a wiki, and never in a scraped page.
const withHtml = new MarkdownIt({ html: true }).disable('code');
const withInlineHtml = new MarkdownIt({ html: true }).disable(['code', 'html_block']);

export function blocksOf(markdown: string): Block[] {
  const source = markdown.replace(/^\uFEFF/, '').replace(/^([ \t]*)[•◦▪] /gm, '$1- ');
  const references = {};
  const tokens = withHtml.parse(source, references).flatMap((token) => {
    if (token.type !== 'html_block') return token;
    const text = FROM_HTML.reduce((html, [from, to]) => html.replace(from, to as string), token.content);
    return withInlineHtml.parse(text, references);
  });
  return readUntil(tokens.values(), '');
}

function readUntil(tokens: IterableIterator<Token>, closing: string): Block[] {
  const blocks: Block[] = [];
  let isHeading = false;
  for (const token of tokens) {
    const { type } = token;
    if (type === closing) break;
    if (type.endsWith('list_open')) blocks.push({ kind: 'list', items: itemsOf(tokens) });
    else if (type === 'table_open') blocks.push({ kind: 'table', rows: rowsOf(tokens) });
    else if (type === 'fence') blocks.push({ kind: 'paragraph', text: token.content.replace(/\s+/g, ' ').trim() });
    else if (type === 'inline') {
      const kind = isHeading || isAllInside('strong', token) ? 'heading' : 'paragraph';
      blocks.push({ kind, text: textOf(token), isLink: isAllInside('link', token), links: linksOf(token) });
    }
    isHeading = type === 'heading_open';
  }
  return blocks.filter((block) => !('text' in block) || /[\p{L}\p{N}]/u.test(block.text));
}

function itemsOf(tokens: IterableIterator<Token>): Item[] {
  const items: Item[] = [];
  for (const { type, info } of tokens) {
    if (type !== 'list_item_open') break;
    items.push({ number: info ? Number(info) : undefined, blocks: readUntil(tokens, 'list_item_close') });
  }
  return items;
}

function rowsOf(tokens: IterableIterator<Token>): string[][] {
  const rows: string[][] = [];
  for (const token of tokens) {
    if (token.type === 'table_close') break;
    if (token.type === 'tr_open') rows.push([]);
    if (token.type === 'inline') rows.at(-1)?.push(textOf(token).replaceAll('\n', ', '));
  }
  return rows;
}

/** Returns the text of each link, and of each wiki link. */
function linksOf({ children }: Token): string[] {
  const all = children ?? [];
  return all.flatMap(({ type, content }, at) => {
    if (type !== 'text') return [];
    return all[at - 1]?.type === 'link_open'
      ? content
      : Array.from(content.matchAll(WIKI_LINK), ([, text = '']) => text);
  });
}

/** Whether all the token's words are inside this kind of markup. */
function isAllInside(markup: string, { children }: Token): boolean {
  let depth = 0;
  return (children ?? []).every(({ type, nesting, content }) => {
    if (type.startsWith(`${markup}_`)) depth += nesting;
    return depth > 0 || !/^(text|code_inline)$/.test(type) || !/[\p{L}\p{N}]/u.test(content);
  });
}

function textOf({ children }: Token): string {
  const pieces: string[] = [];
  /** Holds where each struck or hidden stretch began. A stretch that is never closed stays in the text. */
  const hiddenFrom: number[] = [];
  for (const { type, content } of children ?? []) {
    const [, slash, tag = ''] = (type === 'html_inline' && /^<(\/?)(\w+)/.exec(content)) || [];
    if (type === 's_open' || (HIDDEN.test(tag) && !slash)) hiddenFrom.push(pieces.length);
    else if (type === 's_close' || HIDDEN.test(tag)) pieces.length = hiddenFrom.pop() ?? pieces.length;
    else if (type === 'text')
      pieces.push(content.replace(WIKI_LINK, '$1').replace(FOOTNOTE_MARK, '').replace(SOURCE_MARK, ''));
    else if (type === 'softbreak') pieces.push('\v');
    else if (type === 'hardbreak' || /^br$/i.test(tag)) pieces.push('\n');
    else if (type === 'code_inline' || (tag && !TAG.test(content))) pieces.push(content);
  }
  return pieces
    .join('')
    .replace(ADDRESS_IN_BRACKETS, '')
    .replace(LABELLED, '\n')
    .replace(/\s+/g, (space) => (space.includes('\n') ? '\n' : ' '))
    .trim();
}
