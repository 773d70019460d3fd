// Applies a check's jq filter. A plain path is looked up without jq.
import { HelperError } from '../../../base/errors.ts';
import type { Variables } from '../../../base/settings.ts';
import { plural } from '../../../base/text.ts';
import { JsonDocument } from './document.ts';
import { type Json, parseExactly } from './exact.ts';
import type { Jq } from './jq.ts';
import { lookUp, type Path, plainPath } from './path.ts';

/** A string without an interpolation holds no code. */
const STRING = /"(?:[^"\\]|\\[^(])*"/g;
const VARIABLE = /(?<![\w.$])(?:env|\$ENV)\.([A-Za-z_]\w*)\b(?!\s*\?*\s*\/\/)/g;

export interface FilterResult {
  value: Json;
  /** Returns the value as `jq -cr` prints it. */
  text(): Promise<string>;
}

export class Filter {
  /** `variables` are the plan's exported ones, which are jq's `env`. `args` are pairs of a name and a value. */
  constructor(
    readonly source: string,
    private readonly jq: Jq,
    private readonly signal: AbortSignal,
    private readonly variables: Variables = {},
    private readonly args: readonly string[] = [],
  ) {}

  /** Throws unless the filter gives exactly one result. */
  async resultIn(document: JsonDocument): Promise<FilterResult> {
    const path = plainPath(this.source);
    const found = path && lookUp(document.read().value, path);
    const printed = async (): Promise<string> => this.one(await this.output(document, ['-c']));
    if (!found) {
      const json = await printed();
      const value = parseExactly(json) ?? null;
      return { value, text: async () => (typeof value === 'string' ? value : json) };
    }
    const { value = null } = found;
    const isPlain =
      value === null || (typeof value !== 'object' && !(typeof value === 'number' && /e/.test(String(value))));
    // jq still decides how to write a list, an object or an unusual number.
    return { value, text: isPlain ? async () => String(value) : printed };
  }

  /** Returns the results other than `null`, as `jq -r` prints them. */
  async valuesIn(document: JsonDocument): Promise<string> {
    const path = plainPath(this.source);
    const found = path && lookUp(document.read().value, path);
    const value = found?.value ?? null;
    if (found && value === null) return '';
    if (found && typeof value !== 'object') return (await this.resultIn(document)).text();
    return this.with(`(${this.source}\n) | select(. != null)`).output(document, ['-r']);
  }

  /** Tells whether a filter's result of `null` comes from a key or an item that is not there. */
  async findsNothingIn(document: JsonDocument): Promise<boolean> {
    const isAbsent = (root: Json, path: Path | undefined): boolean => {
      const found = path && lookUp(root, path);
      return found !== undefined && found.value === undefined;
    };
    const resultOf = async (source: string): Promise<Json | undefined> =>
      (
        await this.with(source)
          .resultIn(document)
          .catch(() => undefined)
      )?.value;
    const plain = plainPath(this.source);
    if (plain) return isAbsent(document.read().value, plain);
    const path = await resultOf(`path(${this.source}\n)`);
    if (path) return isAbsent(document.read().value, path as Path);
    // jq has no path to what a filter has made, but the filter may end in a plain one.
    const [, start, end = ''] =
      /^(.*)\|([^|]*)$/s.exec(this.source) ?? /^(.*[)\]}])([.[][^()]*)$/s.exec(this.source) ?? [];
    const made = start === undefined ? undefined : await resultOf(start);
    return made !== undefined && isAbsent(made, plainPath(end.replace(/^\[/, '.[')));
  }

  /**
   * Runs the filter in jq, and returns all that jq prints. Throws if the filter reads a variable that is not exported.
   */
  async output(document: JsonDocument, flags: readonly string[]): Promise<string> {
    const { variables, args } = this;
    for (const [, name = ''] of this.source.replace(STRING, '""').matchAll(VARIABLE))
      if (variables[name] === undefined) throw new HelperError(`the filter reads ${name}, which is not exported`);
    const hasEnv = Object.keys(variables).length > 0;
    const given = [
      ...(hasEnv ? ['--argjson', '_env', JSON.stringify(variables)] : []),
      ...args.flatMap((word, at) => (at % 2 ? word : ['--arg', word])),
    ];
    const filter = `${hasEnv ? '$_env as $ENV | def env: $ENV; ' : ''}${this.source}`;
    return this.jq.run({ text: document.read().text, filter, flags: [...flags, ...given] }, this.signal);
  }

  /** Sorts the keys, and spreads a long value over lines, so that what differs between two values stands out. */
  laidOut(json: string, isLong: boolean): Promise<string> {
    return this.with('.').output(new JsonDocument(json, 'the value'), [isLong ? '-S' : '-cS']);
  }

  private with(source: string): Filter {
    return new Filter(source, this.jq, this.signal, this.variables, this.args);
  }

  private one(output: string): string {
    const results = output.split('\n').filter(Boolean);
    if (results.length === 1) return results[0] as string;
    throw new HelperError(
      `the filter gives ${results.length === 0 ? 'no result' : `${plural(results.length, 'result')}, and not one`}`,
    );
  }
}
