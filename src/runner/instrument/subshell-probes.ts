// Probes for subshells that are cut short, feeds that fail, and jobs that are left running.
import type { CompoundList, ParsedScript } from 'unbash';
import { helperCallsOf } from '../../project/bash/helper-calls.ts';
import { ancestry, type Site, siteOf } from '../../project/bash/tree.ts';
import { helperIs } from '../../project/vocabulary/helpers.ts';
import { isWholeJob, type Prober, probe, separatorAfter } from './probes.ts';

export function addSubshellProbes(prober: Prober): void {
  const { structures, calls } = prober.analysis;
  for (const site of structures) if (prober.canAddCommands(site)) probeStructure(prober, site);
  const hasJobs = structures.some(({ node }) => node.type === 'Statement');
  for (const { site, program, args } of calls) {
    const name = site.node.name?.value;
    const isLeaving = name === 'exec' ? site.node.args.length > 0 : program === 'exit' && name !== 'exit';
    const isEndingJobs = hasJobs && (program === 'wait' ? args.length === 0 : /^(p?kill|killall)$/.test(program));
    if (!(isLeaving || isEndingJobs) || !prober.canAddCommands(site)) continue;
    prober.before(site, probe(isLeaving ? 'leave' : `jobs ${program === 'wait' ? 'all' : 'kill'}`));
  }
}

function probeStructure(prober: Prober, site: Site): void {
  const { node } = site;
  const started = (kind: string = ''): string => probe(`background ${prober.numberOf(site)} ${kind}`);
  switch (node.type) {
    case 'Statement':
      prober.insertions.around(
        site,
        `${probe('fork')}; `,
        ` ${started(node.command.type === 'Pipeline' ? 'pipeline' : '')};`,
      );
      break;
    case 'Coproc':
      prober.insertions.around(site, `{ ${probe('fork')}; `, `; ${started()}; }`);
      break;
    case 'Subshell':
      probeBody(prober, site, node.body);
      break;
    case 'ProcessSubstitution':
    case 'CommandExpansion': {
      const { script } = node;
      const [first] = script?.commands ?? [];
      if (!script || !first || script.source !== undefined) break;
      const isRelay = node.type === 'ProcessSubstitution' && (node.operator === '>' || prober.mayAssert(site));
      const inside = { from: siteOf(site, first).from, to: site.to };
      if (isRelay) prober.insertions.around(inside, `${probe('relay')}; `, '');
      if (isRequestedInput(prober, site)) prober.insertions.around(inside, `${probe('input')}; `, '');
      // `$(<file)` is a form of its own, which any other command in it would undo.
      if (!/^\$\(\s*</.test(node.text)) probeBody(prober, site, script);
      break;
    }
    case 'Pipeline':
      for (const command of node.commands) {
        const element = siteOf(site, command);
        const isWanted = prober.feeds(element) || (prober.mayAssert(element) && !isWholeJob(element));
        if (command.type !== 'Subshell' && isWanted) prober.enterIfPiped(element);
      }
  }
}

/** Whether a request feeds a command, as in `read id < <(warden_api_get …)`. Not for `exec`, which does not wait. */
function isRequestedInput({ analysis, callGraph }: Prober, site: Site): boolean {
  const [redirect, command] = [...ancestry(site)].slice(1, 3).map(([, { node }]) => node);
  const isInput =
    site.node.type === 'ProcessSubstitution' && redirect?.type === 'Redirect' && redirect.operator === '<';
  if (!isInput || (command?.type === 'Command' && command.name?.value === 'exec')) return false;
  return analysis
    .callsIn(site.from, site.to)
    .some((call) => helperCallsOf(call, callGraph).some(({ helper }) => helperIs('http', helper.name)));
}

function probeBody(prober: Prober, site: Site, { commands }: CompoundList | ParsedScript): void {
  const first = commands[0];
  const last = commands.at(-1);
  if (!first || !last) return;
  // The commands of a pipeline get probes of their own.
  const isFeed = last.command.type !== 'Pipeline' && prober.feeds(site);
  if (!isFeed && (!prober.mayAssert(site) || site.node.type === 'ProcessSubstitution')) return;
  const body = { from: siteOf(site, first).from, to: siteOf(site, last).to };
  prober.watchSubshell(site, body, separatorAfter(last), isFeed);
}
