// Reads a command as it would run, with the values that its script gives its variables.
import { getOrAdd, groupBy } from '../base/groups.ts';
import type { Analysis, Call } from './bash/analyze.ts';
import { invocationOf } from './bash/invocation.ts';

/** A call with `text`: its arguments and input, and the values of the variables in them. */
export type Fed = Call & { text: string };

const WHOLE_VARIABLE = /^\$(?:(\w+)|\{(\w+)(?:\[[@*]\])?\})$/;
/** Keeps the work for each call bounded, however often a variable is set or a function is called. */
const LONGEST_FED = 20_000;
const PARAMETER = /\$\{?[1-9@*]/;

export function feeder(analysis: Analysis): (call: Call) => Fed {
  const assignments = groupBy(analysis.assignments, ({ name }) => name);
  const callers = groupBy(analysis.calls, ({ path }) => path);
  /** The words that a variable stands for: the elements of an array, or the parts of a string. */
  const wordsIn = memoized((word): string[] => {
    const [, bare, braced] = WHOLE_VARIABLE.exec(word) ?? [];
    const own = assignments.get(bare ?? braced ?? '') ?? [];
    const texts = own.filter(({ site }) => site === own.at(-1)?.site).map(({ text }) => text);
    const words = texts.length > 1 ? texts : (texts[0]?.trim().split(/\s+/) ?? []);
    return words[0] && !words[0].includes('$(') ? words : [word];
  });
  // Which of its values a variable has at a call is not known, so all count. Some rules look for its name too.
  const valuesOf = memoized((name) => joined((assignments.get(name) ?? []).map(({ text }) => text.slice(0, 1000))));
  const withValues = (text: string): string =>
    text.replace(/\$\{?(\w+)\}?/g, (use, name: string) => (valuesOf(name) ? `${use}\n${valuesOf(name)}\n` : use));
  const passedTo = memoized((name) =>
    withValues(joined((callers.get(name) ?? []).map((caller) => analysis.inputOf(caller)))),
  );
  return (written) => {
    const options = (arg: string): string[] => (wordsIn(arg)[0]?.startsWith('-') ? wordsIn(arg) : [arg]);
    const call = { ...written, ...invocationOf([...wordsIn(written.path), ...written.args.flatMap(options)]) };
    const input = analysis.inputOf(call);
    const passed = call.within && PARAMETER.test(input) ? `\n${passedTo(call.within)}` : '';
    return { ...call, text: withValues(input) + passed };
  };
}

function joined(texts: readonly string[]): string {
  return [...new Set(texts)].join('\n').slice(0, LONGEST_FED);
}

function memoized<Value>(make: (name: string) => Value): (name: string) => Value {
  const made = new Map<string, Value>();
  return (name) => getOrAdd(made, name, () => make(name));
}
