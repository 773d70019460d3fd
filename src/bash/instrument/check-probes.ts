// Probes for the parts of a one-line check that could decide nothing. shell/probes-checks.sh has the other end.
import type { CommandExpansionPart, Word } from 'unbash';
import { HELPERS, type Helper, helperIs } from '../../helpers/catalog.ts';
import type { Call } from '../parse/analyze.ts';
import { fateOf } from '../parse/fate.ts';
import { parameterOf } from '../parse/status.ts';
import { childrenOf, type Site, siteOf } from '../parse/tree.ts';
import { type Prober, probe } from './probes.ts';

/** The helper that a call runs in the end, with its words. */
interface Check {
  helper: Helper;
  words: Word[];
}

export function addCheckProbes(prober: Prober): void {
  const { assignments } = prober.analysis;
  const fromCommands = new Set(assignments.flatMap(({ name, text }) => (name && /\$\(|`/.test(text) ? name : [])));
  const watched = new Set<string>();
  for (const call of prober.analysis.calls) {
    if (HELPERS.has(call.program) && prober.canAddCommands(call.site)) probeReader(prober, call);
    if (!helperIs('checks', call.program)) continue;
    if (call.program === 'warden_tap' && /<\s*<\(/.test(prober.textOf(call.site)) && prober.canAddCommands(call.site))
      prober.after(call.site, probe('fed'));
    if (!/\$|`/.test(prober.textOf(call.site)) && call.site.parent?.node.type !== 'Pipeline') continue;
    if (!prober.canAddCommands(call.site)) continue;
    if (isPipedOn(call.site)) prober.before(call.site, probe(`misused piped ${call.program}`));
    for (const word of valuesOf(checkOf(call))) probeValue(prober, siteOf(call.site, word), fromCommands, watched);
  }
  for (const name of watched) noteAssignments(prober, name);
}

function checkOf({ program, args, site }: Call): Check {
  const words = site.node.args.filter((word) => word.type === 'Word').slice(-args.length);
  const inner = helperIs('tests', program)
    ? words.findLastIndex(({ value }) => helperIs('checks', value) || helperIs('reads', value))
    : -1;
  return { helper: HELPERS.get(words[inner]?.value ?? program) as Helper, words: words.slice(inner + 1) };
}

/** A helper that reads the last response would read the wrong one after a request in its own arguments, and it reads no input. */
function probeReader(prober: Prober, call: Call): void {
  const { helper, words } = checkOf(call);
  if (!helper.traits.includes('reads')) return;
  const { site } = call;
  const given = words.findIndex(({ value }) => value === '--arg');
  const hasJson =
    helper.takes.endsWith('[json]') && (given < 0 ? words.length : given) >= helper.takes.split(' ').length;
  if (!hasJson && isFed(prober, site)) prober.before(site, probe(`misused fed ${helper.name}`));
  for (const part of words.flatMap((word) => substitutionsIn(siteOf(site, word)))) {
    const { script } = part.node as CommandExpansionPart;
    const [first] = script?.commands ?? [];
    if (first && script?.source === undefined && !/^\$\(\s*</.test(prober.textOf(part)) && prober.canAddCommands(part))
      prober.insertions.around({ from: siteOf(part, first).from, to: part.to }, `${probe('argument')}; `, '');
  }
}

function substitutionsIn(site: Site): Site[] {
  return site.node.type === 'CommandExpansion'
    ? [site]
    : childrenOf(site.node).flatMap((child) => substitutionsIn(siteOf(site, child)));
}

function isFed(prober: Prober, site: Call['site']): boolean {
  const { node, parent } = site;
  const isRedirected = node.redirects.some((part) => /^0?</.test(prober.textOf(siteOf(site, part))));
  return isRedirected || (parent?.node.type === 'Pipeline' && parent.node.commands[0] !== node);
}

/** The words that give a check its expected or its actual value. */
function valuesOf({ helper, words }: Check): Word[] {
  if (helperIs('tests', helper.name)) {
    const test = words.findIndex(({ value }, at) => at > 0 && /^(test|\[)$/.test(value));
    return test < 0 ? [] : words.slice(test + 1);
  }
  const names = helper.takes.split(' ');
  return words.filter((_, at) => /^(expected|actual)$/.test(names[at] ?? ''));
}

function isPipedOn({ node, parent }: Site): boolean {
  return parent?.node.type === 'Pipeline' && parent.node.commands.at(-1) !== node;
}

/** Adds to `watched` the variables that the value comes from, of those that get theirs `fromCommands`. */
function probeValue(prober: Prober, word: Site, fromCommands: ReadonlySet<string>, watched: Set<string>): void {
  for (const part of partsOf(word)) {
    const name = parameterOf(part.node);
    if (mayFailSilently(prober, part)) {
      // The same output comes out of a second substitution around it, which has seen the status too.
      const print = '"${_warden_value-printf}" "%s%.0s%.0s"';
      prober.insertions.around(part, `$(${print} "`, `" "$?" ${prober.numberOf(part)} && :)`);
    } else if (name && fromCommands.has(name)) {
      watched.add(name);
      // `_warden_ok` has only the index 0, so the probe runs only if the variable's command has failed.
      const failure = `\${_warden_from_${name}-0}`;
      prober.insertions.around(word, '', `\${_warden_ok[${failure}]-$(${probe(`gave "${failure}" "\${${name}-}"`)})}`);
    }
  }
}

/** Has each assignment of a variable note in `_warden_from_NAME` how its command failed: as SITE * 256 + STATUS. */
function noteAssignments(prober: Prober, name: string): void {
  const { analysis, insertions } = prober;
  const note = (value: string): string => `\${_warden_none[_warden_from_${name}=${value}]-}`;
  for (const { site } of analysis.assignments.filter((one) => one.name === name)) {
    if (site.node.type !== 'Assignment' || site.node.value.type !== 'Word' || !prober.canAddCommands(site)) continue;
    const command = partsOf(siteOf(site, site.node.value)).findLast((part) => mayFailSilently(prober, part));
    if (command && fateOf(command, { analysis }) !== 'handled')
      insertions.around(command, '', note(`$??${prober.numberOf(command) * 256}+$?:0`));
    else if (!site.node.append) insertions.around(site, '', note('0'));
  }
}

/** A helper reports its own error, unless it hands on curl's status. And `$(<file)` has a probe of its own. */
function mayFailSilently(prober: Prober, site: Site): boolean {
  const { node } = site;
  if (node.type !== 'CommandExpansion' || /^\$\(\s*</.test(node.text) || !prober.canAddCommands(site)) return false;
  const last = node.script?.commands.at(-1)?.command;
  const program = last?.type === 'Command' ? (last.name?.value ?? '') : '';
  const reportsItself = HELPERS.has(program) && program !== 'warden_authed_curl';
  return last !== undefined && !reportsItself && !/^(echo|printf)$/.test(program);
}

/** The expansions of a word, but not those inside them. */
function partsOf(site: Site): Site[] {
  return /^(Word|DoubleQuoted)$/.test(site.node.type)
    ? childrenOf(site.node).flatMap((child) => partsOf(siteOf(site, child)))
    : [site];
}
