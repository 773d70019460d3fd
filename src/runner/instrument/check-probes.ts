// Probes for the parts of a one-line check that could make it meaningless. src/runner/shell/probes-checks.sh has the
// other end.
import type { CommandExpansionPart, SyntaxNode, Word } from 'unbash';
import type { Call } from '../../project/bash/analyze.ts';
import { fateOf } from '../../project/bash/fate.ts';
import { type HelperCall, helperCallsOf } from '../../project/bash/helper-calls.ts';
import { childrenOf, parameterOf, type Site, siteOf } from '../../project/bash/tree.ts';
import { HELPERS, helperIs } from '../../project/vocabulary/helpers.ts';
import { type Prober, probe } from './probes.ts';

/** A plan runs these for their verdict, also outside a check. */
const COMPARES = /^(diff|cmp)$/;
const COPY = /^\$\{?(\w+)\}?$/;

export function addCheckProbes(prober: Prober): void {
  const fromCommands = variablesFromCommands(prober);
  const watched = new Set<string>();
  for (const call of prober.analysis.calls) {
    const { site, program } = call;
    const text = prober.textOf(site);
    if (!/[$`<]/.test(text) && site.parent?.node.type !== 'Pipeline') continue;
    if (COMPARES.test(program) && prober.canAddCommands(site))
      for (const word of site.node.args) if (isInput(word)) probeInput(prober, siteOf(site, word));
    const helperCalls = helperCallsOf(call, prober.callGraph);
    if (helperCalls.length === 0 || !prober.canAddCommands(site)) continue;
    probeReaders(prober, call, helperCalls);
    if (program === 'warden_tap' && /<\s*<\(/.test(text)) prober.after(site, probe('fed'));
    const checks = helperCalls.filter(({ helper }) => helperIs('checks', helper.name) || helperIs('checks', program));
    const whole = checks.find(({ isAll }) => isAll);
    if (whole && isPipedOn(site)) prober.before(site, probe(`misused piped ${whole.helper.name}`));
    for (const word of new Set(checks.flatMap(inputsOf))) probeInput(prober, siteOf(site, word));
    for (const word of new Set(checks.flatMap(valuesOf))) probeValue(prober, siteOf(site, word), fromCommands, watched);
  }
  for (const name of watched) noteAssignments(prober, name, fromCommands, watched);
}

/** The variables that are assigned a command's output, directly or as a copy of such a variable. */
function variablesFromCommands({ analysis: { assignments } }: Prober): Set<string> {
  const names = new Set<string>();
  for (const { name, text } of assignments)
    if (name && (/\$\(|`/.test(text) || names.has(COPY.exec(text)?.[1] ?? ''))) names.add(name);
  return names;
}

/**
 * Catches two misuses of a helper that reads the last response: feeding it input, which it ignores, and making a
 * request in its arguments, after which it would read the wrong response.
 */
function probeReaders(prober: Prober, { site }: Call, helperCalls: readonly HelperCall[]): void {
  const readers = helperCalls.filter(({ helper }) => helper.traits.includes('reads'));
  const whole = readers.find((reader) => reader.isAll && !isGivenJson(reader));
  if (whole && isFed(prober, site)) prober.before(site, probe(`misused fed ${whole.helper.name}`));
  const words = new Set(readers.flatMap((reader) => reader.words.flatMap((word) => word ?? [])));
  for (const part of [...words].flatMap((word) => substitutionsIn(siteOf(site, word)))) {
    const { script } = part.node as CommandExpansionPart;
    const [first] = script?.commands ?? [];
    if (first && script?.source === undefined && !/^\$\(\s*</.test(prober.textOf(part)) && prober.canAddCommands(part))
      prober.insertions.around({ from: siteOf(part, first).from, to: part.to }, `${probe('argument')}; `, '');
  }
}

function isGivenJson({ helper, words }: HelperCall): boolean {
  const given = words.findIndex((word) => word?.value === '--arg');
  return helper.roles.slice(0, given < 0 ? words.length : given).includes('json');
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
function valuesOf({ helper, words }: HelperCall): Word[] {
  const test = words.findIndex((word, at) => at > 0 && /^(test|\[)$/.test(word?.value ?? ''));
  const isValue = (at: number): boolean =>
    helperIs('tests', helper.name) ? test >= 0 && at > test : helper.roles[at] === 'value';
  return words.flatMap((word, at) => (word && isValue(at) ? word : []));
}

/** The words of a check's command that are a `<(…)`. The command of a known failure may fail. */
function inputsOf({ helper, words }: HelperCall): Word[] {
  if (!helperIs('tests', helper.name) || /^warden_(tap|xfail)$/.test(helper.name)) return [];
  return words.flatMap((word) => (word && isInput(word) ? word : []));
}

function isInput({ text }: { text: string }): boolean {
  return text.startsWith('<(');
}

/** The same output comes out of a second substitution around the first, which reports if that has failed and printed nothing. */
function probeInput(prober: Prober, word: Site): void {
  for (const part of partsOf(word).filter((one) => mayFailSilently(prober, one))) {
    probeStages(prober, part);
    prober.insertions.around(part, `<(_warden_site=${prober.numberOf(part)} "\${_warden_input-cat}" < `, ')');
  }
}

function isPipedOn({ node, parent }: Site): boolean {
  return parent?.node.type === 'Pipeline' && parent.node.commands.at(-1) !== node;
}

/**
 * Probes the commands that a check's value comes from, and adds to `watched` its variables that are in `fromCommands`.
 */
function probeValue(prober: Prober, word: Site, fromCommands: ReadonlySet<string>, watched: Set<string>): void {
  for (const part of partsOf(word)) {
    const name = parameterOf(part.node);
    if (mayFailSilently(prober, part)) {
      probeStages(prober, part);
      // A second substitution around the first prints the same output, and also gets to see its status.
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
function noteAssignments(prober: Prober, name: string, fromCommands: ReadonlySet<string>, watched: Set<string>): void {
  const { analysis, insertions } = prober;
  const note = (value: string): string => `\${_warden_none[_warden_from_${name}=${value}]-}`;
  for (const { site, text } of analysis.assignments.filter((one) => one.name === name)) {
    if (site.node.type !== 'Assignment' || site.node.value.type !== 'Word' || !prober.canAddCommands(site)) continue;
    const command = partsOf(siteOf(site, site.node.value)).findLast((part) => mayFailSilently(prober, part));
    const original = COPY.exec(text)?.[1] ?? '';
    if (command && fateOf(command, { analysis }) !== 'handled') {
      const failure = `${prober.numberOf(command) * 256}+$?`;
      insertions.around(command, '', note(probeStages(prober, command) ? failure : `$??${failure}:0`));
    } else if (fromCommands.has(original)) {
      watched.add(original);
      insertions.around(site, '', note(`\${_warden_from_${original}-0}`));
    } else if (!site.node.append) insertions.around(site, '', note('0'));
  }
}

/** Reports a pipeline's earlier commands, whose status its own hides. Returns false if none needs a probe. */
function probeStages(prober: Prober, substitution: Site): boolean {
  const { script } = substitution.node as CommandExpansionPart;
  const last = script?.source === undefined ? script?.commands.at(-1) : undefined;
  if (last?.command.type !== 'Pipeline' || last.background) return false;
  const pipeline = siteOf(substitution, last.command);
  // As in `ls *.tmp 2>/dev/null | head -1`, a plan that hides the complaint has left the status to the last command.
  if (!last.command.commands.slice(0, -1).some(mayFailUnheard) || /2> ?\/dev\/null/.test(prober.textOf(pipeline)))
    return false;
  prober.insertions.around(pipeline, '', `; ${probe(`stages ${prober.numberOf(substitution)}`)}`);
  return true;
}

/** Whether this is a substitution whose failure could go unnoticed. `$(<file)` is not, since it has its own probe. */
function mayFailSilently(prober: Prober, site: Site): boolean {
  const { node } = site;
  if (node.type !== 'CommandExpansion' && node.type !== 'ProcessSubstitution') return false;
  if (/^\$\(\s*</.test(node.text) || !prober.canAddCommands(site)) return false;
  const last = node.script?.commands.at(-1)?.command;
  return last !== undefined && mayFailUnheard(last);
}

/** A helper reports its own error, unless it hands on curl's status. */
function mayFailUnheard(command: SyntaxNode): boolean {
  const program = command.type === 'Command' ? (command.name?.value ?? '') : '';
  return (!HELPERS.has(program) || program === 'warden_authed_curl') && !/^(echo|printf)$/.test(program);
}

/** The expansions of a word, but not those inside them. */
function partsOf(site: Site): Site[] {
  return /^(Word|DoubleQuoted)$/.test(site.node.type)
    ? childrenOf(site.node).flatMap((child) => partsOf(siteOf(site, child)))
    : [site];
}
