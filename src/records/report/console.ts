import { displayPath } from '../../base/files.ts';
import { scanPieces } from '../../base/pieces.ts';
import { Terminal } from '../../base/terminal.ts';
import { cell, duration, fromBytes, indent, listSome, oneLine, plural, printable, shorten } from '../../base/text.ts';
import { type Evidence, maskEvidence } from '../events/evidence.ts';
import { describeCounts } from '../events/status.ts';
import { isFlaky, outcomeOf, type PlanReport, type Reporter, type Result, type RunEvent } from '../events/types.ts';
import { describeBriefly } from './evidence.ts';
import { locationOf } from './place.ts';
import { formatVerdict } from './verdict.ts';

const FAILURES_SHOWN = 100;
const OUTPUT_LINES_SHOWN = 20;
const OUTPUT_KEPT = 16_000;
/** The console shows this many pieces of evidence for a plan's results. The reports have the rest. */
const EXCHANGES_SHOWN = 5;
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
  /** The index in `lines` just after the first failure and its evidence. */
  firstFailureEnd?: number;
  skipReason?: string;
  startedAt: number;
  /** The end of what the plan has printed. */
  output: string;
  /** The evidence that stands in `lines` already. */
  shown: Set<string>;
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
          output: '',
          shown: new Set(),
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
        if (pending && !event.isShown)
          pending.output = (pending.output + event.bytes.slice(-OUTPUT_KEPT)).slice(-OUTPUT_KEPT);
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
        terminal.print(`\n${formatVerdict(event.run, event.summaryPath, terminal.colors)}`);
    }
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
    // A lone command has few results, and they are its answer.
    if (plan.skipped || (result.status === 'pass' && plan.path)) return;
    if (result.status === 'fail' && plan.counts.fail > FAILURES_SHOWN) return;
    if (pending) {
      if (result.status === 'skip') pending.skipReason ??= result.detail;
      const attempt = plan.attempts.length;
      pending.lines.push(() => this.describeResult(plan, result, plan.attempts.length > 1 ? attempt : undefined));
      const isFirst = result.status === 'fail' && pending.firstFailureEnd === undefined;
      // The first failure moves to the top, since it matters more than the skips before it.
      if (isFirst) pending.lines.unshift(...pending.lines.splice(-1));
      if (isFirst) pending.firstFailureEnd = 1;
      for (const evidence of result.evidence ?? []) {
        const key = evidence.title + evidence.text;
        if (pending.shown.has(key) || pending.shown.size >= EXCHANGES_SHOWN) continue;
        pending.shown.add(key);
        // An error in a log says more than the page that it has led to.
        const describe = (): string =>
          this.describeEvidence(
            evidence,
            '      ',
            pending.evidence.some(({ isError }) => isError),
          );
        if (isFirst) pending.lines.splice((pending.firstFailureEnd as number)++, 0, describe);
        else pending.lines.push(describe);
      }
    } else {
      const { red, yellow } = this.terminal.colors;
      const label = result.status === 'fail' ? red('FAIL') : yellow('SKIP');
      this.terminal.print(`${label} ${printable(plan.id)}, after its end\n${this.describeResult(plan, result)}`);
    }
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
    pending.output = '';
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
      const printed = fromBytes(pending?.output ?? '')
        .trimEnd()
        .split('\n');
      // The first line of what is kept may be cut, and so hold half a secret.
      const text = mask(printed.slice((pending?.output.length ?? 0) < OUTPUT_KEPT ? 0 : 1).join('\n'))
        .split('\n')
        .slice(-OUTPUT_LINES_SHOWN)
        .join('\n');
      const output: Evidence[] = text && !verbose ? [{ kind: 'log', title: 'The end of its output', text }] : [];
      const evidenceWith = (isError: boolean): Evidence[] =>
        pending?.evidence.filter((one) => Boolean(one.isError) === isError) ?? [];
      const errors = evidenceWith(true).map((evidence) => this.describeEvidence(evidence, '      '));
      lines.splice(1 + (pending?.firstFailureEnd ?? 0), 0, ...errors);
      for (const evidence of [...output, ...evidenceWith(false)]) lines.push(this.describeEvidence(evidence, '  '));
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
