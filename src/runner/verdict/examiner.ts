// Finds the faults of one attempt, from what its probes report and what bash says.

import { basename } from 'node:path';
import type { Ending } from '../../machine/process/shell.ts';
import { isSource, mentionsResults, scriptWordOf } from '../../project/bash/call-graph.ts';
import type { Place, Unit } from '../../project/bash/codebase.ts';
import { outcomeOf } from '../../project/vocabulary/counters.ts';
import type { Fault, ResultSink } from '../../records/events/attempt-event.ts';
import type { Counts } from '../../records/events/status.ts';
import type { Result } from '../../records/events/types.ts';
import { filesOpenedBy } from '../instrument/error-probes.ts';
import { unknownHelperMessage } from './complaints.ts';
import { type Drop, DroppedCode } from './dropped.ts';
import { assertionPassedOver } from './early-exit.ts';
import { type Clues, faultOfEnding } from './faults.ts';
import { LineFinder } from './likely-line.ts';
import type { Departure, ShellError } from './reports.ts';
import type { Scripts } from './scripts.ts';
import { ShellErrors, type Started } from './shell-errors.ts';

const CANNOT_OPEN = /^(.*): (No such file or directory|Permission denied|Is a directory|ambiguous redirect)$/;

export class Examiner {
  readonly clues: Clues;
  private readonly dropped: DroppedCode;
  private readonly shellErrors: ShellErrors;
  private readonly lineFinder = new LineFinder();
  private readonly unknownHelpers = new Set<string>();
  private readonly echoes: Fault[] = [];
  hasEnded = false;

  constructor(
    readonly scripts: Scripts,
    private readonly firstLine: number,
    private readonly counts: () => Counts,
    private readonly emit: ResultSink,
  ) {
    this.dropped = new DroppedCode(scripts);
    this.shellErrors = new ShellErrors(scripts);
    this.clues = { errorStatuses: this.shellErrors.statuses, lastLine: firstLine, hasSkippedLast: false };
  }

  /** Inside a trap, bash counts lines from the start of the trap's own text. */
  inPlan(lines: readonly number[]): number[] {
    return lines.filter((line) => line >= this.firstLine);
  }

  /** Leaves out the lines inside the plan's own `fail`, which are the same for each of its checks. */
  outsideCounters(lines: readonly number[] | undefined): readonly number[] | undefined {
    const { analysis } = this.scripts.callGraph.plan;
    const isInCounter = (line: number): boolean =>
      analysis
        .callsIn(analysis.startOfLine(line), analysis.startOfLine(line + 1))
        .some(({ within = '' }) => outcomeOf(within));
    return lines?.filter((line, at) => at === lines.length - 1 || !isInCounter(line));
  }

  codeDropped(drop: Drop): void {
    this.report(this.dropped.dropped({ ...drop, lines: this.inPlan(drop.lines) }, this.clues.lastLine));
  }

  jobStarted(job: Started): void {
    this.shellErrors.jobStarted(job);
  }

  jobEnded(pid: number, status: number): void {
    this.report(this.shellErrors.jobEnded(pid, status));
  }

  sawResult({ status, lines = [], isKnown }: Result): void {
    const { clues } = this;
    clues.lastLine = lines.at(-1) ?? clues.lastLine;
    if (!clues.way) clues.hasSkippedLast = status === 'skip' && !isKnown;
  }

  /** Bash complained of a line of the plan, or of a copy of a sourced file. */
  complaint(path: string, line: number, said: string): void {
    const { scripts } = this;
    const name = path === scripts.planPath ? undefined : scripts.nameAt(path);
    const complaint = name
      ? { line: this.likelyLine(basename(name)), message: `${name}: ${said} (its line ${line})` }
      : { line, message: said };
    this.clues.lastComplaint = complaint;
    // After the plan's end, a job that is killed as it starts can still run the EXIT trap by accident.
    if (!this.clues.way || this.hasEnded) this.dropped.complaint(complaint, said, lineOf(scripts.unitAt(path), line));
  }

  /** A script of checks that the plan runs has no probes, so only bash's messages show what it passed over. */
  childComplaint(file: string, line: number, said: string): void {
    const { callGraph } = this.scripts;
    const script = callGraph.calls
      .filter(({ item }) => !isSource(item) && basename(scriptWordOf(item) ?? '') === basename(file))
      .map((found) => callGraph.scriptOf(found))
      .find((unit): unit is Unit => typeof unit === 'object' && mentionsResults(unit.analysis.code));
    if (!script) return;
    const lines = [this.likelyLine(basename(file))];
    this.dropped.complaint(
      { line: lines[0] as number, message: `${file}: ${said} (its line ${line})` },
      said,
      lineOf(script, line),
    );
    const [, name] = CANNOT_OPEN.exec(said) ?? [];
    const place = name === undefined ? undefined : openerAt(script, line);
    if (name === undefined || !place) return;
    const stack = [{ file: script.path ?? '', line, callee: '', within: '' }];
    const kind =
      place.site.node.type === 'Command' && /^(source|\.)$/.test(place.site.node.name?.value ?? '')
        ? 'unsourced'
        : 'unopened';
    this.report(
      this.shellErrors.judge({ kind, name, status: 1, stack, lines, options: [], cwd: '/', child: '' }, place),
    );
  }

  /** Takes the name of a command that a shell other than the plan's own did not find. */
  notFound(command: string): void {
    const message = this.unknownHelpers.has(command) ? undefined : unknownHelperMessage(command);
    if (message) this.report({ name: '_unknown_helper', message, lines: [this.likelyLine(command)] });
  }

  /** Gives the verdict on how the plan's bash ended. */
  conclude(ending: Ending, timeoutMs: number): void {
    const { clues, scripts } = this;
    for (const fault of ending.cause ? [] : this.dropped.remaining(clues.way?.kind === 'end')) this.report(fault);
    if (this.counts().fail === 0) for (const fault of this.echoes) this.emit({ type: 'fault', fault });
    const { analysis } = scripts.callGraph.plan;
    const passedOver = (): string | undefined => this.passedOver();
    this.report(faultOfEnding(clues, { ending, counts: this.counts(), analysis, timeoutMs, passedOver }));
    this.hasEnded = true;
  }

  /** Reports complaints that came after the plan's end, since a background job's error shows only in its message. */
  outputEnded(): void {
    if (this.hasEnded) for (const fault of this.dropped.remaining(false)) this.report(fault);
  }

  likelyLine(name: string): number {
    return this.lineFinder.find(name, this.clues.lastLine, this.scripts.callGraph.plan.analysis);
  }

  /** Returns whether the error fails the plan, which it does unless the plan handles it. */
  shellError(shellError: ShellError): boolean {
    const fault = this.shellErrors.judge({ ...shellError, lines: this.inPlan(shellError.lines) });
    if (shellError.kind === 'not-found') this.unknownHelpers.add(shellError.name);
    const hint =
      shellError.child === undefined || shellError.stack.at(-1)?.file === ''
        ? shellError.name
        : basename(shellError.stack.at(-1)?.file ?? '');
    // A try is judged by its status as well, and must leave nothing for the plan's end.
    if (fault?.mayEcho && shellError.inTry) fault.mayEcho = false;
    this.report(fault && { ...fault, lines: fault.lines.length > 0 ? fault.lines : [this.likelyLine(hint)] });
    return fault !== undefined;
  }

  report(fault: Fault | undefined): void {
    if (fault?.mayEcho && !this.hasEnded) this.echoes.push(fault);
    else if (fault && !(fault.mayEcho && this.counts().fail > 0)) this.emit({ type: 'fault', fault });
  }

  depart(departure: Departure): void {
    // The first way out counts, unless it was an `exec`, which must have failed if the plan has gone on.
    if (this.clues.way && this.clues.way.kind !== 'exec') return;
    const lines = this.inPlan(departure.lines);
    // In bash 4, only a line number from before the plan's first line shows that an `exit` is in a trap.
    const isInTrap = departure.kind === 'exit' && lines.length < departure.lines.length;
    this.clues.way = { ...departure, kind: isInTrap ? 'trap' : departure.kind, lines };
  }

  private passedOver(): string | undefined {
    const { scripts } = this;
    const { way, lastLine } = this.clues;
    const stack = way?.stack.flatMap(({ file, line, callee }) => {
      const unit = scripts.unitAt(file);
      return unit ? [{ line, callee, unit }] : [];
    });
    const { callGraph } = scripts;
    const found = assertionPassedOver(
      stack?.length ? stack : [{ unit: callGraph.plan, line: lastLine, callee: '' }],
      callGraph,
    );
    return found && scripts.describe(found.unit, found.line);
  }
}

function lineOf(unit: Unit | undefined, line: number): string {
  return unit?.analysis.code.split('\n', line)[line - 1] ?? '';
}

/** The command at this line that opens or sources a file. Bash gives a loop's last line. */
function openerAt(unit: Unit, line: number): Place | undefined {
  const { analysis } = unit;
  const openers = [
    ...analysis.calls.flatMap((call) =>
      isSource(call) || filesOpenedBy(call.site.node.redirects).length > 0 ? call.site : [],
    ),
    ...analysis.structures.filter(({ node }) => node.type === 'Redirected' && filesOpenedBy(node.redirects).length > 0),
  ];
  const site = openers.find(({ from, to }) => analysis.lineAt(from) <= line && line <= analysis.lineAt(to));
  return site && { unit, site };
}
