import { displayPath } from '../base/files.ts';
import { scanPieces } from '../base/pieces.ts';
import { Terminal } from '../base/terminal.ts';
import { cell, duration, fromBytes, indent, oneLine, plural, printable, shorten } from '../base/text.ts';
import {
  describeCounts,
  outcomeOf,
  type PlanReport,
  type Reporter,
  type Result,
  type RunEvent,
  type RunReport,
} from '../events/types.ts';
import { logEnd } from './log.ts';
import { bareDetail, locationOf } from './place.ts';

const FAILURES_SHOWN = 100;
const LOG_LINES_SHOWN = 20;
const PROGRESS_EVERY_MS = 10_000;

export interface ConsoleOptions {
  stream: NodeJS.WriteStream;
  /** `stream` shows output as it comes; `replay` shows it when its plan ends, so that it stays in one piece. */
  verbose?: 'stream' | 'replay';
}

interface Pending {
  lines: string[];
  startedAt: number;
  printedOutput: boolean;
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
          printedOutput: false,
          progressPrintedAt: Date.now() - PROGRESS_EVERY_MS + 2000,
        });
        if (isStreaming) terminal.print(terminal.colors.dim(`RUN  ${printable(event.plan.id)}`));
        if (terminal.isLive) this.ticker ??= setInterval(() => this.showLive(), 100).unref();
        break;
      case 'output':
        if (pending) pending.printedOutput = true;
        if (isStreaming) this.printOutput(fromBytes(event.bytes));
        break;
      case 'result':
        if (isStreaming) this.printOutput(`  ${event.result.status} ${event.result.name}`);
        this.result(event.plan, event.result, pending);
        break;
      case 'note':
        if (pending && event.plan.path) pending.lines.push(indent(printable(event.text), '  '));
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
        this.runFinished(event.run);
    }
  }

  /** Prefixed, so that no line of it can be taken for a result or a CI command. */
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
    const { red, yellow, green, dim } = this.terminal.colors;
    const name = cell(result.name);
    const detail = printable(shorten(bareDetail(result), result.status === 'fail' ? 4000 : 1000));
    let text: string;
    if (result.status === 'fail') {
      const place = locationOf(plan, result, displayPath);
      text = [`  ${red('✗')} ${name}${place && `  ${dim(place)}`}`, ...(detail ? [indent(detail, '      ')] : [])].join(
        '\n',
      );
    } else
      text = `  ${result.status === 'skip' ? yellow('- skipped') : green('✓')} ${name}${detail && `: ${oneLine(detail)}`}`;
    if (pending) pending.lines.push(text);
    else
      this.terminal.print(
        `${result.status === 'fail' ? red('FAIL') : yellow('SKIP')} ${printable(plan.id)}, late, from a background process\n${text}`,
      );
  }

  private planFinished(plan: PlanReport, pending: Pending | undefined): void {
    const { red, yellow, green, dim } = this.terminal.colors;
    const outcome = outcomeOf(plan);
    const label = outcome === 'fail' ? red('FAIL') : outcome === 'pass' ? green('PASS') : yellow('SKIP');
    const facts = plan.skipped ? `(${plan.skipped})` : `(${describeCounts(plan.counts)}) ${duration(plan.ms)}`;
    if (this.options.verbose === 'replay' && pending) {
      this.terminal.print(dim(`RUN  ${printable(plan.id)}`));
      scanPieces(plan.log, (piece) => this.printOutput(piece.replace(/^WARDEN_RESULT .*\n/gm, '')));
    }
    const lines = [`${label} ${printable(plan.id)} ${dim(facts)}`].concat(pending?.lines ?? []);
    if (outcome === 'fail' && plan.path) {
      if (plan.counts.fail > FAILURES_SHOWN)
        lines.push(`  and ${plural(plan.counts.fail - FAILURES_SHOWN, 'more failure')} in the log`);
      if (pending?.printedOutput && !this.options.verbose) {
        lines.push(
          dim('  The end of the log:'),
          ...logEnd(plan.log, LOG_LINES_SHOWN).map((line) => `  ${dim('│')} ${line}`),
        );
      }
      lines.push(`  Log:   ${displayPath(plan.log)}`, `  Rerun: ${plan.rerun}`);
    }
    this.terminal.print(lines.join('\n'));
  }

  private runFinished(run: RunReport): void {
    const { red, green, dim, bold } = this.terminal.colors;
    const named = (outcome: string): string =>
      printable(run.plans.flatMap((plan) => (outcomeOf(plan) === outcome ? [plan.id] : [])).join(', '));
    const [failed, unreached] = [named('fail'), named('not-reached')];
    const lines = [
      '',
      ...(run.stopped ? [red(`Stopped: ${printable(run.stopped)}`)] : []),
      ...(unreached ? [`Not reached: ${unreached}`] : []),
      ...(failed && run.plans.length > 1 ? [red(`Failed: ${failed}`)] : []),
      ...(run.failOnSkip && run.counts.skip > 0 ? [red('Skips fail this run (--fail-on-skip).')] : []),
      bold((run.passed ? green : red)(`Total: ${describeCounts(run.counts)}`)),
      dim(`Run ${run.id} took ${duration(run.ms)}; summary in ${displayPath(run.summaryPath)}`),
    ];
    this.terminal.print(lines.join('\n'));
  }
}
