// Gives each old check a name that is the same in every run, whether it passes or fails.
// The name goes before the call, as in `WARDEN_CHECK="order … is placed" fail "no order is placed"`.

import type { Word, WordPart } from 'unbash';
import type { Analysis, Call } from '../../../project/bash/analyze.ts';
import { isLiteral } from '../../../project/bash/assignments.ts';
import { ancestry, parameterOf } from '../../../project/bash/tree.ts';
import { type Edit, takesAllWords } from './counters.ts';
import { pairCalls } from './pairs.ts';

/** The inside of a double-quoted word, and the numbers of its function's arguments that it holds. */
interface StableText {
  text: string;
  positions: number[];
}

const LEFT_OUT = '…';
/** Matches a lone variable whose name says that it holds words, and no id or count. */
const TITLE = /^"?\$\{?(\w*(?:name|title|label|desc|description|what|msg|message|test|case|check))\}?"?$/i;
const ARGUMENT = /^\$\{?([1-9])(?:[:?-][^}]*)?\}?$/;

/** `sourced` are the files that the script sources. */
export function namingEdits(analysis: Analysis, sourced: readonly Analysis[]): Edit[] {
  const namer = new Namer([analysis, ...sourced]);
  return analysis.calls.filter(isEditable).flatMap((call) => {
    const text = namer.assignmentsFor(call, analysis).join('');
    return text ? { from: call.site.from, to: call.site.from, text } : [];
  });
}

/** Code inside a string would need another layer of quotes. */
function isEditable({ site }: Call): boolean {
  const isInString = [...ancestry(site)].some(([inner, { node }]) => inner.node.type === 'Script' && 'args' in node);
  return site.offset !== undefined && !isInString;
}

class Namer {
  private readonly namers: Map<Call, Call>;
  private readonly namingPositions = new Map<string, number[]>();

  constructor(private readonly scripts: readonly Analysis[]) {
    this.namers = new Map(scripts.flatMap((script) => [...pairCalls(script)]));
  }

  assignmentsFor(call: Call, script: Analysis): string[] {
    const namer = this.namers.get(call);
    if (!namer)
      return this.namingArguments(call, script).map(
        ([position, { text }]) => `${variableFor(call.program, position)}="${text}" `,
      );
    const [own, named] = [this.wordsOf(call), this.wordsOf(namer)];
    const textOf = (words: Word[]): string => words.map(({ value }) => value).join(' ');
    const isNamed = named.every(isLiteral) && textOf(own) === textOf(named);
    return isNamed || named.length === 0 ? [] : [`WARDEN_CHECK="${stableText(named, namer, script).text}" `];
  }

  private wordsOf({ site, program }: Call): Word[] {
    const words = site.node.args.filter((arg) => arg.type === 'Word');
    const body = this.scripts.map(({ functions }) => functions.get(program)).find(Boolean);
    return takesAllWords(body ?? '') ? words : words.slice(0, 1);
  }

  /** A function such as `check "the name" …` names its checks by an argument, which may hold a fresh id too. */
  private namingArguments(call: Call, script: Analysis): [position: number, stable: StableText][] {
    return this.positionsIn(call.program).flatMap((position) => {
      const word = call.site.node.args[position - 1];
      return word?.type === 'Word' && !isLiteral(word) ? [[position, stableText([word], call, script)]] : [];
    });
  }

  private positionsIn(name: string): number[] {
    const script = this.scripts.find(({ functions }) => functions.has(name));
    if (script && !this.namingPositions.has(name)) {
      // A function may call itself.
      this.namingPositions.set(name, []);
      const texts = script.calls.flatMap((call) => {
        if (call.within !== name) return [];
        const namer = this.namers.get(call);
        if (namer) return stableText(this.wordsOf(namer), namer, script);
        return this.namingArguments(call, script).map(([, stable]) => stable);
      });
      this.namingPositions.set(name, [...new Set(texts.flatMap(({ positions }) => positions))]);
    }
    return this.namingPositions.get(name) ?? [];
  }
}

/** Leaves out each expansion, except a function's arguments and the variable of a loop over fixed words. */
function stableText(words: readonly Word[], call: Call, script: Analysis): StableText {
  const positions: number[] = [];
  const textOf = (part: WordPart): string => {
    if ('value' in part) return escaped(part.value);
    if (part.type === 'DoubleQuoted') return part.parts.map(textOf).join('');
    const variable = parameterOf(part);
    if (!variable) return LEFT_OUT;
    if (isFixedLoopVariable(variable, call)) return part.type === 'SimpleExpansion' ? `\${${variable}}` : part.text;
    const position = positionOf(variable, call, script);
    if (!position) return LEFT_OUT;
    positions.push(position);
    return `\${${variableFor(call.within ?? '', position)}:-\${${variable}-}}`;
  };
  const text = words.map(({ parts, value }) => parts?.map(textOf).join('') ?? escaped(value)).join(' ');
  // Words that are only a variable, as in `pass "$title"`, have nothing else to be named by.
  const title = text === LEFT_OUT ? TITLE.exec(words[0]?.text ?? '')?.[1] : undefined;
  return { text: title ? `\${${title}-}` : text, positions };
}

function escaped(text: string): string {
  return text.replace(/["$`\\]/g, '\\$&').replace(/\s*\n\s*/g, ' ');
}

function isFixedLoopVariable(variable: string, { site }: Call): boolean {
  return [...ancestry(site)].some(
    ([, { node }]) => node.type === 'For' && node.name.value === variable && node.wordlist?.every(isLiteral),
  );
}

/** The number of the function's argument that a variable holds, as `$1` or after `local name=$1`. */
function positionOf(variable: string, { within }: Call, script: Analysis): number | undefined {
  if (!within) return undefined;
  const given = script.assignments.find((one) => one.within === within && one.name === variable)?.text;
  return Number(ARGUMENT.exec(given ?? `$${variable}`)?.[1]) || undefined;
}

function variableFor(name: string, position: number): string {
  return `${name.replace(/\W/g, '_')}_arg${position}`;
}
