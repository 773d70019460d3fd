// A plan escapes a sandbox if it gets a service's address from anywhere but the variables that the sandbox sets.

import type { Assignment, Call } from '../bash/analyze.ts';
import { type CallGraph, type Found, isDotenv, isSource, scriptWordOf } from '../bash/call-graph.ts';
import type { Unit } from '../bash/codebase.ts';
import { ancestry } from '../bash/tree.ts';
import { ADDRESS_VARIABLES } from '../vocabulary/addresses.ts';
import { createsDatabase, LOCAL_PORT, MODEL_API, ONLY_READS_WORDS, REDIS_CLIENT } from './evidence.ts';
import { type Fed, feeder } from './feeder.ts';

export interface Escape {
  unit: Unit;
  line: number;
  /** What the plan does, worded to follow "it". */
  action: string;
}

const ADDRESS = `(${ADDRESS_VARIABLES.join('|')}|PG(HOST|PORT|DATABASE))`;
const IS_ADDRESS = new RegExp(`^${ADDRESS}$`);
const USES_ADDRESS = new RegExp(`\\$\\{?${ADDRESS}\\b`);
/** In a sandbox these variables are set, so their defaults are never used. */
const DEFAULT_OF_ADDRESS = new RegExp(`\\$\\{${ADDRESS}:?[-=][^}]*\\}`, 'g');
const POSTGRES_CLIENT = /^(psql|pg_dump|pg_restore)$/;
const OPTION_WITH_VALUE = /^-[a-zA-Z]*[cdfhjnopvFLPRTU]$|^--(command|dbname|file|host|port|set|username|variable)$/;

/** A variable alone, perhaps with a default, or with a query after it. */
const ONE_VARIABLE = /^\$(?:(\w+)|\{(\w+)(?::?[-=?][^}]*)?\})(?:\?.*)?$/;

/** The first way in which a plan would leave its sandbox. Code that cannot be read beforehand counts as one. */
export function findEscape(callGraph: CallGraph): Escape | undefined {
  if (!callGraph.plan.analysis.isSound)
    return { unit: callGraph.plan, line: 1, action: 'has bash that warden cannot read' };
  const unread = callGraph.calls.find((found) => callGraph.scriptOf(found) === 'unknown');
  const evident = findEvidentEscape(callGraph);
  if (evident || !unread) return evident;
  const { item, unit } = unread;
  const action = `${isSource(item) ? 'sources' : 'runs'} ${scriptWordOf(item)}, which cannot be read beforehand`;
  return { unit, line: unit.analysis.lineOf(item), action };
}

/** Works like `findEscape`, but code that cannot be read beforehand does not count. */
export function findEvidentEscape(callGraph: CallGraph): Escape | undefined {
  const feeders = new Map<Unit, (call: Call) => Fed>();
  const escapes = [
    ...callGraph.assignments.map((found) => ({ found, action: actionOfAssignment(found.item) })),
    ...callGraph.calls.map((found) => {
      const feed = feeders.getOrInsertComputed(found.unit, () => feeder(found.unit.analysis));
      return { found, action: actionOfCall(found, feed(found.item), callGraph) };
    }),
  ].flatMap(({ found: { item, unit }, action }) =>
    action ? [{ unit, line: unit.analysis.lineOf(item), action }] : [],
  );
  const own = escapes.filter(({ unit }) => unit === callGraph.plan).sort((a, b) => a.line - b.line);
  return own[0] ?? escapes[0];
}

function actionOfAssignment({ name = '', text, site }: Assignment): string | undefined {
  // A server's address may gain a path. Any change to a database's could name another database.
  const keepsAddress = /^(DATABASE_URL|PG)/.test(name)
    ? IS_ADDRESS.test(variableIn(text) ?? '')
    : USES_ADDRESS.test(text);
  if (IS_ADDRESS.test(name))
    return site.node.type === 'ParameterExpansion' || keepsAddress ? undefined : `sets ${name} itself`;
  return text.includes('$(') ? undefined : fixedAddress(text);
}

function actionOfCall(found: Found<Call>, call: Fed, callGraph: CallGraph): string | undefined {
  const { program, args } = call;
  const envFile = args.find(
    (arg) => isDotenv(arg.replace(/^--env-file=/, '')) && !/\.(example|sample|template)$/.test(arg),
  );
  if (isSource(call)) return envFile && `sources ${envFile}`;
  const isForAnotherCommand = [...ancestry(call.site)].some(([{ node }]) => node.type === 'CommandExpansion');
  if (
    envFile &&
    program !== 'warden_load_env' &&
    (isForAnotherCommand || !ONLY_READS_WORDS.test(program)) &&
    !/^(\[|test)$/.test(program)
  )
    return `reads ${envFile}`;
  if (program === 'dotenv') return 'runs dotenv';
  if (ONLY_READS_WORDS.test(program) || /^(export|local|declare|readonly)$/.test(program)) return undefined;
  if (createsDatabase(call)) return 'creates or drops a database of its own';
  if (REDIS_CLIENT.test(program) && !/\$/.test(args[args.findIndex((arg) => /^-[up]$/.test(arg)) + 1 || -1] ?? ''))
    return `runs ${program} without -u "$REDIS_URL"`;
  const target = POSTGRES_CLIENT.test(program) ? otherTarget(call, found.unit, callGraph) : undefined;
  return target ? `connects to ${target}` : fixedAddress(args.join(' '));
}

function variableIn(word: string): string | undefined {
  const [, bare, name = bare] = ONE_VARIABLE.exec(word) ?? [];
  return /[?&](dbname|host|hostaddr|port|service)=/.test(word) ? undefined : name;
}

function fixedAddress(text: string): string | undefined {
  const address = MODEL_API.test(text) ? undefined : LOCAL_PORT.exec(text.replace(DEFAULT_OF_ADDRESS, ''))?.[0];
  return address && `uses the fixed address ${address}`;
}

/** A database or port that the command names, unless it plainly is the sandbox's. */
function otherTarget({ program, args, texts }: Fed, { analysis }: Unit, { codebase }: CallGraph): string | undefined {
  const isValue = (at: number): boolean => OPTION_WITH_VALUE.test(args[at - 1] ?? '');
  const targets = args.flatMap((arg, at) => {
    if (isValue(at)) return /^-[a-zA-Z]*[dp]$|^--(dbname|port)$/.test(args[at - 1] ?? '') ? arg : [];
    if (arg.startsWith('-')) return /^(?:--dbname=|--port=|-d|-p)(.+)/.exec(arg)?.[1] ?? [];
    return program === 'psql' && args.findIndex((other, index) => !other.startsWith('-') && !isValue(index)) === at
      ? arg
      : [];
  });
  const switched = /^\s*\\c(?:onnect)?\s+(\S+)/m.exec(texts[0] ?? '')?.slice(1) ?? [];
  const isSandboxs = (word: string, depth: number): boolean => {
    const name = variableIn(word);
    if (!name || IS_ADDRESS.test(name)) return name !== undefined;
    const own = analysis.assignments.filter((assigned) => assigned.name === name);
    if (own.length > 0) return depth < 3 && own.every((assigned) => isSandboxs(assigned.text, depth + 1));
    // A sandbox moves every setting that holds the shared URL.
    const value = codebase.variables[name];
    return value
      ? value === codebase.variables.DATABASE_URL
      : isSandboxs(/:?-(.*)\}$/.exec(word)?.[1] ?? '', depth + 1);
  };
  return [...targets, ...switched].find((target) => !isSandboxs(target, 0));
}
