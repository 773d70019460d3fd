// Reads a command as it would run, with the values that its script gives its variables.
import type { Analysis, Call } from '../bash/analyze.ts';
import { invocationOf } from '../bash/invocation.ts';

export interface Fed extends Call {
  /** The call's arguments and input, and the values of the variables in them. */
  texts: string[];
  /** Whether any of `texts` matches, once `clean` has prepared it. */
  isFed(pattern: RegExp, clean?: (text: string) => string): boolean;
}

const WHOLE_VARIABLE = /^\$(?:(\w+)|\{(\w+)(?:\[[@*]\])?\})$/;
const PARAMETER = /\$\{?[1-9@*]/;

export function feeder(analysis: Analysis): (call: Call) => Fed {
  const assignments = Map.groupBy(analysis.assignments, ({ name }) => name);
  const callers = Map.groupBy(analysis.calls, ({ path }) => path);
  /** The words that a variable stands for: the elements of an array, or the parts of a string. */
  const wordsIn = memoized((word): string[] => {
    const [, bare, braced] = WHOLE_VARIABLE.exec(word) ?? [];
    const own = assignments.get(bare ?? braced ?? '') ?? [];
    const texts = own.filter(({ site }) => site === own.at(-1)?.site).map(({ text }) => text);
    const words = texts.length > 1 ? texts : (texts[0]?.trim().split(/\s+/) ?? []);
    return words[0] && !words[0].includes('$(') ? words : [word];
  });
  // Which of its values a variable has at a call is not known, so all count.
  const valuesOf = memoized((name) => joined((assignments.get(name) ?? []).map(({ text }) => text)));
  const withValues = (text: string): string[] => [
    text,
    ...Array.from(new Set(text.match(/(?<=\$\{?)\w+/g)), valuesOf).filter(Boolean),
  ];
  const passedTo = memoized((name) =>
    withValues(joined((callers.get(name) ?? []).map((caller) => analysis.inputOf(caller)))),
  );
  // Many calls share a long text, which is searched once for each pattern.
  const searches = new Map<RegExp, (text: string) => boolean>();
  const search = (pattern: RegExp, clean: (text: string) => string): ((text: string) => boolean) =>
    searches.getOrInsertComputed(pattern, () => memoized((text) => pattern.test(clean(text))));
  return (written) => {
    const options = (arg: string): string[] => (wordsIn(arg)[0]?.startsWith('-') ? wordsIn(arg) : [arg]);
    const call = { ...written, ...invocationOf([...wordsIn(written.path), ...written.args.flatMap(options)]) };
    const input = analysis.inputOf(call);
    const texts = [...withValues(input), ...(call.within && PARAMETER.test(input) ? passedTo(call.within) : [])];
    return { ...call, texts, isFed: (pattern, clean = String) => texts.some(search(pattern, clean)) };
  };
}

function joined(texts: readonly string[]): string {
  return [...new Set(texts)].join('\n');
}

function memoized<Value>(make: (name: string) => Value): (name: string) => Value {
  const made = new Map<string, Value>();
  return (name) => made.getOrInsertComputed(name, () => make(name));
}
