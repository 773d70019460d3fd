// Probes that show the runner each secret that a script assigns, before the next command can print it.
import { HINT_OF_SECRET, type SecretRules } from '../../base/secrets/rules.ts';
import type { Assignment } from '../../project/bash/analyze.ts';
import { ancestry, type Site, siteOf } from '../../project/bash/tree.ts';
import { isPure, isWholeJob, type Prober, probe } from './probes.ts';

const ARITHMETIC = /^\$\(\(.*\)\)$/s;
const ANY_NAME = 'named secret';

export function addSecretProbes(prober: Prober, rules: SecretRules): void {
  const { assignments } = prober.analysis;
  const references = new Set(assignments.filter(isReference).map(({ name }) => name));
  const childShells = new Map<number, string[]>();
  const probed = new Set<Site>();
  for (const assignment of assignments) {
    const { name, text, isLiteral, site } = assignment;
    const isSecret = name && rules.isSecretName(name) && !isLiteral && !ARITHMETIC.test(text);
    if (site.offset === undefined) {
      const shell = isSecret ? childShellOf(site) : undefined;
      if (shell !== undefined) childShells.getOrInsert(shell, []).push(name as string);
    } else if (name === undefined) probeAfter(prober, site, namedBy(text));
    else if ((isSecret || references.has(name) || mayHaveSecretKey(site)) && !probed.has(site)) {
      // An array's items are assignments of one site.
      if (site.node.type === 'Assignment') probed.add(site);
      probeVariable(prober, assignment, actionFor(name, site));
    }
  }
  for (const [from, names] of childShells) {
    const watch = `_warden_watched="${names.join(' ')}" _warden_bash_env=\${BASH_ENV-}`;
    const file = '${_warden_shell:+$_warden_shell/watch-secrets.sh}';
    prober.insertions.around({ from, to: from + 1 }, `${watch} BASH_ENV=${file} `, '');
  }
}

/** Whether an array's key may name a secret, as in `config[token]=…`, `config[$name]=…` and `config=([token]=…)`. */
function mayHaveSecretKey({ node }: Site): boolean {
  if (node.type !== 'Assignment') return false;
  if (node.index) return HINT_OF_SECRET.test(node.index.text) || /^"?\$\{?[A-Za-z_\d]\w*\}?"?$/.test(node.index.text);
  return (
    node.value.type === 'ArrayValue' &&
    node.value.elements.some(({ text }) => HINT_OF_SECRET.test(/^\[.*?\]=/.exec(text)?.[0] ?? ''))
  );
}

/** Only the items that were assigned are sent, since an array may be filled in a long loop. */
function actionFor(name: string, { node }: Site): string {
  if (node.type !== 'Assignment') return `secret ${name}`;
  const key = node.index?.text;
  if (key && isPure(key) && !/[=']/.test(key))
    return `item ${name} "${key.replaceAll('"', '')}" "\${${name}[${key}]-}"`;
  const added = node.append && node.value.type === 'ArrayValue' ? node.value.elements : [];
  const isOneWordEach = added.length > 0 && added.every(({ text }) => /^"[^"@]*"$|^[\w.-]+$/.test(text));
  return isOneWordEach ? `item ${name} 0 "\${${name}[@]: -${added.length}}"` : `secret ${name}`;
}

function probeVariable(prober: Prober, { name, site }: Assignment, action: string): void {
  const { node } = site;
  const { insertions } = prober;
  const command = site.parent?.node;
  // `NAME=value program` sets it for that program alone, so the probe has to run among those assignments.
  if (node.type === 'Assignment' && command?.type === 'Command' && command.name && command.prefix.includes(node))
    insertions.around(site, '', ` _warden_=$(${probe(action)})`);
  else if (node.type === 'Command' && node.name?.value === 'env') {
    const word = node.args.find(({ text }) => text.startsWith(`${name}=`) && isPure(text));
    if (word) insertions.around(siteOf(site, node.name), `_warden_=$(${word.text}; ${probe(action)}) `, '');
  } else if (node.type === 'For' || node.type === 'Select') {
    const [first] = node.body.commands;
    if (first) prober.before(siteOf(site, first), probe(action));
  } else probeAfter(prober, site, action);
}

/** If a node is inside a `bash -c`, the offset at which the word `bash` starts. */
function childShellOf(site: Site): number | undefined {
  const command = Array.from(ancestry(site), ([, outer]) => outer).find(({ offset }) => offset !== undefined);
  const name = command?.node.type === 'Command' ? command.node.name : undefined;
  return command && name?.value === 'bash' ? siteOf(command, name).from : undefined;
}

/** Puts a probe after the simple command that a node is, or is in. */
function probeAfter(prober: Prober, site: Site, action: string): void {
  const command = [site, ...Array.from(ancestry(site), ([, outer]) => outer)].find(({ node }) =>
    /^(Command|TestCommand|Statement)$/.test(node.type),
  );
  if (command && command.node.type !== 'Statement' && !isWholeJob(command)) prober.after(command, probe(action));
}

/** Looking through all variables is slow, so bash first checks whether this text could name a secret. */
function namedBy(text: string): string {
  if (HINT_OF_SECRET.test(text) || /\$\(|`|\$\{!/.test(text)) return ANY_NAME;
  const uses = Array.from(text.matchAll(/\$\{?([A-Za-z_]\w*|\d|[@*])/g), ([, name = '']) =>
    /^[\d@*]/.test(name) ? '${*-}' : `\${${name}[*]-}`,
  );
  return `named "${[...new Set(uses)].join(' ')}"`;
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
