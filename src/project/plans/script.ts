import type { Token } from 'markdown-it';
import { Analysis } from '../bash/analyze.ts';
import { isAssertion, mentionsResults } from '../bash/call-graph.ts';
import type { Problem } from './front-matter.ts';
import { parseBlocks } from './markdown.ts';

/** The lines of one fence's code, counted from 1. */
export interface Block {
  first: number;
  last: number;
}

export interface Script {
  /** The bash that runs, each line where the markdown has it and the other lines blank. */
  code: string;
  blocks: Block[];
  headings: { line: number; title: string }[];
  /** Problems that keep the whole plan from running. */
  problems: Problem[];
}

const OPENER = /^[ \t>]*(`{3,}|~{3,})(.*)$/;
/** A fence that has lost the line break before it. */
const RUN_ON_OPENER = /[^`\s]\s*`{3}bash\s*$/i;
export const OTHER_SHELLS: readonly string[] = ['sh', 'shell', 'zsh'];

export function extractScript(markdown: string): Script {
  const source = markdown.split('\n');
  const code: string[] = source.map(() => '');
  const blocks: Block[] = [];
  const problems: Problem[] = [];
  const headings: Script['headings'] = [];
  const tokens = parseBlocks(markdown);
  for (const [at, token] of tokens.entries()) {
    if (!token.map) continue;
    const [start, end] = token.map;
    if (token.type === 'heading_open') headings.push({ line: start + 1, title: tokens[at + 1]?.content ?? '' });
    const problem = findProblem(token, source, start, end);
    if (problem) problems.push(problem);
    if (token.type !== 'fence' || token.level > 0 || languageOf(token.info) !== 'bash') continue;
    const lines = contentLines(token);
    for (const [index, line] of lines.entries()) code[start + 1 + index] = line;
    blocks.push({ first: start + 2, last: start + 1 + lines.length });
  }
  return { code: code.slice(0, blocks.at(-1)?.last ?? 0).join('\n'), blocks, headings, problems };
}

/** A fence's language in lower case, or undefined if the fence is marked `no-run`. */
export function languageOf(info: string): string | undefined {
  const attributes = info.replace(/"[^"]*"|'[^']*'/g, '').toLowerCase();
  return /(^|[\s,{.])no[-_]?run(?![\w-])/.test(attributes) ? undefined : /^\s*\{?\s*\.?([\w+-]+)/.exec(attributes)?.[1];
}

function contentLines({ content }: Token): string[] {
  return content === '' ? [] : content.replace(/\n$/, '').split('\n');
}

/** The first line that calls an assertion, among those that follow the fence on line `fence`. */
function firstAssertion(source: readonly string[], fence: number, end: number): number | undefined {
  const code = source
    .slice(fence, end)
    .map((line) => (OPENER.test(line) ? '' : line.replace(/^[ \t>]*(\$ )?/, '')))
    .join('\n');
  if (!mentionsResults(code)) return undefined;
  const analysis = new Analysis(code);
  const call = analysis.calls.find((one) => isAssertion(one, analysis));
  if (call) return fence + analysis.lineOf(call);
  return analysis.isSound ? undefined : fence + 1;
}

/** Finds the ways in which bash that the author meant to run would silently not run. */
function findProblem(token: Token, source: readonly string[], start: number, end: number): Problem | undefined {
  const find = (from: number, test: (line: string) => boolean): number | undefined => {
    for (let index = from; index < end; index++) if (test(source[index] ?? '')) return index + 1;
    return undefined;
  };
  const bashOpener = (from: number, markup: string = ''): number | undefined =>
    find(from, (line) => {
      const [, fence = '', info = ''] = OPENER.exec(line) ?? [];
      return fence.startsWith(markup) && languageOf(info) === 'bash';
    });
  const idleAssertion = (from: number | undefined, where: string, fix: string): Problem | undefined => {
    const line = from === undefined ? undefined : firstAssertion(source, from, end);
    const message = `this assertion never runs, as its fence (line ${from}) is ${where}; ${fix}, or mark it \`bash no-run\``;
    return line ? { line, message } : undefined;
  };

  switch (token.type) {
    case 'unclosed_comment': {
      const hidden = bashOpener(start);
      return hidden
        ? { line: start + 1, message: `this HTML comment is never closed, and hides the bash block at line ${hidden}` }
        : undefined;
    }
    case 'code_block':
    case 'inline':
      return (
        idleAssertion(bashOpener(start), 'indented too far to be a fence', 'remove the indentation') ??
        idleAssertion(
          find(start, (line) => RUN_ON_OPENER.test(line.slice(-80))),
          'not at the start of its line',
          'give it a line of its own',
        )
      );
    case 'fence':
      break;
    default:
      return undefined;
  }

  const language = languageOf(token.info);
  const isClosed = end - start - 2 === contentLines(token).length;
  if (token.level > 0) {
    // Code that is indented less than its fence ends the list, and the fence with it.
    while (!isClosed && end < source.length && !OPENER.test(source[end] ?? '')) end++;
    const isShell = language === 'bash' || OTHER_SHELLS.includes(language ?? '');
    return isShell
      ? idleAssertion(start + 1, 'nested in a list or quote', 'move it to the top level as `bash`')
      : undefined;
  }
  // A fence quotes only shorter fences, or ones of the other character, and only if it is closed.
  const swallowed = bashOpener(start + 1, isClosed ? token.markup : '');
  if (language === 'bash' && (swallowed || !isClosed)) {
    const message = swallowed
      ? `this bash fence is not closed before the next opens at line ${swallowed}; if that line is heredoc text, use a longer fence here`
      : 'this bash fence is never closed (unclosed fence)';
    return { line: start + 1, message };
  }
  if (swallowed) {
    return {
      line: start + 1,
      message: `this stray fence swallows the bash block at line ${swallowed}; close it, or make it longer to quote that block`,
    };
  }
  return OTHER_SHELLS.includes(language ?? '')
    ? idleAssertion(start + 1, `tagged ${language}`, 'tag it `bash`')
    : undefined;
}

/** The heading that a line stands under. */
/** Numbers a line and the three on each side of it, within its block. An arrow marks the line itself. */
export function linesAround({ code, blocks }: Script, line: number): string {
  const { first = line, last = line } = blocks.find((block) => block.first <= line && line <= block.last) ?? {};
  const [from, to] = [Math.max(first, line - 3), Math.min(last, line + 3)];
  return code
    .split('\n', to)
    .slice(from - 1)
    .map((text, at) => `${from + at === line ? '→' : ' '} ${String(from + at).padStart(String(to).length)}  ${text}`)
    .join('\n');
}

export function sectionAt({ headings }: Script, line: number): string {
  return headings.findLast((heading) => heading.line <= line)?.title ?? '';
}
