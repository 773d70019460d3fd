// Splits a plain dump into statements, COPY rows and backslash commands, as psql would.
import type { Line } from '../../base/lines.ts';

export type Piece =
  /** `text` starts at the statement's first word, and has no final semicolon. */
  | { kind: 'statement' | 'copy'; text: string; line: number }
  | { kind: 'command'; text: string; line: number }
  | { kind: 'row'; text: string }
  | { kind: 'rows-end' };

const TOKEN =
  /--|\/\*|(?<![\w$])[Ee]'|['"();\\]|(?<![\w$\u0080-\uffff])\$(?:[A-Za-z_\u0080-\uffff][\w\u0080-\uffff]*)?\$/g;
const IN_ESCAPE_STRING = /\\.|''|'/gs;
const IN_COMMENT = /\/\*|\*\//g;

export class SqlSplitter {
  private statement = '';
  /** The statement without what is in quotes or parentheses. */
  private outline = '';
  private firstLine = 0;
  private parentheses = 0;
  private comments = 0;
  /** What ends the quoted text that we are in. */
  private closer?: string;
  private isInRows = false;
  private backslashesEscape = false;
  private awaitsFooter = false;

  /** What the dump lacks if it ends here. */
  get unfinished(): string | undefined {
    if (this.isInRows) return `the COPY at line ${this.firstLine} has no end`;
    if (this.statement || this.comments > 0) return `the statement at line ${this.firstLine} has no closing semicolon`;
    return this.awaitsFooter ? 'it lacks the "dump complete" line that pg_dump writes last' : undefined;
  }

  read({ text, number }: Line, pieces: Piece[]): void {
    if (this.isInRows) {
      this.isInRows = text !== '\\.';
      pieces.push(this.isInRows ? { kind: 'row', text } : { kind: 'rows-end' });
      return;
    }
    for (let at = 0; at < text.length; ) {
      if (this.comments > 0) at = this.skipComment(text, at);
      else if (this.closer) at = this.readQuoted(text, at, this.closer);
      else at = this.readCode(text, at, number, pieces);
    }
    if (this.statement) {
      this.statement += '\n';
      this.outline += ' ';
    }
  }

  private readCode(text: string, from: number, line: number, pieces: Piece[]): number {
    TOKEN.lastIndex = from;
    const { 0: token = '', index = text.length } = TOKEN.exec(text) ?? {};
    this.append(text.slice(from, index), line);
    if (token === '--') {
      if (text.startsWith('-- PostgreSQL database dump')) this.awaitsFooter = !text.endsWith('complete');
      return text.length;
    }
    if (token === '\\') {
      pieces.push({ kind: 'command', text: text.slice(index), line });
      return text.length;
    }
    if (token === ';' && this.parentheses === 0 && !isInsideAtomicBody(this.outline)) this.endStatement(pieces);
    else if (token === '/*') {
      this.comments = 1;
      this.append(' ', line);
    } else {
      this.append(token, line);
      if (token === '(') this.parentheses++;
      else if (token === ')') this.parentheses = Math.max(0, this.parentheses - 1);
      else if (token !== ';' && token)
        this.closer = token === "'" && this.backslashesEscape ? "E'" : token.replace("e'", "E'");
    }
    return index + token.length;
  }

  private readQuoted(text: string, from: number, closer: string): number {
    const found = closer === "E'" ? endOfEscapeString(text, from) : text.indexOf(closer, from);
    const end = found < 0 ? text.length : found + (closer === "E'" ? 1 : closer.length);
    if (found >= 0) this.closer = undefined;
    this.statement += text.slice(from, end);
    return end;
  }

  private skipComment(text: string, from: number): number {
    IN_COMMENT.lastIndex = from;
    const found = IN_COMMENT.exec(text);
    if (!found) return text.length;
    this.comments += found[0] === '/*' ? 1 : -1;
    return IN_COMMENT.lastIndex;
  }

  private append(code: string, line: number): void {
    if (!this.statement) this.firstLine = line;
    this.statement += this.statement ? code : code.trimStart();
    if (this.parentheses === 0) this.outline += code;
  }

  private endStatement(pieces: Piece[]): void {
    const text = this.statement;
    this.statement = '';
    this.outline = '';
    if (!text) return;
    const conforming = /^set\s+standard_conforming_strings\W+(?:to\W+)?(on|off)/i.exec(text)?.[1];
    if (conforming) this.backslashesEscape = conforming.toLowerCase() === 'off';
    this.isInRows = /^copy\b.*\bfrom\s+stdin\b/is.test(text);
    pieces.push({ kind: this.isInRows ? 'copy' : 'statement', text, line: this.firstLine });
  }
}

function endOfEscapeString(text: string, from: number): number {
  IN_ESCAPE_STRING.lastIndex = from;
  for (let found = IN_ESCAPE_STRING.exec(text); found; found = IN_ESCAPE_STRING.exec(text))
    if (found[0] === "'") return found.index;
  return -1;
}

/** The semicolons between a function's BEGIN ATOMIC and its END do not end the statement. */
function isInsideAtomicBody(outline: string): boolean {
  return (
    /^\s*create\s+(or\s+replace\s+)?(function|procedure)\b.*?\bbegin\s+atomic\b/is.test(outline) &&
    !/(;|\bbegin\s+atomic)\s*end\s*$/i.test(outline)
  );
}
