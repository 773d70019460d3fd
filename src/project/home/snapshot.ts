import { closeSync, openSync, readFileSync, rmSync } from 'node:fs';
import { displayPath, ifPresent, readText } from '../../base/files.ts';
import { bashNotStarted, bashTooOld, OLD_BASH_STATUS } from '../../base/installation.ts';
import { runShell } from '../../base/programs.ts';
import type { Variables } from '../../base/settings.ts';
import { shellQuote } from '../../base/text.ts';
import type { Workspace } from '../../base/workspace.ts';

/** A bash's variables and functions at one moment. */
export interface Snapshot {
  scalars: Map<string, string>;
  /** Each array as the `declare` command that makes it again. */
  arrays: Map<string, string>;
  /** The items of the arrays that warden itself reads. */
  items: Map<string, string[]>;
  functions: string;
}

export interface Sourced {
  /** One snapshot from before the first file, and one after each file that sourced cleanly. */
  snapshots: Snapshot[];
  /** What the files printed. */
  output: string;
  failed: boolean;
}

/** Variables that bash changes by itself. */
const OWNED_BY_BASH =
  /^(_|BASH\w*|COMP_\w+|DIRSTACK|EPOCH\w+|FUNCNAME|GROUPS|HISTCMD|IFS|LINENO|OLDPWD|OPTARG|OPTIND|PIPESTATUS|PWD|S?RANDOM|REPLY|SECONDS|SHELLOPTS|SHLVL|WARDEN_(PASS|FAIL|SKIP))$/;

/** Sources files in one bash, in `cwd`, and reports what each changed. */
export function sourceFiles(files: readonly string[], cwd: string, env: Variables, workspace: Workspace): Sourced {
  const copies = files.map((file, index) => sourceable(file, `source-${index}.sh`, workspace));
  const dump = workspace.path('snapshots');
  const log = workspace.path('snapshots.log');
  // The output goes to a file, since a process that a config leaves running would hold a pipe open.
  const fd = openSync(log, 'a');
  const { status, error } = runShell('snapshot.sh', [dump, ...copies], {
    cwd,
    env,
    stdio: ['ignore', fd, fd],
  });
  closeSync(fd);
  if (error) throw bashNotStarted(error);
  let output = readFileSync(log, 'utf8').trim();
  if (status === OLD_BASH_STATUS && /^\d/.test(output)) throw bashTooOld(output);
  const snapshots = parseSnapshots(ifPresent(() => readFileSync(dump, 'utf8')) ?? '');
  for (const path of [dump, log]) rmSync(path, { force: true });

  // After a syntax error or a bad substitution bash complains and carries on.
  const complainedOf = copies.findIndex((copy) => output.includes(`${copy}: line `));
  if (complainedOf >= 0) snapshots.splice(complainedOf + 1);
  for (const [index, copy] of copies.entries()) {
    const name = displayPath(files[index] as string);
    output = output.replaceAll(`${copy}: line `, `${name}:`).replaceAll(copy, name);
  }
  return { snapshots, output, failed: snapshots.length <= files.length };
}

/** Bash reads neither CRLF nor a BOM, so such a file is sourced from a clean copy. */
function sourceable(file: string, copyName: string, workspace: Workspace): string {
  if (!/\r|\0|^\ufeff/.test(readFileSync(file, 'utf8'))) return file;
  const text = readText(file).replace(/\bBASH_SOURCE\b/g, '_warden_source');
  return workspace.write(copyName, `_warden_source=${shellQuote(file)}; ${text}`);
}

function parseSnapshots(dump: string): Snapshot[] {
  const snapshots: Snapshot[] = [];
  const fresh = (): Snapshot => ({ scalars: new Map(), arrays: new Map(), items: new Map(), functions: '' });
  const fields = dump.split('\0');
  let current = fresh();
  for (let at = 0; at + 2 < fields.length; at += 3) {
    const [kind, name, value] = fields.slice(at, at + 3) as [string, string, string];
    if (kind === 'functions') {
      snapshots.push({ ...current, functions: value });
      current = fresh();
    } else if (kind === 'item') current.items.getOrInsert(name, []).push(value);
    else if (OWNED_BY_BASH.test(name)) continue;
    else if (kind === 'scalar') current.scalars.set(name, value);
    else current.arrays.set(name, value);
  }
  return snapshots;
}

/** The scalars that differ in `after`; one that was unset is undefined. */
export function changedScalars(before: Snapshot, after: Snapshot): Variables {
  const names = new Set([...before.scalars.keys(), ...after.scalars.keys()]);
  return Object.fromEntries(
    [...names]
      .filter((name) => before.scalars.get(name) !== after.scalars.get(name))
      .map((name) => [name, after.scalars.get(name)]),
  );
}

/** Bash that brings back the arrays and functions that `after` gained. */
export function changedDeclarations(before: Snapshot, after: Snapshot): string {
  const arrays = [...after.arrays].filter(([name, declaration]) => before.arrays.get(name) !== declaration);
  const functions = after.functions === before.functions ? '' : after.functions;
  // A function with an extended glob can be neither read nor run without `extglob`.
  const options = /[@?*+!]\(/.test(functions) ? 'shopt -s extglob\n' : '';
  return arrays.map(([, declaration]) => declaration.replace('declare ', 'declare -g ')).join('') + options + functions;
}

/** The values of the arrays that `after` gained, each with its array's name. */
export function changedItems(before: Snapshot, after: Snapshot): Item[] {
  return [...after.arrays].flatMap(([name, declaration]) =>
    before.arrays.get(name) === declaration
      ? []
      : Array.from(
          declaration.matchAll(/\[([^\]]*)\]="((?:[^"\\]|\\.)*)"/gs),
          ([, key = '', value = '']): Item => [name, value.replace(/\\(.)/gs, '$1'), key],
        ),
  );
}

export type Item = [array: string, value: string, key: string];
