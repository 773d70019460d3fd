// Probes for the ways in which checks can be passed over, cut short or left running.
import type { CompoundList, ParsedScript, SyntaxNode } from 'unbash';
import type { Call } from '../../plans/bash/analyze.ts';
import type { Unit } from '../../plans/bash/codebase.ts';
import { isSource, type Maybe, type Reach } from '../../plans/bash/reach.ts';
import { holds, isInBackground, isTested, type Site } from '../../plans/bash/tree.ts';
import { type Insertions, probe, type Span, separatorAfter } from './probes.ts';

const LOOP = /^(While|For|ArithmeticFor|Select)$/;

export class ControlProbes {
  constructor(
    private readonly insertions: Insertions,
    private readonly unit: Unit,
    private readonly reach: Reach,
  ) {}

  addAll(): void {
    const { structures, calls } = this.unit.analysis;
    for (const site of structures) if (site.offset !== undefined) this.structure(site);
    for (const call of calls) if (call.site.offset !== undefined) this.call(call);
  }

  private structure(site: Site): void {
    const { node } = site;
    switch (node.type) {
      case 'Statement':
        this.insertions.around(site, '', ` ${backgroundProbe(site, node.command.type === 'Pipeline')};`);
        break;
      case 'Coproc':
        this.insertions.group(site, '', backgroundProbe(site, false));
        break;
      case 'ProcessSubstitution':
        if (node.script && (node.operator === '>' || this.mayAssert(site) === 'yes')) this.relay(site, node.script);
        break;
      case 'Subshell':
        this.subshellBody(site, node.body);
        break;
      case 'CommandExpansion':
        if (node.script && node.script.source === undefined) this.subshellBody(site, node.script);
        break;
      case 'Pipeline':
        for (const command of node.commands.length > 1 ? node.commands : []) {
          const span = spanOf(site, command);
          if (command.type !== 'Subshell' && this.needsWatching(site, span))
            this.insertions.group(
              span,
              this.subshell(span, command === node.commands.at(-1) ? ' last' : ''),
              probe('finished'),
            );
        }
        break;
      case 'Redirected':
        if (LOOP.test(node.command.type) || this.mayAssert(site) === 'yes')
          this.redirections(site, node.redirects, spanOf(site, node.command));
    }
  }

  private call(call: Call): void {
    const { site, program, args } = call;
    const { name, suffix, prefix, redirects } = site.node;
    if (isSource(call)) this.source(call);
    else if (program === 'eval') this.evaluation(call);
    else if (name?.value === 'exec' ? site.node.args.length > 0 : program === 'exit' && name?.value !== 'exit')
      this.insertions.group(site, probe('leave'));
    else if (/^(exec|mapfile|readarray)$/.test(name?.value ?? '')) this.input(site, redirects);
    else if (redirects.length > 0 && prefix.length === 0 && this.reach.asserts([call], this.unit) === 'yes') {
      const last = suffix[args.length - 1] ?? (name as SyntaxNode);
      const areLast = redirects.every((redirect) => redirect.pos >= last.end) && site.node.args.length === args.length;
      if (areLast) this.redirections(site, redirects, { from: site.from, to: spanOf(site, last).to });
    }
  }

  /** A redirection that fails keeps its whole block from running. */
  private redirections(site: Site, redirects: readonly SyntaxNode[], inner: Span): void {
    if (!redirects.some(opensFile) || isTested(site) || this.startsWithPipeStatus(site)) return;
    this.insertions.group(site, probe(`redirecting ${this.keyOf(site)}`));
    this.insertions.group(inner, probe(`redirected ${this.keyOf(site)}`));
  }

  /** These commands open the input of a later loop, which would have nothing to check without it. */
  private input(site: Site, redirects: readonly SyntaxNode[]): void {
    if (isTested(site) || !redirects.some((one) => one.type === 'Redirect' && one.operator === '<' && opensFile(one)))
      return;
    this.insertions.group(site, probe(`redirecting ${this.keyOf(site)}`), probe(`opened ${this.keyOf(site)}`));
  }

  private keyOf({ from }: Span): string {
    return `${this.unit.analysis.lineAt(from)}.${from}`;
  }

  /** Whether it reads PIPESTATUS before it has run a command, so that a probe at its start would change what it reads. */
  private startsWithPipeStatus({ from, to }: Span): boolean {
    const [first] = this.unit.analysis.callsIn(from, to);
    return this.textOf({ from, to: first?.site.to ?? to }).includes('PIPESTATUS');
  }

  private subshellBody(site: Site, { commands }: CompoundList | ParsedScript): void {
    const [first, last] = [commands[0], commands.at(-1)];
    if (!first || !last || !this.needsWatching(site, site)) return;
    const span = { from: spanOf(site, first).from, to: spanOf(site, last).to };
    this.insertions.around(span, `${this.subshell(span)}; `, `${separatorAfter(last)} ${probe('finished')}`);
  }

  private subshell({ from }: Span, place: string = ''): string {
    return probe(`subshell ${this.unit.analysis.lineAt(from)}${place}`);
  }

  /** A job that the plan kills looks like one that died. And bash 5.2 misreads what follows a heredoc in `$(…)`. */
  private needsWatching(site: Site, span: Span): boolean {
    if (this.mayAssert(span) !== 'yes' || isInBackground(site) || this.startsWithPipeStatus(span)) return false;
    return site.node.type !== 'CommandExpansion' || !holds(site.node, ({ type }) => type === 'HereDoc');
  }

  private relay(site: Site, { commands: [first] }: ParsedScript): void {
    if (first) this.insertions.around(spanOf(site, first), `${probe('relay')}; `, '');
  }

  private source({ site, args: [path = ''] }: Call): void {
    if (this.reach.codebase.isOurs(path)) return;
    const word = site.node.args.find((arg) => arg.type === 'Word' && arg.value === path);
    const isOnePath =
      word &&
      !/^-|\n/.test(word.text) &&
      !holds(word, ({ type }) => /^(Glob|BraceExpansion|ExtendedGlob|ProcessSubstitution)$/.test(type));
    const opening = isOnePath ? probe(`source ${isTested(site) ? 'tested' : 'plain'}`, word.text) : '';
    this.insertions.group(site, opening, probe('sourced'));
    // Where there is no hook, the word stands as it was written.
    if (isOnePath)
      this.insertions.around(spanOf(site, word), '${_warden_hook+"$_warden_path"} ${_warden_nothing-', '}');
  }

  private evaluation({ site, args }: Call): void {
    const words = site.node.args;
    const [first, last] = [words[0], words.at(-1)];
    // What a program prints for eval may well set an alias or an option, and then must not be read as one block.
    if (
      !first ||
      !last ||
      site.node.name?.value !== 'eval' ||
      isTested(site) ||
      /^--|\$\(|`|alias|shopt/.test(args.join(' '))
    )
      return;
    this.insertions.group(site, probe('eval $-'), probe(`after_eval ${this.unit.analysis.lineAt(site.from)}`));
    const span = { from: spanOf(site, first).from, to: spanOf(site, last).to };
    this.insertions.around(span, '"${_warden_head[@]}" ', ' "${_warden_tail[@]}"');
  }

  private mayAssert({ from, to }: Span): Maybe {
    return this.reach.asserts(this.unit.analysis.callsIn(from, to), this.unit);
  }

  private textOf({ from, to }: Span): string {
    return this.unit.analysis.code.slice(from, to);
  }
}

function opensFile(redirect: SyntaxNode): boolean {
  return (
    redirect.type === 'Redirect' &&
    !redirect.operator.endsWith('&') &&
    !/^(\/dev\/|[<>]\()/.test(redirect.target?.value ?? '')
  );
}

/** Whether the job can assert is decided when it starts, since its functions may come from a file sourced by then. */
function backgroundProbe({ from, to }: Span, isPipeline: boolean): string {
  return probe(`${isPipeline ? 'pipeline' : 'background'} ${from} ${to}`);
}

export function spanOf({ offset = 0 }: Site, node: SyntaxNode): Span {
  return { from: node.pos + offset, to: node.end + offset };
}
