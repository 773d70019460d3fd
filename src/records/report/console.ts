import { displayPath } from '../../base/files.ts';
import { scanPieces } from '../../base/pieces.ts';
import { Terminal } from '../../base/terminal.ts';
import { cell, duration, fromBytes, indent, listSome, oneLine, plural, printable, shorten } from '../../base/text.ts';
import { type Evidence, maskEvidence } from '../events/evidence.ts';
import { describeCounts } from '../events/status.ts';
import { isFlaky, outcomeOf, type PlanReport, type Reporter, type Result, type RunEvent } from '../events/types.ts';
import { describeBriefly } from './evidence.ts';
import { locationOf } from './place.ts';
import type { RedPlan } from './red-plans.ts';
import { formatVerdict } from './verdict.ts';

const FAILURES_SHOWN = 100;
/** The console shows evidence for this many of a plan's failures. The reports have the rest. */
const EXPLAINED = 5;
const PROGRESS_EVERY_MS = 10_000;
/** When at least this many plans only skip, they share one line. */
const FOLDED_FROM = 4;

export interface ConsoleOptions {
  stream: NodeJS.WriteStream;
  /** `stream` shows output as it comes; `replay` shows it when its plan ends, so that it stays in one piece. */
  verbose?: 'stream' | 'replay';
  foldsSkips?: boolean;
  /** A plan's lines are masked once more as they are printed, with what has been learnt since. */
  mask(text: string): string;
}

interface Pending {
  /** The plan's lines are functions, since their text is made only when the plan has ended. */
  lines: (() => string)[];
  hasFailure?: boolean;
  skipReason?: string;
  startedAt: number;
  /** The evidence that stands in `lines` already, and the number of failures that it belongs to. */
  shown: Set<string>;
  explained: number;
  evidence: Evidence[];
  progress?: string;
  progressPrintedAt: number;
}

export function consoleReporter(options: ConsoleOptions): Reporter {
  const view = new ConsoleView(options);
  return (event) => view.handle(event);
}

class ConsoleView {
  private readonly terminal: Terminal;
  private readonly running = new Map<PlanReport, Pending>();
  /** The plans that only skipped, held back until the run ends. */
  private readonly folded: { id: string; reason: string; text: string }[] = [];
  private readonly firstFailures = new Map<PlanReport, Result>();
  private ticker?: NodeJS.Timeout;

  constructor(private readonly options: ConsoleOptions) {
    this.terminal = new Terminal(options.stream);
  }

  handle(event: RunEvent): void {
    const { terminal } = this;
    const isStreaming = this.options.verbose === 'stream';
    const pending = 'plan' in event ? this.running.get(event.plan) : undefined;
    switch (event.type) {
      case 'notice':
        terminal.print(terminal.colors.yellow(printable(event.text)));
        break;
      case 'plan-started':
        this.running.set(event.plan, {
          lines: [],
          startedAt: Date.now(),
          shown: new Set(),
          explained: 0,
          evidence: [],
          progressPrintedAt: Date.now() - PROGRESS_EVERY_MS + 2000,
        });
        if (isStreaming) terminal.print(terminal.colors.dim(`RUN  ${printable(event.plan.id)}`));
        if (terminal.isLive) this.ticker ??= setInterval(() => this.showLive(), 100).unref();
        break;
      case 'attempt-started':
        if (pending) this.attemptStarted(event.plan, pending);
        break;
      case 'output':
        if (isStreaming) this.printOutput(fromBytes(event.bytes));
        break;
      case 'result':
        if (isStreaming) this.printOutput(`  ${event.result.status} ${event.result.name}`);
        this.result(event.plan, event.result, pending);
        break;
      case 'evidence':
        pending?.evidence.push(...event.evidence);
        break;
      case 'note':
        if (pending && event.plan.path)
          pending.lines.push(() => indent(printable(this.options.mask(event.text)), '  '));
        else terminal.print(printable(event.text));
        break;
      case 'progress':
        if (pending) this.progress(event.plan, event.text, pending);
        break;
      case 'plan-finished':
        this.running.delete(event.plan);
        this.showLive();
        this.planFinished(event.plan, pending);
        break;
      case 'run-finished':
        clearInterval(this.ticker);
        terminal.show([]);
        this.printFolded(event.summaryPath !== undefined);
        terminal.print(`\n${formatVerdict(event.run, this.redPlans(event.plans), event.summaryPath, terminal.colors)}`);
    }
  }

  private redPlans(plans: readonly PlanReport[]): RedPlan[] {
    const { mask } = this.options;
    return plans.flatMap((plan) => {
      const first = this.firstFailures.get(plan);
      const failures = plan.counts.fail;
      return first && failures > 0
        ? { plan: plan.id, name: mask(first.name), detail: mask(first.detail), failures }
        : [];
    });
  }

  /** Prefixes each line of output, so that none can be taken for a result or a CI command. */
  private printOutput(text: string): void {
    this.terminal.print(indent(printable(text.replace(/\n$/, '')), '  │ '));
  }

  private progress(plan: PlanReport, text: string, pending: Pending): void {
    pending.progress = printable(oneLine(text));
    if (this.terminal.isLive || Date.now() - pending.progressPrintedAt < PROGRESS_EVERY_MS) return;
    pending.progressPrintedAt = Date.now();
    this.terminal.print(`...  ${printable(plan.id)}: ${pending.progress}`);
  }

  private showLive(): void {
    const { cyan, dim } = this.terminal.colors;
    this.terminal.show(
      [...this.running].flatMap(([plan, { startedAt, progress }]) => [
        `${cyan('RUN ')} ${cell(plan.id, Math.max(12, (this.options.stream.columns || 80) - 48))} ${dim(`(${describeCounts(plan.counts)}) ${duration(Date.now() - startedAt)}`)}`,
        ...(progress ? [`     ${progress}`] : []),
      ]),
    );
  }

  private result(plan: PlanReport, result: Result, pending: Pending | undefined): void {
    if (result.status === 'fail' && plan.counts.fail === 1) this.firstFailures.set(plan, result);
    // A lone command has few results, and they are its answer.
    if (plan.skipped || (result.status === 'pass' && plan.path)) return;
    if (result.status === 'fail' && plan.counts.fail > FAILURES_SHOWN) return;
    if (pending) {
      if (result.status === 'skip') pending.skipReason ??= result.detail;
      const attempt = plan.attempts.length;
      const lines = [
        () => this.describeResult(plan, result, plan.attempts.length > 1 ? attempt : undefined),
        ...this.newEvidence(result, pending),
      ];
      // The first failure goes to the top, since it matters more than the skips before it.
      if (result.status === 'fail' && !pending.hasFailure) pending.lines.unshift(...lines);
      else pending.lines.push(...lines);
      pending.hasFailure ||= result.status === 'fail';
    } else {
      const { red, yellow } = this.terminal.colors;
      const label = result.status === 'fail' ? red('FAIL') : yellow('SKIP');
      this.terminal.print(`${label} ${printable(plan.id)}, after its end\n${this.describeResult(plan, result)}`);
    }
  }

  private newEvidence({ evidence = [] }: Result, pending: Pending): (() => string)[] {
    const keyOf = ({ title, text }: Evidence): string => title + text;
    const fresh = this.toShow(evidence).filter((one) => !pending.shown.has(keyOf(one)));
    if (fresh.length === 0 || ++pending.explained > EXPLAINED) return [];
    for (const one of fresh) pending.shown.add(keyOf(one));
    // An error in a log says more than the page that it has led to.
    const isTerse = fresh.some(({ isError }) => isError);
    return fresh.map((one) => () => this.describeEvidence(one, '      ', isTerse));
  }

  /** A verbose run has printed the plan's output already. */
  private toShow(evidence: readonly Evidence[]): Evidence[] {
    return evidence.filter(({ kind }) => kind !== 'output' || !this.options.verbose);
  }

  private describeResult(plan: PlanReport, result: Result, attempt?: number): string {
    const { red, yellow, green, dim } = this.terminal.colors;
    const { mask } = this.options;
    const name = cell(mask(result.name)) + (attempt ? dim(` (attempt ${attempt})`) : '');
    const detail = printable(shorten(mask(result.detail), result.status === 'fail' ? 4000 : 1000));
    if (result.status !== 'fail')
      return `  ${result.status === 'skip' ? yellow('- skipped') : green('✓')} ${name}${detail && `: ${oneLine(detail)}`}`;
    const place = locationOf(plan.path && displayPath(plan.path), result);
    return `  ${red('✗')} ${name}${place && `  ${dim(place)}`}${detail && `\n${indent(detail, '      ')}`}`;
  }

  private describeEvidence(evidence: Evidence, prefix: string, isTerse: boolean = false): string {
    return indent(describeBriefly(maskEvidence(evidence, this.options.mask), isTerse), prefix);
  }

  private attemptStarted(plan: PlanReport, pending: Pending): void {
    pending.evidence = [];
    pending.startedAt = Date.now();
    if (this.options.verbose === 'stream')
      this.terminal.print(this.terminal.colors.dim(`RUN  ${printable(plan.id)}, attempt ${plan.attempts.length}`));
  }

  private planFinished(plan: PlanReport, pending: Pending | undefined): void {
    const { red, yellow, green, dim } = this.terminal.colors;
    const { mask, verbose, foldsSkips } = this.options;
    const outcome = outcomeOf(plan);
    const flaky = isFlaky(plan);
    const label =
      outcome === 'fail' ? red('FAIL') : flaky ? yellow('FLAKY') : outcome === 'pass' ? green('PASS') : yellow('SKIP');
    const failures = plan.attempts.filter(({ counts }) => counts.fail > 0).length;
    const attempts =
      plan.attempts.length > 1
        ? `; ${flaky && outcome === 'fail' ? 'flaky, ' : ''}failed ${failures} of ${plan.attempts.length} attempts`
        : '';
    const facts = plan.skipped
      ? `(${plan.skipped})`
      : `(${describeCounts(plan.counts)}${attempts}) ${duration(plan.ms)}`;
    if (verbose === 'replay' && pending) {
      this.terminal.print(dim(`RUN  ${printable(plan.id)}`));
      scanPieces(plan.draftLog, (piece) => this.printOutput(mask(piece.replace(/^WARDEN_RESULT .*\n/gm, ''))));
    }
    const lines = [`${label} ${printable(plan.id)} ${dim(facts)}`].concat(pending?.lines.map((line) => line()) ?? []);
    if (outcome === 'fail' && plan.path) {
      if (plan.counts.fail > FAILURES_SHOWN)
        lines.push(`  and ${plural(plan.counts.fail - FAILURES_SHOWN, 'more failure')} in the log`);
      for (const evidence of this.toShow(pending?.evidence ?? [])) lines.push(this.describeEvidence(evidence, '  '));
      lines.push(`  Log:   ${displayPath(plan.log)}`, `  Rerun: ${plan.rerun?.()}`);
    }
    const text = lines.join('\n');
    if (foldsSkips && outcome === 'skip' && !flaky && !plan.isWithheld)
      this.folded.push({ id: plan.id, reason: plan.skipped ?? pending?.skipReason ?? '', text });
    else this.terminal.print(text);
  }

  /** Prints the plans that only skipped. They share one line only if there is a summary that names them all. */
  private printFolded(hasSummary: boolean): void {
    const { folded, terminal } = this;
    if (folded.length < FOLDED_FROM || !hasSummary) {
      for (const { text } of folded) terminal.print(text);
      return;
    }
    const kind = folded.every(({ reason }) => /^pending\b/i.test(reason)) ? 'are pending' : 'only skipped';
    const names = listSome(
      folded.map(({ id }) => cell(id)),
      2,
    );
    terminal.print(
      `${terminal.colors.yellow('SKIP')} ${folded.length} plans ${kind} ${terminal.colors.dim(`(${names}; the summary names each)`)}`,
    );
  }
}
