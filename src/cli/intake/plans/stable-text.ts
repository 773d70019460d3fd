// Takes out of a check's words whatever may change from run to run.

import type { Word, WordPart } from 'unbash';
import type { Analysis, Assignment, Call } from '../../../project/bash/analyze.ts';
import { isLiteral } from '../../../project/bash/assignments.ts';
import { ancestry, parameterOf } from '../../../project/bash/tree.ts';
import { leavingAfter } from './pairs.ts';

/** The inside of a double-quoted word, and the numbers of its function's arguments that it holds. */
export interface StableText {
  text: string;
  positions: number[];
}

const LEFT_OUT = '…';
const ARGUMENT = /^\$\{?([1-9*@])(?:[:?-][^}]*)?\}?$/;
const LONE_VARIABLE = /^"?\$\{?(\w+)(?:\[@\])?\}?"?$/;
/** Matches the name of a variable that holds words, and no id or count. */
const TITLE = /(name|title|label|desc|description|what|msg|message|test|case|check)$/i;

/** A caller puts the stable form of an argument in this variable. */
export function variableFor(name: string, position: number): string {
  return `${name.replace(/\W/g, '_')}_arg${position}`;
}

/** Leaves out each expansion, except a function's arguments and the variable of a loop over fixed words. */
export function stableText(words: readonly Word[], call: Call, script: Analysis): StableText {
  const positions: number[] = [];
  const textOf = (part: WordPart): string => {
    if ('value' in part) return escaped(part.value);
    if (part.type === 'DoubleQuoted') return part.parts.map(textOf).join('');
    const variable = parameterOf(part);
    if (!variable) return LEFT_OUT;
    if (isFixedLoopVariable(variable, call, script))
      return part.type === 'SimpleExpansion' ? `\${${variable}}` : part.text;
    const position = positionOf(variable, call, script);
    if (!position) return LEFT_OUT;
    positions.push(position);
    return `\${${variableFor(call.within ?? '', position)}:-\${${variable.replace('@', '*')}-}}`;
  };
  const textOfAll = (all: readonly Word[]): string =>
    all.map(({ parts, value }) => parts?.map(textOf).join('') ?? escaped(value)).join(' ');
  const text = textOfAll(words);
  const lone = text === LEFT_OUT ? LONE_VARIABLE.exec(words[0]?.text ?? '')?.[1] : undefined;
  if (!lone) return { text, positions };

  // Words that are only a variable, as in `pass "$title"`, are named by what that variable was given.
  const { node } = lastAssignment(lone, call, script)?.site ?? {};
  const given = node?.type === 'Assignment' && node.value.type === 'Word' ? textOfAll([node.value]) : LEFT_OUT;
  return { text: given === LEFT_OUT && TITLE.test(lone) ? `\${${lone}-}` : given, positions };
}

function escaped(text: string): string {
  return text.replace(/["$`\\]/g, '\\$&').replace(/\s*\n\s*/g, ' ');
}

function lastAssignment(variable: string, { within, site }: Call, script: Analysis): Assignment | undefined {
  return script.assignments.findLast(
    (one) => one.name === variable && one.within === within && one.site.from < site.from,
  );
}

/** A loop that a check leaves is polling, so its variable only counts the tries. */
function isFixedLoopVariable(variable: string, call: Call, script: Analysis): boolean {
  const isFixed = (word: Word): boolean => {
    if (isLiteral(word)) return true;
    const list = LONE_VARIABLE.exec(word.text)?.[1];
    const given = script.assignments.filter(({ name }) => list && name === list);
    return given.length > 0 && given.every((one) => one.isLiteral);
  };
  const loop = [...ancestry(call.site)].find(([, { node }]) => node.type === 'For' && node.name.value === variable);
  const node = loop?.[1].node;
  const isPolling = (leavingAfter(call) ?? 'continue') !== 'continue';
  return node?.type === 'For' && !isPolling && (node.wordlist?.every(isFixed) ?? false);
}

/** The number of the function's argument that a variable holds, as `$1` or after `local name=$1`. */
function positionOf(variable: string, call: Call, script: Analysis): number | undefined {
  if (!call.within) return undefined;
  const assignment = lastAssignment(variable, call, script);
  const argument = ARGUMENT.exec(assignment?.text ?? `$${variable}`)?.[1];
  const readAt = (assignment ?? call).site.from;
  const shifted = script.calls
    .filter(({ program, within, site }) => program === 'shift' && within === call.within && site.from < readAt)
    .reduce((sum, { args }) => sum + (Number(args[0]) || 1), 0);
  return argument ? (Number(argument) || 1) + shifted : undefined;
}
