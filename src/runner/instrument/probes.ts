// A probe is a command that warden adds to a script, on a line that is there already. It tells the runner what bash is
// doing, and leaves `$?`, `$_` and PIPESTATUS as they were. src/runner/shell/channel.sh has the other end. No probe
// holds a single quote, since it may stand in the string of a trap.
import type { SyntaxNode } from 'unbash';
import type { Analysis } from '../../project/bash/analyze.ts';
import type { CallGraph } from '../../project/bash/call-graph.ts';
import type { Unit } from '../../project/bash/codebase.ts';
import { feedsChecks } from '../../project/bash/feeds.ts';
import { ancestry, holds, isInBackground, type Site } from '../../project/bash/tree.ts';
import { Insertions, type Span } from './insertions.ts';
import type { Sites } from './sites.ts';

/**
 * Restores PIPESTATUS without running a command, inside a redirection of a descriptor to itself, which does nothing.
 */
export const RESTORE_PIPESTATUS = '57>&$((${_warden_pipes-0},57))';

/** What a probe hands on as `$?` and `$_`. */
export interface Kept {
  status?: string;
  last?: string;
}

/** The `$?` and `$_` that `startOfWords` saved in the first two items of this array. */
export function keptIn(words: string): Kept {
  return { status: `\${${words}[0]}`, last: `\${${words}[1]}` };
}

/**
 * Opens an array for a command's words, saving `$?` and `$_` in it first. PIPESTATUS follows `$?` as a comment, which
 * sh passes over.
 */
export function startOfWords(words: string): string {
  return `${words}=("$? #\${PIPESTATUS[*]}" "$_" `;
}

function hook(words: string, { status = '$?', last = '$_' }: Kept = {}): string {
  // At the start of an && list, the hook sets off neither `set -e` nor the ERR trap.
  return `"\${_warden_hook-/bin/sh}" -c "exit ${status}" ${words} "${last}" && : "$_"`;
}

/** Makes a probe from an action and its arguments. Its stderr is discarded, so a trace does not show it. */
export function probe(words: string, kept?: Kept): string {
  return `{ ${hook(words, kept)}; } 2>/dev/null`;
}

/** Makes a probe that runs only after a status other than 0. */
export function probeOnFailure(words: string): string {
  return `{ case $? in (0) ;; (*) ${hook(words)} ;; esac; } 2>/dev/null`;
}

/** The separator that a command needs to follow this statement. A `&` is a separator already. */
export function separatorAfter({ background }: { background?: boolean }): string {
  return background ? '' : ';';
}

/** Whether expanding a word once more, or sooner, could not be noticed. */
export function isPure(text: string): boolean {
  return !/\$\(|`|[<>]\(|\$\{[^}]*[=?]|\$\[|\+\+|--[\]\s]|\n|RANDOM/.test(text);
}

/** Whether a command is the last thing that a background job does. Bash may then run it in the job's own process. */
export function isWholeJob(site: Site): boolean {
  for (const [inner, { node }] of ancestry(site)) {
    if (node.type === 'Coproc' || (node.type === 'Statement' && node.background)) return true;
    if (node.type === 'ProcessSubstitution') return true;
    const isLast = !('commands' in node) || node.type === 'Pipeline' || node.commands.at(-1) === inner.node;
    if (!isLast || !/^(Statement|Pipeline|AndOr|CompoundList|Script|Subshell|Redirected)$/.test(node.type))
      return false;
  }
  return false;
}

/** Puts probes in one script. */
export class Prober {
  readonly insertions = new Insertions();
  readonly analysis: Analysis;
  private readonly entered = new Set<SyntaxNode>();

  constructor(
    readonly unit: Unit,
    readonly callGraph: CallGraph,
    private readonly sites: Sites,
  ) {
    this.analysis = unit.analysis;
  }

  numberOf(site: Site): number {
    return this.sites.numberOf({ unit: this.unit, site });
  }

  textOf({ from, to }: Span): string {
    return this.analysis.code.slice(from, to);
  }

  mayAssert({ from, to }: Span): boolean {
    return this.callGraph.asserts(this.analysis.callsIn(from, to), this.unit) !== 'no';
  }

  /** Whether probes are safe here. Bash 5.2 misreads a command after a heredoc in `$(…)`, and a `case` in `$((…))`. */
  canAddCommands(site: Site): boolean {
    const isRisky = ({ node }: Site): boolean =>
      node.type === 'ArithmeticCommandExpansion' ||
      (/^(CommandExpansion|ProcessSubstitution)$/.test(node.type) && holds(node, ({ type }) => type === 'HereDoc'));
    return site.offset !== undefined && !isRisky(site) && ![...ancestry(site)].some(([, outer]) => isRisky(outer));
  }

  /** Makes one command of a probe and the command that follows it. */
  before(site: Site, opening: string): void {
    this.enterIfPiped(site);
    const end = site.node.type === 'Statement' ? separatorAfter(site.node) : ';';
    this.insertions.around(site, `{ ${opening}; { `, `${end} } ${RESTORE_PIPESTATUS}; }`);
  }

  /** Makes one command of a simple command and the probe that follows it. */
  after(site: Site, closing: string): void {
    this.enterIfPiped(site);
    this.insertions.around(site, '{ ', `; ${closing}; }`);
  }

  /** Watches a command as a subshell if it is part of a pipeline, since bash then runs it in one. */
  enterIfPiped(site: Site): void {
    const pipeline = site.parent?.node;
    if (pipeline?.type !== 'Pipeline' || pipeline.commands.length < 2) return;
    const { node } = site;
    const kinds = [
      node.type === 'Command' && 'element',
      node === pipeline.commands.at(-1) && 'last',
      node.type === 'Command' && node.name?.value === 'eval' && 'eval',
    ];
    this.watchSubshell(site, site, ';', this.feeds(site), kinds.filter(Boolean).join(' '));
  }

  feeds(site: Site): boolean {
    return feedsChecks(site, this.unit, this.callGraph);
  }

  /** Has a subshell report how it ends. `body` is its commands, and `separator` what may follow them. */
  watchSubshell(site: Site, body: Span, separator: string, isFeed: boolean, kinds: string = ''): void {
    // A job that the plan kills looks like one that was cut short.
    if (this.entered.has(site.node) || (isInBackground(site) && !isFeed)) return;
    this.entered.add(site.node);
    const opening = probe(`enter ${this.numberOf(site)} ${isFeed ? 'feed ' : ''}${kinds}`);
    this.insertions.around(body, `{ ${opening}; { `, `${separator} } ${RESTORE_PIPESTATUS}; ${probe('finished')}; }`);
  }
}
