// Probes that make `source` and `eval` run their code with probes in it. src/runner/shell/probes-code.sh has the other
// end.
import type { Call } from '../../project/bash/analyze.ts';
import { isSource } from '../../project/bash/call-graph.ts';
import { ancestry, type Site, siteOf } from '../../project/bash/tree.ts';
import { isPure, isWholeJob, keptIn, type Prober, probe, RESTORE_PIPESTATUS, startOfWords } from './probes.ts';

const COMMAND = /^(Command|TestCommand|ArithmeticCommand|For|ArithmeticFor|Select|Case|Redirected)$/;

export function addCodeProbes(prober: Prober): void {
  for (const use of prober.analysis.usesOf('BASH_SOURCE')) showRealPaths(prober, use);
  for (const call of prober.analysis.calls) {
    const isWanted = isSource(call)
      ? !prober.callGraph.codebase.isOurs(call.args[0] ?? '')
      : call.program === 'eval' && !isWholeJob(call.site);
    if (isWanted && prober.canAddCommands(call.site)) probeCode(prober, call);
  }
}

/**
 * Turns `eval WORDS` into `{ words=(WORDS); PROBE; eval "${words[@]}"; PROBE; }`. The first probe may change the words.
 */
function probeCode(prober: Prober, call: Call): void {
  const { site, args } = call;
  const { suffix, prefix } = site.node;
  const words = args.length > 0 ? site.node.args.slice(-args.length) : [];
  const first = words[0];
  const last = words.at(-1);
  if (!first || !last || words.some((word) => word.type !== 'Word' || /^\[|[<>]\(/.test(word.text))) return;
  // The words stay where they are, so the command's name moves behind them. Nothing else may be in between.
  const opening = { from: site.from, to: siteOf(site, first).from };
  if (suffix.indexOf(last) >= site.node.args.length || !isPure(prober.textOf(opening))) return;
  if (prefix.length > 0 && prober.textOf(opening).includes('BASH_SOURCE')) return;

  const number = prober.numberOf(site);
  const name = `_warden_words_${number}`;
  const isQuiet = words.every(({ text }) => isPure(text.replace(/'[^']*'|\n/g, '')));
  const [open, close] = isQuiet ? ['{ ', '; } 2>/dev/null'] : ['', ''];
  const ask = probe(`${isSource(call) ? 'source' : 'eval'} ${number} "$-"`, keptIn(name));
  // Bash leaves the last word in `$_`, and the plan must find its own there.
  const asWritten = `\${_/#"\${${name}[-1]}"/"\${_warden_last[${number}]-$_}"}`;
  const end = siteOf(site, last).to;
  prober.after(site, probe(`ran ${number}`, { last: asWritten }));
  prober.insertions.around({ from: site.from, to: site.to }, '', `; } ${RESTORE_PIPESTATUS}`);
  prober.insertions.replace(opening, `${open}${startOfWords(name)}`);
  prober.insertions.around(
    { from: end - 1, to: end },
    '',
    `) && :${close}; ${ask}; { ${prober.textOf(opening)}"\${${name}[@]:2}"`,
  );
}

/** BASH_SOURCE names the copies of sourced files, so a command reads a list of their real paths in its place. */
function showRealPaths(prober: Prober, use: Site): void {
  const command = [...ancestry(use)].find(([, { node }]) => COMMAND.test(node.type))?.[1];
  if (!command || !prober.canAddCommands(command) || /^\$\{[#!]BASH_SOURCE\[[@*]/.test(prober.textOf(use))) return;
  const from = use.from + prober.textOf(use).indexOf('BASH_SOURCE');
  const statement = [...ancestry(command)].find(([, { node }]) => node.type !== 'Pipeline')?.[1];
  prober.before(isWholeJob(command) && statement?.node.type === 'Statement' ? statement : command, probe('sources'));
  prober.insertions.replace({ from, to: from + 'BASH_SOURCE'.length }, '_warden_sources');
}
