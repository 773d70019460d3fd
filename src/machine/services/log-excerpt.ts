// The few lines of a service's log that a person would look for.

import { stripVTControlCharacters } from 'node:util';

const TROUBLE = /error|exception|traceback|panic|fatal/i;
const METHOD = /\b(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)\b/;
/** Servers write a request's status after its path, between bars, as a field, or after "Completed". */
const STATUS =
  /(?:[A-Z]{3} \/\S*(?: HTTP\/[\d.]+)?"?\s+(?:-+>?\s+)?|\|\s*(?=\d+\s*\|)|\b[sS]tatus(?:_?[cC]ode)?"?[=:] ?"?|\bCompleted )([1-5]\d\d)\b/;
const LIBRARY_FRAME = /^\s.*(site-packages|dist-packages|\/lib\/python[\d.]*\/|<frozen |node_modules|\bnode:|\/gems\/)/;
const LONGEST = { error: 14, tail: 8 };

export interface Excerpt {
  text: string;
  isError: boolean;
}

/** Picks the log's first and last errors, with their stacks. A log without an error gives its last lines. */
export function excerptOf(log: string): Excerpt {
  const plain = stripVTControlCharacters(log).split(/\r?\n/);
  const lines = folded(withoutLibraries(plain.filter((line) => line.trim())));
  const isTrouble = (line: string): boolean => {
    const status = STATUS.exec(line)?.[1];
    return status?.startsWith('5') || (!(status && METHOD.test(line)) && TROUBLE.test(line));
  };
  if (!lines.some(isTrouble)) {
    const cut = lines.length > LONGEST.tail ? ['…'] : [];
    return { text: [...cut, ...lines.slice(-LONGEST.tail)].join('\n'), isError: false };
  }
  const belongs = (line: string | undefined): boolean => line !== undefined && (/^\s/.test(line) || isTrouble(line));
  const errorAt = (at: number): string => {
    let start = at;
    let end = at + 1;
    while (belongs(lines[start - 1])) start--;
    while (belongs(lines[end])) end++;
    // The line before may say what was being done, and a Python exception's name need not sound like one.
    const around = lines.slice(Math.max(0, start - 1), end + 1);
    const half = LONGEST.error / 2;
    return (around.length > LONGEST.error ? [...around.slice(0, half), '…', ...around.slice(-half)] : around).join(
      '\n',
    );
  };
  const errors = new Set([lines.findIndex(isTrouble), lines.findLastIndex(isTrouble)].map(errorAt));
  return { text: [...errors].join('\n…\n'), isError: true };
}

/** Drops the libraries' frames from stack traces. Python follows each frame with its code, further indented. */
function withoutLibraries(lines: readonly string[]): string[] {
  let depth: number | undefined;
  return lines.filter((line) => {
    const own = line.search(/\S/);
    if (depth !== undefined && own > depth) return false;
    depth = LIBRARY_FRAME.test(line) ? own : undefined;
    return depth === undefined && !/^\s+[~^]+$/.test(line);
  });
}

/** Folds a run of requests with one method and one status, or of lines that differ only in long numbers, into the last of them. */
function folded(lines: readonly string[]): string[] {
  const shapeOf = (line: string = ''): string => {
    const [method, status] = [METHOD, STATUS].map((pattern) => pattern.exec(line)?.[1]);
    return method && status ? `${method} ${status}` : line.replace(/\d[\d.]{2,}\d/g, '');
  };
  let before = 0;
  return lines.flatMap((line, at) => {
    if (shapeOf(line) === shapeOf(lines[at + 1])) {
      before++;
      return [];
    }
    const count = before;
    before = 0;
    return count > 0 ? `${line} (and ${count} more like it)` : line;
  });
}
