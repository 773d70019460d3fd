import MarkdownIt, { type StateBlock, type Token } from 'markdown-it';

const FENCE_LINE = /^ {0,3}(?:`{3,}[^`]*|~{3,}.*)$/;

interface Scratch {
  /** Where the next `-->` is; -1 once there is none left. */
  commentEnd?: number;
  /** No fence lies between here and this line, where a `<!--` amid prose proved to be only text. */
  textUntil?: number;
}

/**
 * CommonMark's block structure. HTML is off, because an HTML block would swallow a fence right
 * under `<summary>`; a rule of our own makes `comment` tokens instead.
 */
const parser = new MarkdownIt('commonmark', { html: false, maxNesting: 100 });
parser.core.ruler.enableOnly(['block']);
parser.block.ruler.disable('reference');
parser.block.ruler.after('list', 'comment', comment, { alt: ['paragraph', 'blockquote'] });

export function parseBlocks(markdown: string): Token[] {
  return parser.parse(markdown, {});
}

/** The markdown-it rule for an HTML comment that one line opens and a later line closes. */
function comment(state: StateBlock, start: number, end: number, silent: boolean): boolean {
  const lineAt = (line: number): string =>
    state.src.slice((state.bMarks[line] ?? 0) + (state.tShift[line] ?? 0), state.eMarks[line]);
  const first = lineAt(start);
  if (!first.includes('<!--')) return false;
  const prose = first.replace(/(`+)[^`]+\1/g, '');
  if (prose.lastIndexOf('<!--') <= prose.lastIndexOf('-->')) return false;

  const scratch = state.env as Scratch;
  const isAmidProse = !first.startsWith('<!--');
  if (isAmidProse && start < (scratch.textUntil ?? 0)) return false;
  const from = state.eMarks[start] ?? 0;
  if (scratch.commentEnd !== -1 && (scratch.commentEnd ?? 0) < from)
    scratch.commentEnd = state.src.indexOf('-->', from);
  const close = scratch.commentEnd ?? -1;
  let last = start;
  const fences: number[] = [];
  while (close >= 0 && last < end - 1 && (state.eMarks[last] ?? 0) < close)
    if (FENCE_LINE.test(lineAt(++last))) fences.push(last);
  const isClosed = close >= 0 && close < (state.eMarks[last] ?? 0);
  // Amid prose, `<!--` is only text unless a `-->` outside any fence answers it.
  if (isAmidProse && (!isClosed || fences.length % 2 === 1)) {
    scratch.textUntil = fences[0] ?? last;
    return false;
  }
  if (silent) return true;

  state.line = isClosed ? last + 1 : end;
  const token = state.push(isClosed ? 'comment' : 'unclosed_comment', '', 0);
  token.map = [start, state.line];
  return true;
}
