// The one analysis of a script's bash. It serves warnings and scheduling, and says where probes go.

import { type Command, forEachChild, type ParsedScript, parse, type SyntaxNode, type Word } from 'unbash';
import { type Assigned, assignedBy } from './assignments.ts';
import { type Invocation, invocationOf, SHELL } from './invocation.ts';
import { parameterOf, type Site, siteOf } from './tree.ts';

export interface Call extends Invocation {
  site: Site<Command>;
  /** The function whose body holds the call. */
  within?: string;
}

export interface Assignment extends Assigned {
  site: Site;
  within?: string;
}

/** Code inside a string that is inside a string is followed no deeper than this. */
const DEEPEST_STRING = 4;
/** A word that does not match this holds no command and sets no variable, so it need not be taken apart. */
const WORTH_OPENING = /\$\((?!\([^$`]*\)\)"?$)|`|[<>]\(|\$\{[^}]*=/;

export class Analysis {
  readonly tree: ParsedScript;
  /** This is false if the parser met something that it did not understand. The analysis may then be incomplete. */
  isSound = true;
  /** The calls in the order of the text, including those in the strings of `trap`, `eval` and `bash -c`. */
  readonly calls: Call[] = [];
  readonly assignments: Assignment[] = [];
  /** The text of each function's body. */
  readonly functions = new Map<string, string>();
  /** The commands that only assign or redirect. */
  readonly nameless: Site<Command>[] = [];
  /** Subshells, substitutions, pipelines, redirected blocks, background jobs and heredocs. */
  readonly structures: Site[] = [];
  /** The text of each script that stands inside a string. */
  private readonly strings = new Map<SyntaxNode, string>();
  private uses?: Map<string, Site[]>;
  private readonly lineStarts: number[] = [0];

  constructor(readonly code: string) {
    for (let end = code.indexOf('\n'); end >= 0; end = code.indexOf('\n', end + 1)) this.lineStarts.push(end + 1);
    this.tree = parse(code);
    try {
      this.visit({ node: this.tree, offset: 0, from: 0, to: code.length }, undefined, 0);
    } catch (error) {
      // A `RangeError` means that the script is nested deeply enough to overflow the stack.
      if (!(error instanceof RangeError)) throw error;
      this.isSound = false;
    }
  }

  lineAt(position: number): number {
    return countWhile(this.lineStarts, (start) => start <= position);
  }

  startOfLine(line: number): number {
    return this.lineStarts[line - 1] ?? this.code.length;
  }

  lineOf({ site }: { site: Site }): number {
    return this.lineAt(site.from);
  }

  /** The calls in a stretch of the text. */
  callsIn(from: number, to: number): Call[] {
    const { calls } = this;
    return calls.slice(
      countWhile(calls, ({ site }) => site.from < from),
      countWhile(calls, ({ site }) => site.from < to),
    );
  }

  /** A call's arguments, and whatever a heredoc, a here-string or an `echo |` feeds it. */
  inputOf({ site, args }: Call): string {
    const pipeline = site.parent?.node;
    const before =
      pipeline?.type === 'Pipeline' ? pipeline.commands[pipeline.commands.indexOf(site.node) - 1] : undefined;
    const feeder = before?.type === 'Command' && /^(echo|printf|cat)$/.test(before.name?.value ?? '') ? [before] : [];
    const fed = [site.node, ...feeder].flatMap(({ redirects }) =>
      redirects.flatMap((redirect) => {
        if (redirect.type === 'HereDoc') return redirect.body.text;
        return redirect.type === 'HereString' ? (redirect.target?.value ?? []) : [];
      }),
    );
    return [...args, ...feeder.flatMap(wordsOf), ...fed].join('\n');
  }

  /** Where the script expands a variable. Its name in a comment or in single quotes is no use of it. */
  usesOf(name: string): readonly Site[] {
    const search = (site: Site, uses: Map<string, Site[]>): void => {
      const { node } = site;
      const parameter = parameterOf(node);
      if (parameter) uses.getOrInsert(parameter, []).push(site);
      if (node.type !== 'Script' || node.source === undefined)
        forEachChild(node, (child) => search(siteOf(site, child), uses));
    };
    if (!this.uses && this.code.includes(name)) {
      this.uses = new Map();
      search({ node: this.tree, offset: 0, from: 0, to: this.code.length }, this.uses);
    }
    return this.uses?.get(name) ?? [];
  }

  /** The text of a node that stands near this site, which may be inside a string. */
  textOf(node: SyntaxNode, near: Site): string {
    let root = near;
    while (root.parent && !this.strings.has(root.node)) root = root.parent;
    return (this.strings.get(root.node) ?? this.code).slice(node.pos, node.end);
  }

  private visit(site: Site, within: string | undefined, depth: number): void {
    const { node } = site;
    switch (node.type) {
      case 'Script':
        if (node.errors?.length && depth === 0) this.isSound = false;
        if (node.source !== undefined && site.parent) {
          site = { ...site.parent, node, parent: site.parent, offset: undefined };
          this.strings.set(node, node.source);
        }
        break;
      case 'Function':
        within = node.name.value;
        this.functions.set(within, this.textOf(node.body, site));
        break;
      case 'Command':
        if (node.name) this.visitCall(site as Site<Command>, within, depth);
        else this.nameless.push(site as Site<Command>);
        break;
      case 'Statement':
        if (node.background) this.structures.push(site);
        break;
      case 'Subshell':
      case 'CommandExpansion':
      case 'ProcessSubstitution':
      case 'Pipeline':
      case 'Redirected':
      case 'Coproc':
      case 'HereDoc':
        this.structures.push(site);
    }
    for (const assigned of assignedBy(node)) this.assignments.push({ ...assigned, site, within });
    forEachChild(node, (child) => {
      const isText = child.type === 'Word' || child.type === 'HereDocBody';
      if (!isText || WORTH_OPENING.test(child.text)) this.visit(siteOf(site, child), within, depth);
    });
    if (node === this.tree) this.calls.sort((a, b) => a.site.from - b.site.from);
  }

  private visitCall(site: Site<Command>, within: string | undefined, depth: number): void {
    const { path, program, args } = invocationOf(wordsOf(site.node));
    const call = { path, program, args, site, within };
    this.calls.push(call);
    const code = depth < DEEPEST_STRING ? codeIn(call) : undefined;
    if (!code) return;
    const word = site.node.args.find((arg): arg is Word => arg.type === 'Word' && arg.value === code);
    // Only a trap runs in this shell from text that stands in the script as it is.
    const isInPlace = call.program === 'trap' && word?.text === `'${code}'` && site.offset !== undefined;
    const offset = isInPlace ? (site.offset as number) + word.pos + 1 : undefined;
    const script = parse(code);
    this.strings.set(script, code);
    this.visit({ ...site, node: script, parent: site, offset }, within, depth + 1);
  }
}

function wordsOf({ name, args }: Command): string[] {
  const words = [name ? unquoted(name) : ''];
  for (const arg of args) words.push(arg.type === 'Word' ? unquoted(arg) : arg.text);
  return words;
}

/** The parser finds a word's value by taking it apart, which most words do not need. */
function unquoted(word: Word): string {
  const { text } = word;
  if (!/["'\\]/.test(text)) return text;
  return /^"[^"'\\]*"$/.test(text) ? text.slice(1, -1) : word.value;
}

function codeIn({ program, args }: Invocation): string | undefined {
  if (program === 'trap') return args.length > 1 ? args[0] : undefined;
  if (program === 'eval') return args.join(' ');
  return SHELL.test(program) ? args[args.findIndex((arg) => /^-\w*c$/.test(arg)) + 1 || -1] : undefined;
}

/** How many items at the start of a sorted list pass the test. */
function countWhile<T>(sorted: readonly T[], test: (item: T) => boolean): number {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(sorted[middle] as T)) low = middle + 1;
    else high = middle;
  }
  return low;
}
