// The build makes the catalog and the bash functions from the table of helpers here. No command loads this file.

import { shellQuote } from '../../base/text.ts';
import type { Helper } from '../../project/vocabulary/helpers.ts';
import type { Declaration } from './core/declare.ts';
import { rangeOf, usageOf, wrongCountMessage } from './core/parameters.ts';
import { SESSION } from './core/shell-facts.ts';
import { HELPERS_BY_FILE } from './table.ts';

/** A plan has the helpers of `assert` from its start, and lib/assert.sh loads the same file for other shells. */
const pathOf = (file: string): string => (file === 'assert' ? 'always.sh' : `lib/${file}.sh`);
/** Loads the channel in a shell that got the function by `export -f`, and has a child script look for its secrets. */
const LOAD = '${_warden_before-source "$WARDEN_LIB/assert.sh"}';
const FIRST_LINE = '{ source "${BASH_SOURCE[0]%/*}/assert.sh"; } 2>/dev/null\n';
const ARGUMENTS = '"${@/#/arg=}"';

export const CATALOG: Helper[] = Object.entries(HELPERS_BY_FILE).flatMap(([file, declarations]) =>
  declarations.map(({ name, parameters, summary, label, tools = [], traits = [], shell }) => ({
    name,
    file,
    usage: usageOf(parameters),
    summary,
    roles: Object.values(parameters).map(({ role }) => role),
    label,
    tools,
    traits: [...traits, ...(shell?.traits ?? [])],
  })),
);

/** Takes the hand-written files of shell/ by their paths, and returns those that the helpers change or add. */
export function withHelpers(handWritten: ReadonlyMap<string, string>): Map<string, string> {
  checkNames(handWritten);
  const files = new Map<string, string>();
  for (const [file, declarations] of Object.entries(HELPERS_BY_FILE)) {
    const path = pathOf(file);
    let text = (file === 'assert' ? '' : FIRST_LINE) + (handWritten.get(path) ?? '');
    for (const declaration of declarations) {
      const { name, kind, isBare } = declaration;
      const head = `\n${name}() {\n`;
      const opening = isBare ? '' : indented(openingOf(declaration, file === 'assert'));
      if (kind !== 'bash') text += `${head}${opening}${indented(bodyOf(declaration))}}\n`;
      else if (text.includes(head)) text = text.replace(head, () => head + opening);
      else throw new Error(`${name} is declared with inBash, and shell/${path} has no line "${name}() {"`);
    }
    files.set(path, text);
  }
  const inSession = `_warden_ask_in_session() { _warden_ask "$@" ${SESSION.words.join(' ')}; }\n`;
  return files.set('lib/auth.sh', `${files.get('lib/auth.sh')}\n${inSession}`);
}

function checkNames(handWritten: ReadonlyMap<string, string>): void {
  const names = CATALOG.map(({ name }) => name);
  const repeated = names.find((name, at) => names.indexOf(name) !== at);
  if (repeated) throw new Error(`${repeated} is declared twice`);
  for (const [path, text] of handWritten) {
    const declared = Object.entries(HELPERS_BY_FILE).find(([file]) => pathOf(file) === path)?.[1] ?? [];
    for (const [, name] of text.matchAll(/^(warden_\w+)\(\)/gm))
      if (!declared.some((one) => one.name === name && one.kind === 'bash'))
        throw new Error(`shell/${path} has a body for ${name}, and table.ts has no inBash for it under that file`);
  }
}

/** Each function turns `set -x` off for itself, so that a trace shows only the plan's commands. */
function openingOf(declaration: Declaration, isAlwaysThere: boolean): string[] {
  const { kind } = declaration;
  return [
    '{ local - _warden_reply; set +x; } 2>/dev/null',
    ...(isAlwaysThere ? [LOAD] : []),
    // The runner checks the arguments of the helpers that wait for its answer.
    ...(kind === 'bash' || kind === 'message' ? countCheckOf(declaration) : []),
  ];
}

function countCheckOf({ name, parameters, traits }: Declaration): string[] {
  const { least, most } = rangeOf(parameters);
  const wrong = [...(least > 0 ? [`$# < ${least}`] : []), ...(Number.isFinite(most) ? [`$# > ${most}`] : [])];
  if (wrong.length === 0) return [];
  const message = wrongCountMessage(name, parameters, '\0').split('\0').map(shellQuote).join('$#');
  // An assertion returns 0 whatever it records.
  const status = traits?.includes('asserts') ? 0 : 1;
  return [`if ((${wrong.join(' || ')})); then warden_fail _usage ${message}; return ${status}; fi`];
}

function bodyOf({ name, kind, shell }: Declaration): string[] {
  const { before = [], words = [] } = shell ?? {};
  const request = [name, ARGUMENTS, ...words].join(' ');
  if (kind === 'message') return [...before, `_warden_send ${request}`];
  if (kind === 'check')
    return [...before, `_warden_ask ${request} || _warden_reply=FAIL`, '((++WARDEN_$_warden_reply)) || :'];
  return [...before, `_warden_ask ${request} || return`, `builtin printf '%s' "$_warden_reply"`];
}

function indented(lines: readonly string[]): string {
  return lines.map((line) => `  ${line}\n`).join('');
}
