// Probes for the errors that bash has no hook for: a program that cannot be run or dies, and a redirection that fails.

import type { Redirect, Redirection, Word } from 'unbash';
import type { Call } from '../../project/bash/analyze.ts';
import { isSource, runsFile, scriptWordOf } from '../../project/bash/call-graph.ts';
import { fateOf } from '../../project/bash/fate.ts';
import { ancestry, type Site, siteOf } from '../../project/bash/tree.ts';
import { HELPERS } from '../../project/vocabulary/helpers.ts';
import { isPure, isWholeJob, keptIn, type Prober, probe, probeOnFailure, startOfWords } from './probes.ts';

type Opening = Redirect & { target: Word };

export function addErrorProbes(prober: Prober): void {
  const { analysis } = prober;
  const needsProbe = (site: Site): boolean => prober.canAddCommands(site) && fateOf(site, { analysis }) !== 'handled';
  for (const site of analysis.structures) {
    const files = site.node.type === 'Redirected' ? filesOpenedBy(site.node.redirects) : [];
    if (files.length > 0 && needsProbe(site)) probeBefore(prober, site, files);
  }
  for (const site of analysis.nameless) {
    const files = filesOpenedBy(site.node.redirects);
    if (files.length === 0 || !needsProbe(site)) continue;
    const substitution = site.parent?.parent?.parent;
    if (substitution?.node.type !== 'CommandExpansion') probeAfter(prober, site, files);
    else if (files.every(hasPureTarget))
      prober.insertions.around(substitution, `$(${probe(`opens ${prober.numberOf(site)} ${wordsOf(files)}`)})`, '');
  }
  for (const call of analysis.calls) {
    const { site } = call;
    if (site.node.redirects.length === 0 && HELPERS.has(call.path)) continue;
    const files = filesOpenedBy(site.node.redirects);
    const script = scriptRunBy(call);
    if ((files.length === 0 && script === undefined) || !needsProbe(site)) continue;
    if (!isWholeJob(site)) probeAfter(prober, site, files, script);
    else if (files.length > 0) probeBefore(prober, site, files);
  }
}

export function filesOpenedBy(redirects: readonly Redirection[]): Opening[] {
  return redirects.filter(
    (one): one is Opening =>
      one.type === 'Redirect' &&
      !one.operator.endsWith('&') &&
      one.target !== undefined &&
      !/^(\/dev\/|[<>]\()/.test(one.target.value),
  );
}

/** The word for the file that a command runs. Undefined for a plain name, which bash looks for and reports itself. */
function scriptRunBy(call: Call): string | undefined {
  const { site, program, path, args } = call;
  const { name } = site.node;
  if (isSource(call) || program === 'eval' || name?.value === 'exec' || program === 'command') return undefined;
  const file = scriptWordOf(call) ?? runsFile(program, args) ?? (/[/$`]/.test(path) ? path : undefined);
  const isRunByAnother = name?.value !== path && name?.value !== 'builtin';
  if (file === undefined && !isRunByAnother && !/^(warden|(ba)?sh)$/.test(program)) return undefined;
  const word = [name, ...site.node.args].find((one) => one?.type === 'Word' && one.value === file);
  // The file is passed to the probe only if it stays one word, whatever it expands to.
  return word && isPure(word.text) && /^("[^"@]*"|[\w./-])+$/.test(word.text) ? word.text : '""';
}

/** A compound command has statuses of its own, so its files are tried just before bash opens them. */
function probeBefore(prober: Prober, site: Site, files: readonly Opening[]): void {
  const opens = (words: string): string => probe(`opens ${prober.numberOf(site)} ${words}`);
  if (!isWholeJob(site)) {
    prober.before(site, opens(withTargetsKept(prober, site, files)));
    return;
  }
  // Nothing may stand between a job and its program, which `kill $!` has to reach.
  const statement = [...ancestry(site)].find(([, { node }]) => node.type !== 'Pipeline')?.[1];
  if (statement?.node.type === 'Statement' && files.every(hasPureTarget))
    prober.insertions.around(statement, `${opens(wordsOf(files))}; `, '');
}

function probeAfter(prober: Prober, site: Site, files: readonly Opening[], script?: string): void {
  const words = [script === undefined ? '' : `script ${script}`, withTargetsKept(prober, site, files)];
  prober.after(site, probeOnFailure(`failed ${prober.numberOf(site)} ${words.join(' ')}`));
}

/** A target such as `"$(mktemp)"` must be expanded once, so that is done beforehand, into a variable. */
function withTargetsKept(prober: Prober, site: Site, files: readonly Opening[]): string {
  return files
    .map((file) => {
      const target = siteOf(site, file.target);
      if (hasPureTarget(file)) return wordsOf([file]);
      if (/\n|\$\?|\$_\b|PIPESTATUS|warden_/.test(file.target.text)) return '';
      const name = `_warden_words_${prober.numberOf(target)}`;
      prober.before(site, `${startOfWords(name)}${file.target.text}) && :; ${probe('named', keptIn(name))}`);
      prober.insertions.replace(target, `"\${${name}[@]:2}"`);
      return `${operatorOf(file)} "\${${name}[@]:2}"`;
    })
    .join(' ');
}

function hasPureTarget({ target }: Opening): boolean {
  return isPure(target.text);
}

function operatorOf({ operator }: Opening): string {
  return operator === '<' ? '"<"' : '">"';
}

function wordsOf(files: readonly Opening[]): string {
  return files.map((file) => `${operatorOf(file)} ${file.target.text}`).join(' ');
}
