// What a plan's bash can do through the functions that it calls and the files that it sources or runs.
import { helperIs, helpersWhere } from '../vocabulary/helpers.ts';
import type { Analysis, Assignment, Call } from './analyze.ts';
import { type Codebase, readScript, type Unit } from './codebase.ts';
import { SHELL } from './invocation.ts';

const ASSERTS = helpersWhere(({ traits }) => traits.includes('asserts')).join('|');
const REPORTING = new RegExp(`WARDEN_RESULT|\\b(${ASSERTS})\\b|\\bwarden (citations|db|results) `);
const INTERPRETER = /^(node|tsx|bun|deno|python[\d.]*|ruby|perl|php)$/;
/** These commands treat their arguments as text. Any other command may run what its arguments name. */
const TEXT_ONLY = /^(echo|printf|grep|rg|:)$/;

export type Maybe = 'yes' | 'no' | 'unknown';

/** A command or an assignment, and the script that it is in. */
export interface Found<T> {
  item: T;
  unit: Unit;
}

/** Whether any text, in any language, may record a result. */
export function mentionsResults(text: string): boolean {
  return REPORTING.test(text);
}

/** Whether the command itself records a result, or is handed a helper that does. */
export function isAssertion(call: Call, analysis: Analysis): boolean {
  const { program, args } = call;
  return (
    helperIs('asserts', program) ||
    (!TEXT_ONLY.test(program) && args.some((arg) => helperIs('asserts', arg))) ||
    analysis.inputOf(call).includes('WARDEN_RESULT')
  );
}

/** The script that a shell or an interpreter is given. */
export function runsFile(program: string, args: readonly string[]): string | undefined {
  return SHELL.test(program) || INTERPRETER.test(program) ? args.find((arg) => !arg.startsWith('-')) : undefined;
}

export function isDotenv(path: string): boolean {
  return /(^|\/)\.env(\.[\w.-]+)?$|[\w}]\.env$/.test(path) && !/\b(process|meta)\.env$/.test(path);
}

export function isSource({ program }: Call): boolean {
  return program === 'source' || program === '.';
}

/** The word that names the shell script which a command sources or runs. */
export function scriptWordOf(call: Call): string | undefined {
  const { program, args, path } = call;
  const isRunByShell = SHELL.test(program) && !args.some((arg) => /^-\w*[cns]$/.test(arg));
  if (!isSource(call) && !isRunByShell) return path.endsWith('.sh') ? path : undefined;
  return args.find((arg, at) => !arg.startsWith('-') && !/^-\w*[oO]$/.test(args[at - 1] ?? ''));
}

export class CallGraph {
  readonly plan: Unit;
  private readonly units = new Set<Unit>();
  /** The commands of each function, wherever it is defined. */
  private readonly bodies = new Map<string, Found<Call>[]>();
  private readonly verdicts = new Map<string | Unit, Maybe>();
  private reached?: { calls: Found<Call>[]; assignments: Found<Assignment>[] };

  constructor(
    analysis: Analysis,
    readonly codebase: Codebase,
  ) {
    this.plan = { analysis };
    this.include(codebase.config);
    this.include(this.plan);
  }

  /** Takes in a script's functions, and those of the files that it sources. */
  include(unit: Unit): void {
    if (this.units.has(unit)) return;
    this.units.add(unit);
    this.verdicts.clear();
    for (const item of unit.analysis.calls)
      if (item.within) this.bodies.getOrInsert(item.within, []).push({ item, unit });
    for (const item of unit.analysis.calls) {
      const script = this.scriptOf({ item, unit });
      if (script && script !== 'unknown') this.include(script);
    }
  }

  /** Every command of the plan, and every one that those can lead to. */
  get calls(): Found<Call>[] {
    return this.follow().calls;
  }

  get assignments(): Found<Assignment>[] {
    return this.follow().assignments;
  }

  /** The commands of a function, wherever it is defined. */
  callsOf(name: string): readonly Found<Call>[] {
    return this.bodies.get(name) ?? [];
  }

  bodyOf(name: string): string | undefined {
    return this.callsOf(name)[0]?.unit.analysis.functions.get(name);
  }

  /** The bash that a command sources or runs; undefined if it is no such command. */
  scriptOf({ item: call, unit }: Found<Call>): Unit | 'unknown' | undefined {
    const word = scriptWordOf(call);
    if (!word || this.codebase.isOurs(word)) return undefined;
    const path = this.codebase.locate(word, unit);
    if (path && this.codebase.isStockCopy(path)) return undefined;
    return (path && this.codebase.read(path)) || 'unknown';
  }

  /** Finds a copy of the bash warden's library that a script of the plan's sources by path. No probe would see it. */
  stockCopyInScripts(): string | undefined {
    return this.calls
      .flatMap(
        ({ item, unit }) =>
          (unit !== this.plan &&
            isSource(item) &&
            !/WARDEN_LIB|BASH_SOURCE/.test(item.args[0] ?? '') &&
            this.codebase.locate(item.args[0] ?? '', unit)) ||
          [],
      )
      .find((path) => this.codebase.isStockCopy(path));
  }

  /** Whether a whole script can record a result. */
  scriptAsserts(unit: Unit): Maybe {
    this.include(unit);
    return this.remember(unit, () => topLevelOf(unit));
  }

  /** Whether any of these commands of a script can record a result. */
  asserts(calls: readonly Call[], unit: Unit): Maybe {
    return this.anyAsserts(calls.map((item) => ({ item, unit })));
  }

  private anyAsserts(calls: readonly Found<Call>[]): Maybe {
    let verdict: Maybe = 'no';
    for (const call of calls) {
      const own = this.callAsserts(call);
      if (own === 'yes') return own;
      if (own === 'unknown') verdict = own;
    }
    return verdict;
  }

  private callAsserts(found: Found<Call>): Maybe {
    const { item: call, unit } = found;
    const { program, args, path } = call;
    if (isAssertion(call, unit.analysis)) return 'yes';
    if (program === 'warden') return mentionsResults(`warden ${args.join(' ')} `) ? 'yes' : 'no';
    const script = this.scriptOf(found);
    if (script === 'unknown') return script;
    if (script) return script.analysis.isSound ? this.remember(script, () => topLevelOf(script)) : 'unknown';
    const verdicts = this.functionsOf(call).map((name) => this.remember(name, () => this.bodies.get(name) ?? []));
    if (verdicts.length > 0)
      return verdicts.find((one) => one === 'yes') ?? verdicts.find((one) => one !== 'no') ?? 'no';
    const file = runsFile(program, args) ?? (path.includes('/') && path);
    const located = file && this.codebase.locate(file, unit);
    if (located) return mentionsResults(readScript(located) ?? '') ? 'yes' : 'no';
    return this.isUnknownCommand(found) ? 'unknown' : 'no';
  }

  /** A command in a variable is known only if every value of that variable is plainly another program. */
  private isUnknownCommand({ item: { program }, unit }: Found<Call>): boolean {
    if (!/[$`]/.test(program)) return false;
    const name = /^\$\{?(\w+)/.exec(program)?.[1];
    const values = unit.analysis.assignments.filter((assigned) => assigned.name === name).map(({ text }) => text);
    const isPlain = (value: string): boolean =>
      /^[\w/-]/.test(value) && !mentionsResults(value) && !this.bodies.has(value.split(' ')[0] ?? '');
    return values.length === 0 || !values.every(isPlain);
  }

  /** The functions that a command calls, or hands to another to call. */
  private functionsOf({ path, program, args }: Call): string[] {
    if (this.bodies.size === 0) return [];
    return [path, ...(TEXT_ONLY.test(program) ? [] : args)].filter((word) => this.bodies.has(word));
  }

  private remember(key: string | Unit, calls: () => Found<Call>[]): Maybe {
    if (!this.verdicts.has(key)) {
      // The provisional verdict ends the recursion of a function that calls itself.
      this.verdicts.set(key, 'no');
      this.verdicts.set(key, this.anyAsserts(calls()));
    }
    return this.verdicts.get(key) as Maybe;
  }

  private follow(): NonNullable<CallGraph['reached']> {
    if (this.reached) return this.reached;
    const { plan } = this;
    const entered = new Set<string | Unit>([plan, ...plan.analysis.functions.keys()]);
    const calls = plan.analysis.calls.map((item) => ({ item, unit: plan }));
    const enter = (key: string | Unit, more: readonly Found<Call>[]): void => {
      if (!entered.has(key)) for (const call of more) calls.push(call);
      entered.add(key);
    };
    for (const found of calls) {
      const script = this.scriptOf(found);
      if (script && script !== 'unknown') enter(script, topLevelOf(script));
      for (const name of this.functionsOf(found.item)) enter(name, this.bodies.get(name) ?? []);
    }
    const assignments = [...this.units].flatMap((unit) =>
      unit.analysis.assignments.flatMap((item) => (entered.has(item.within ?? unit) ? [{ item, unit }] : [])),
    );
    this.reached = { calls, assignments };
    return this.reached;
  }
}

function topLevelOf(unit: Unit): Found<Call>[] {
  return unit.analysis.calls.flatMap((item) => (item.within ? [] : [{ item, unit }]));
}
