// Which helper a call runs in the end, and which of the call's words that gets.
import type { Word } from 'unbash';
import { HELPERS, type Helper, helperIs } from '../vocabulary/helpers.ts';
import type { Call } from './analyze.ts';
import type { CallGraph, Found } from './call-graph.ts';
import { ancestry, holds } from './tree.ts';

const DEEPEST_WRAPPER = 3;
const BRANCHES = /^(If|Case|AndOr|While|For|ArithmeticFor|Select)$/;
const ONE_PARAMETER = /^"?\$\{?(\w+|@)(?::?-)?\}?"?$/;

export interface HelperCall {
  helper: Helper;
  /** The call's words, by their places among the helper's arguments. A word that a function made is undefined. */
  words: (Word | undefined)[];
  /** Whether the helper is all that the call runs, so that its input and output are the call's. */
  isAll: boolean;
}

/** Finds the helpers that a call runs. A function of the plan's own may hand its arguments on to several. */
export function helperCallsOf(call: Call, callGraph: CallGraph): HelperCall[] {
  return behind(call.path, wordsOf(call), callGraph, 0);
}

function behind(name: string, words: HelperCall['words'], callGraph: CallGraph, depth: number): HelperCall[] {
  const helper = HELPERS.get(name);
  if (helper) {
    const isRun = (word?: Word): boolean =>
      helperIs('checks', word?.value ?? '') || helperIs('reads', word?.value ?? '');
    const inner = helperIs('tests', name) ? words.findLastIndex(isRun) : -1;
    return [{ helper: HELPERS.get(words[inner]?.value ?? '') ?? helper, words: words.slice(inner + 1), isAll: true }];
  }
  const body = depth < DEEPEST_WRAPPER ? callGraph.callsOf(name) : [];
  if (!isStraight(body)) return [];
  const isAll = body.filter(({ item }) => !/^(local|shift)$/.test(item.path)).length === 1;
  return body.flatMap((inner) => {
    if (!HELPERS.has(inner.item.path) && callGraph.callsOf(inner.item.path).length === 0) return [];
    const handed = wordsOf(inner.item).flatMap((word) => handedOn(word, words, inner, body));
    return behind(inner.item.path, handed, callGraph, depth + 1).map((one) => ({ ...one, isAll: one.isAll && isAll }));
  });
}

/** Whether a function has no branch and shifts only by fixed numbers. Only then does it show where arguments go. */
function isStraight(body: readonly Found<Call>[]): boolean {
  const definition = body[0] && [...ancestry(body[0].item.site)].find(([, { node }]) => node.type === 'Function')?.[1];
  const shiftsPlainly = body.every(({ item: { path, args } }) => path !== 'shift' || /^\d*$/.test(args[0] ?? ''));
  return definition !== undefined && shiftsPlainly && !holds(definition.node, ({ type }) => BRANCHES.test(type));
}

/** What a word in a function stands for, of the arguments that the function was `given`. */
function handedOn(
  word: Word,
  given: HelperCall['words'],
  { item, unit }: Found<Call>,
  body: readonly Found<Call>[],
): HelperCall['words'] {
  const at = (text: string, place: number): HelperCall['words'] | undefined => {
    const name = ONE_PARAMETER.exec(text)?.[1] ?? '';
    const shifts = body.filter(({ item: { path, site } }) => path === 'shift' && site.from < place);
    const left = given.slice(shifts.reduce((sum, { item: { args } }) => sum + Number(args[0] ?? 1), 0));
    return name === '@' ? left : /^[1-9]$/.test(name) ? [left[Number(name) - 1]] : undefined;
  };
  const name = ONE_PARAMETER.exec(word.text)?.[1];
  const own = name ? unit.analysis.assignments.filter((one) => one.name === name && one.within === item.within) : [];
  const [only] = own.length === 1 ? own : [];
  return at(word.text, item.site.from) ?? (only && at(only.text, only.site.from)) ?? [undefined];
}

function wordsOf({ args, site }: Call): Word[] {
  return args.length === 0 ? [] : site.node.args.filter((word) => word.type === 'Word').slice(-args.length);
}
