/** One simple command of a script, with quotes removed and variables left as written. */
export interface Command {
  words: string[];
  line: number;
  /** Its heredocs and here-strings. */
  input: string;
  /** The command whose output is piped into it. */
  upstream?: Command;
}

interface Heredoc {
  delimiter: string;
  command: Command;
}

const PLAIN = /[^\s;&|()<>'"`$\\]+/y;
const QUOTED_PLAIN = /[^"`$\\\n]+/y;
const REDIRECTION = /<<<|<<-?|[<>][<>&|]?/y;
const DEEPEST = 100;

/**
 * Finds the commands in bash, leaving out comments, strings and heredocs. It is a reader for
 * warnings, not a parser: text that it does not understand gives fewer commands, never an error.
 */
export function findCommands(code: string, firstLine: number = 1): Command[] {
  const reader = new Reader(code, firstLine);
  reader.list(undefined, 0);
  return reader.commands.filter((command) => command.words.length > 0);
}

class Reader {
  readonly commands: Command[] = [];
  private heredocs: Heredoc[] = [];
  private at = 0;

  constructor(
    private readonly code: string,
    private line: number,
  ) {}

  list(closer: string | undefined, depth: number): void {
    let command = this.begin();
    let inPatterns = false;
    let openCases = 0;
    while (this.at < this.code.length) {
      const character = this.code[this.at] as string;
      if (character === closer && !(inPatterns && closer === ')')) {
        this.at++;
        return;
      }
      if (character === '\n') {
        this.skipTo(this.at + 1);
        this.readHeredocs();
        if (command.words.length > 0) command = this.begin();
      } else if (this.code.startsWith('\\\n', this.at)) this.skipTo(this.at + 2);
      else if (/\s/.test(character)) this.at++;
      else if (character === '#') this.at = this.indexOf('\n');
      else if (this.code.startsWith('((', this.at)) this.skipTo(this.indexOf('))') + 2);
      else if (this.code.startsWith('[[ ', this.at)) this.readTest(depth);
      else if (character === '<' || character === '>') this.redirection(command, depth);
      else if (inPatterns && '(|)'.includes(character)) {
        inPatterns = this.code[this.at++] !== ')';
      } else if (character === '(') this.parenthesis(command, depth);
      else if (';&|)'.includes(character)) {
        const operator = /^(;;&?|;&|&&|\|\||.)/.exec(this.code.slice(this.at, this.at + 3))?.[0] ?? character;
        this.at += operator.length;
        inPatterns = openCases > 0 && operator.length > 1 && character === ';';
        command = this.begin(operator === '|' ? command : undefined);
      } else {
        if (command.words.length === 0) command.line = this.line;
        const word = this.word(closer, depth);
        if (word === 'esac' && command.words.length === 0) [inPatterns, openCases] = [false, openCases - 1];
        else if (word === 'in' && command.words.at(-2) === 'case') {
          [inPatterns, openCases] = [true, openCases + 1];
          command = this.begin();
        } else if (!inPatterns) command.words.push(word);
      }
    }
  }

  private begin(upstream?: Command): Command {
    const command = { words: [], line: this.line, input: '', upstream };
    this.commands.push(command);
    return command;
  }

  private parenthesis(command: Command, depth: number): void {
    const before = this.commands.length;
    const isArray = this.code[this.at - 1] === '=';
    this.at++;
    // `name ()` defines a function and calls nothing.
    if (this.code[this.at] === ')' && !isArray) command.words.length = 0;
    if (depth < DEEPEST) this.list(')', depth + 1);
    if (isArray) this.commands.length = before;
  }

  /** `[[ … ]]` holds operators and patterns that are no commands, though its substitutions are. */
  private readTest(depth: number): void {
    while (this.at < this.code.length && !this.code.startsWith(']]', this.at)) {
      if (/[\s;&|()<>]/.test(this.code[this.at] as string)) this.skipTo(this.at + 1);
      else if (this.word(undefined, depth).endsWith(']]')) return;
    }
    this.at += 2;
  }

  private redirection(command: Command, depth: number): void {
    const operator = this.take(REDIRECTION);
    while (this.code[this.at] === ' ') this.at++;
    const target = this.word(undefined, depth);
    if (operator === '<<<') command.input += target;
    else if (operator.startsWith('<<')) this.heredocs.push({ delimiter: target, command });
  }

  private readHeredocs(): void {
    for (const { delimiter, command } of this.heredocs.splice(0)) {
      while (this.at < this.code.length) {
        const text = this.code.slice(this.at, this.indexOf('\n'));
        this.skipTo(this.at + text.length + 1);
        if (text.replace(/^\t+/, '') === delimiter) break;
        command.input += `${text}\n`;
      }
    }
  }

  private word(closer: string | undefined, depth: number): string {
    let word = '';
    let isQuoted = false;
    while (this.at < this.code.length) {
      word += this.take(isQuoted ? QUOTED_PLAIN : PLAIN);
      const start = this.at;
      const character = this.code[start];
      if (character === undefined || (!isQuoted && (character === closer || /[\s;&|()<>]/.test(character)))) break;
      if (character === '"') {
        isQuoted = !isQuoted;
        this.at++;
      } else if (character === "'") {
        this.at++;
        word += this.code[start - 1] === '$' ? this.take(/(?:[^'\\]|\\.)*/sy) : this.take(/[^']*/y);
        this.at++;
      } else if (character === '\\') {
        word += this.code[start + 1] ?? '';
        this.skipTo(start + 2);
      } else if (this.code.startsWith('$((', start)) this.skipTo(this.indexOf('))') + 2);
      else if (depth < DEEPEST && (character === '`' || this.code.startsWith('$(', start))) {
        this.at += character === '`' ? 1 : 2;
        this.list(character === '`' ? '`' : ')', depth + 1);
        word += '$(…)';
      } else word += this.take(/\$\{[^}(`]*\}|./sy);
    }
    return word;
  }

  private take(pattern: RegExp): string {
    pattern.lastIndex = this.at;
    const text = pattern.exec(this.code)?.[0] ?? '';
    this.skipTo(this.at + text.length);
    return text;
  }

  private indexOf(text: string): number {
    const index = this.code.indexOf(text, this.at);
    return index < 0 ? this.code.length : index;
  }

  private skipTo(index: number): void {
    for (; this.at < index; this.at++) if (this.code.charCodeAt(this.at) === 10) this.line++;
  }
}
