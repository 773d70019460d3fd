// Probes that show the runner each secret that a script assigns, before the next command can print it.
import type { Analysis, Assignment } from '../../plans/bash/analyze.ts';
import { ancestry, type Site } from '../../plans/bash/tree.ts';
import { HINT_OF_SECRET, type SecretRules } from '../../secrets/rules.ts';
import { spanOf } from './control-probes.ts';
import { type Insertions, probe, type Span } from './probes.ts';

const ARITHMETIC = /^\$\(\(.*\)\)$/s;
const ANY_NAME = 'named secret';
/** Has a child shell look for secrets before each assertion, and as it ends. */
const LOOK_AT_EXIT = `'. "$WARDEN_LIB/assert.sh"; trap _warden_in_child EXIT; '`;

export function addSecretProbes(insertions: Insertions, analysis: Analysis, rules: SecretRules): void {
  const references = new Set(analysis.assignments.filter(isReference).map(({ name }) => name));
  const childShells = new Map<number, Span>();
  for (const assignment of analysis.assignments) {
    const { name, text, isLiteral, site } = assignment;
    if (site.offset === undefined) {
      const code = name && !isLiteral && rules.isSecretName(name) && childShellOf(site);
      if (code) childShells.set(code.from, code);
    } else if (name === undefined) probeAfter(insertions, site, namedBy(text));
    else if (references.has(name) || (rules.isSecretName(name) && !isLiteral && !ARITHMETIC.test(text)))
      probeVariable(insertions, assignment, `secret ${name}`);
  }
  for (const code of childShells.values()) insertions.around(code, LOOK_AT_EXIT, '');
  for (const { site, program, args } of analysis.calls)
    if (program === 'eval' && site.offset !== undefined) probeAfter(insertions, site, namedBy(args.join(' ')));
}

function probeVariable(insertions: Insertions, { name, site }: Assignment, action: string): void {
  const { node } = site;
  const command = site.parent?.node;
  // `NAME=value program` sets it for that program alone, so the probe has to run among those assignments.
  if (node.type === 'Assignment' && command?.type === 'Command' && command.name && command.prefix.includes(node))
    insertions.around(site, '', ` _warden_=$(${probe(action)})`);
  else if (node.type === 'Command' && node.name?.value === 'env') {
    const word = node.args.find(({ text }) => text.startsWith(`${name}=`) && !/\$\(|`|\n/.test(text));
    if (word) insertions.around(site, `_warden_=$(${word.text}; ${probe(action)}) `, '');
  } else if (node.type === 'For' || node.type === 'Select') {
    const [first] = node.body.commands;
    if (first) insertions.around(spanOf(site, first), `${probe(action)}; `, '');
  } else probeAfter(insertions, site, action);
}

/** The word that holds the code of the `bash -c` that a node is in. */
function childShellOf(site: Site): Span | undefined {
  const command = Array.from(ancestry(site), ([, outer]) => outer).find(({ offset }) => offset !== undefined);
  if (command?.node.type !== 'Command' || command.node.name?.value !== 'bash') return undefined;
  const { args } = command.node;
  const code = args[args.findIndex(({ text }) => /^-\w*c$/.test(text)) + 1];
  return code && spanOf(command, code);
}

/** After the simple command that a node is, or is in. */
function probeAfter(insertions: Insertions, site: Site, action: string): void {
  const command = [site, ...Array.from(ancestry(site), ([, outer]) => outer)].find(({ node }) =>
    /^(Command|TestCommand|Statement)$/.test(node.type),
  );
  const isAlone = command?.parent?.node.type !== 'Statement' || !command.parent.node.background;
  if (command && command.node.type !== 'Statement' && isAlone) insertions.group(command, '', probe(action));
}

/** Looking through all variables is slow, so bash first checks whether this text could name a secret. */
function namedBy(text: string): string {
  if (HINT_OF_SECRET.test(text) || /\$\(|`|\$\{!/.test(text)) return ANY_NAME;
  const uses = Array.from(text.matchAll(/\$\{?([A-Za-z_]\w*|\d|[@*])/g), ([, name = '']) =>
    /^[\d@*]/.test(name) ? '${*-}' : `\${${name}[*]-}`,
  );
  return `named ${[...new Set(uses)].join(' ')}`;
}

/** `declare -n` makes a name that stands for another, which only bash knows. */
function isReference({ site }: Assignment): boolean {
  const command = site.parent?.node;
  return (
    command?.type === 'Command' &&
    command.args.some(({ text }) => /^-\w*n/.test(text)) &&
    !command.prefix.includes(site.node as never)
  );
}
