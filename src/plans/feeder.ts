// Reads a command as it would run, with the values that its script gives its variables.
import { groupBy } from '../base/groups.ts';
import type { Analysis, Call } from './bash/analyze.ts';
import { invocationOf } from './bash/invocation.ts';

/** A call with `text`: its arguments and input, and the values of the variables in them. */
export type Fed = Call & { text: string };

const WHOLE_VARIABLE = /^\$(?:(\w+)|\{(\w+)(?:\[[@*]\])?\})$/;
const PARAMETER = /\$\{?[1-9@*]/;

export function feeder(analysis: Analysis): (call: Call) => Fed {
  const assignments = groupBy(analysis.assignments, ({ name }) => name);
  const callers = groupBy(analysis.calls, ({ path }) => path);
  /** The words that a variable stands for: the elements of an array, or the parts of a string. */
  const wordsIn = (word: string): string[] => {
    const [, bare, braced] = WHOLE_VARIABLE.exec(word) ?? [];
    const own = assignments.get(bare ?? braced ?? '') ?? [];
    const texts = own.filter(({ site }) => site === own.at(-1)?.site).map(({ text }) => text);
    const words = texts.length > 1 ? texts : (texts[0]?.trim().split(/\s+/) ?? []);
    return words[0] && !words[0].includes('$(') ? words : [word];
  };
  // A value keeps its name beside it, since some rules look for the name.
  const withValue = (use: string, name: string): string => {
    const value = assignments.get(name)?.at(-1)?.text.slice(0, 1000);
    return value ? `${use}\n${value}\n` : use;
  };
  return (written) => {
    const options = (arg: string): string[] => (wordsIn(arg)[0]?.startsWith('-') ? wordsIn(arg) : [arg]);
    const call = { ...written, ...invocationOf([...wordsIn(written.path), ...written.args.flatMap(options)]) };
    const input = analysis.inputOf(call);
    const passed = call.within && PARAMETER.test(input) ? (callers.get(call.within) ?? []) : [];
    const text = [input, ...passed.map((caller) => analysis.inputOf(caller))].join('\n');
    return { ...call, text: text.replace(/\$\{?(\w+)\}?/g, withValue) };
  };
}
