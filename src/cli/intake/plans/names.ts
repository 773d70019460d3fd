// Gives each old check a name that is the same in every run, whether it passes or fails.
// The name goes before the call, as in `WARDEN_CHECK="order … is placed" fail "no order is placed"`.

import type { Word } from 'unbash';
import type { Analysis, Call } from '../../../project/bash/analyze.ts';
import { isLiteral } from '../../../project/bash/assignments.ts';
import { ancestry } from '../../../project/bash/tree.ts';
import { type Edit, takesAllWords } from './counters.ts';
import { pairCalls } from './pairs.ts';
import { type StableText, stableText, variableFor } from './stable-text.ts';

/** `sourced` are the files that the script sources. */
export function namingEdits(analysis: Analysis, sourced: readonly Analysis[]): Edit[] {
  const namer = new Namer([analysis, ...sourced]);
  return analysis.calls.flatMap((call) => {
    const { offset, from } = call.site;
    const text = offset === undefined ? '' : namer.assignmentsFor(call, analysis).join('');
    return text ? { from, to: from, text: isInTrap(call) ? text.replaceAll("'", '’') : text } : [];
  });
}

/** A trap's code stands in single quotes, which an apostrophe would end. */
function isInTrap({ site }: Call): boolean {
  return [...ancestry(site)].some(([inner, { node }]) => inner.node.type === 'Script' && node.type === 'Command');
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
