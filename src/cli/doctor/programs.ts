// Checks that the programs which the config's commands run are installed.

import { existsSync } from 'node:fs';
import { delimiter, dirname, join, relative, resolve } from 'node:path';
import { isInside } from '../../base/files.ts';
import type { Variables } from '../../base/settings.ts';
import { runProgram } from '../../machine/process/programs.ts';
import { Analysis, type Call } from '../../project/bash/analyze.ts';
import { ancestry } from '../../project/bash/tree.ts';
import type { Environment } from '../../project/home/environment.ts';
import { SET_UPS } from '../../project/vocabulary/set-ups.ts';
import { Folder } from '../intake/frameworks/folder.ts';
import { packageIn } from '../intake/frameworks/node.ts';
import { type Finding, failure, warning } from './finding.ts';

/** These run the program that follows them. */
const WRAPPERS = /^(exec|env|nohup|command|cross-env)$/;
const RUNS_SCRIPT = /^(?:npm|pnpm|yarn|bun) (?:run(?:-script)? |(?=start$))([\w:.-]+)$/;
/** After one of these, programs may be found in places that the command's text does not show. */
const CHANGES_PATH = /^(source|\.|eval|pushd|nvm|conda)$/;

interface Place {
  folder: string;
  /** The folders of PATH. */
  path: string[];
}

/** `settings` name the commands that a run of every plan would use, in their order. */
export async function checkPrograms(settings: readonly string[], environment: Environment): Promise<Finding[]> {
  const { variables, config, home } = environment;
  const builtIn = await runProgram(['bash', '-c', 'compgen -b -k'], { PATH: variables.PATH }).catch(() => '');
  const known = new Set([...builtIn.split('\n'), ...new Analysis(config.text).functions.keys()]);
  const place = { folder: home.root, path: (variables.PATH ?? '').split(delimiter) };
  const given = settings.filter((setting) => variables[setting]?.trim());
  return given.flatMap((setting, at) => {
    const missing = firstMissing(variables[setting] as string, place, known, variables);
    if (!missing) return [];
    const maker = given.slice(0, at).find((earlier) => SET_UPS.includes(earlier));
    const text = `${setting} runs ${missing}, which is not installed`;
    const fix = `install ${missing}, or correct ${setting} in the config`;
    if (maker && missing.includes('/')) return [];
    // A set-up can only install a program into a folder that a sandbox may write to.
    const mayBeMade = maker && place.path.some((folder) => isInside(home.root, resolve(home.root, folder)));
    return mayBeMade ? warning(`${text}, unless ${maker} installs it`, fix) : failure(text, fix);
  });
}

/**
 * Returns the first program of a command if it is missing, and follows a package's script to its own. Later programs
 * are not checked, since the first may make them.
 */
function firstMissing(
  command: string,
  start: Place,
  known: ReadonlySet<string>,
  variables: Variables,
): string | undefined {
  const analysis = new Analysis(command);
  if (analysis.assignments.some(({ name }) => name === 'PATH')) return undefined;
  let { folder } = start;
  for (const call of analysis.calls.filter(isSureToRun)) {
    const [program = '', ...args] = wordsOf(call);
    if (CHANGES_PATH.test(program) || /[$`]/.test(program === 'cd' ? args.join() : program)) return undefined;
    if (program === 'cd') folder = resolve(folder, args[0] ?? '');
    if (known.has(program) || analysis.functions.has(program) || /^warden(_|$)/.test(program)) continue;
    const places = program.includes('/') ? [''] : start.path;
    if (!places.some((place) => existsSync(resolve(folder, place, program)))) return program;

    const name = RUNS_SCRIPT.exec([program, ...args].join(' '))?.[1];
    const script = name && packageIn(new Folder(folder)).scripts[name];
    // Yarn's Plug'n'Play has no folder of programs.
    if (!script || known.has(`script ${name}`) || existsSync(join(variables.PROJECT_ROOT ?? '', '.pnp.cjs')))
      return undefined;
    const inner = { folder, path: [...packageFolders(folder), ...start.path] };
    return firstMissing(script, inner, new Set([...known, `script ${name}`]), variables);
  }
  return undefined;
}

function isSureToRun({ site, within }: Call): boolean {
  const outer = Array.from(ancestry(site), ([, { node }]) => node);
  const isPlain = outer.every((node) =>
    node.type === 'AndOr'
      ? !node.operators.includes('||')
      : /^(Script|Statement|Subshell|CompoundList|Redirected)$/.test(node.type),
  );
  return isPlain && !within;
}

function wordsOf({ site: { node } }: Call): string[] {
  const words = [node.name?.value ?? '', ...node.args.map((word) => (word.type === 'Word' ? word.value : word.text))];
  if (!WRAPPERS.test(words[0] ?? '')) return words;
  const at = words.findIndex((word) => !WRAPPERS.test(word) && !/^\w+=/.test(word));
  return words[at]?.startsWith('-') ? ['$'] : words.slice(at);
}

function packageFolders(folder: string): string[] {
  const above = relative(folder, dirname(folder)) ? packageFolders(dirname(folder)) : [];
  return [join(folder, 'node_modules', '.bin'), ...above];
}
