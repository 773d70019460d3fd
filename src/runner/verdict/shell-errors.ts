// The one rule for errors: an error fails its plan unless its status reaches a condition, through any depth of calls.

import { resolve } from 'node:path';
import { shorten } from '../../base/text.ts';
import type { Call } from '../../project/bash/analyze.ts';
import { isDotenv, mentionsResults } from '../../project/bash/call-graph.ts';
import { type Place, readScript } from '../../project/bash/codebase.ts';
import { type Fate, fateOf } from '../../project/bash/fate.ts';
import { feedsChecks, mayFindNothing } from '../../project/bash/feeds.ts';
import { ancestry, type Site } from '../../project/bash/tree.ts';
import { HELPERS, helperIs } from '../../project/vocabulary/helpers.ts';
import type { Fault } from '../../records/events/attempt-event.ts';
import { unknownHelperMessage } from './complaints.ts';
import type { ShellError, Trace } from './reports.ts';
import type { Scripts } from './scripts.ts';

const SIGPIPE = 141;
/** The status of a search that finds nothing, and of xargs around one. */
const NO_MATCH = [1, 123];
const ADVICE = 'If the plan expects that, handle it with `||` or `if`';

export interface Started extends Trace {
  pid: number;
  site: number;
}

export class ShellErrors {
  /** The statuses of the errors that have failed the plan. */
  readonly statuses = new Set<number>();
  private readonly jobs = new Map<number, Started>();
  /** For each status, the plan's line of the last error with it. A probe further out sees the same error again. */
  private readonly lastLines = new Map<number, number | undefined>();
  /** The status that `stages` reported for the pipeline of a check's value, by the value's site. */
  private readonly stages = new Map<number | undefined, number>();

  constructor(private readonly scripts: Scripts) {}

  jobStarted(job: Started): void {
    this.jobs.set(job.pid, job);
  }

  /** A job's status is that of its last command, unless a signal ended it. */
  jobEnded(pid: number, status: number): Fault | undefined {
    const job = this.jobs.get(pid);
    const place = this.scripts.siteAt(job?.site);
    const last = place?.unit.analysis
      .callsIn(place.site.from, place.site.to)
      .findLast(({ site }) => isOuter(site, place));
    if (!job || !place || !last || status > 128) return undefined;
    return this.judge({ ...job, kind: 'failed', name: '', status }, { unit: place.unit, site: last.site });
  }

  judge(heard: ShellError, at: Place | undefined = this.scripts.siteAt(heard.site)): Fault | undefined {
    const { kind, name, lines, site } = heard;
    if (kind === 'stages') return void this.stages.set(site, heard.status);
    const shellError =
      kind === 'silent' ? { ...heard, status: Math.max(heard.status, this.stages.get(site) ?? 0) } : heard;
    if (kind === 'silent' && shellError.status === 0) return undefined;
    const helper = kind === 'not-found' && unknownHelperMessage(name);
    const status = kind === 'not-found' ? 127 : shellError.status;
    if (helper) return this.note(status, { name: '_unknown_helper', message: helper, lines });
    if (
      kind !== 'not-found' &&
      !shellError.inTry &&
      status > 1 &&
      this.lastLines.has(status) &&
      this.lastLines.get(status) === lines.at(-1)
    )
      return undefined;
    const [first] = shellError.stack;
    const places = at ? [at] : first ? this.scripts.callsAt({ ...first, callee: name }, shellError) : [];
    const what = this.describe(shellError, places[0]);
    if (!what || (kind !== 'silent' && !this.failsPlan(shellError, places))) return undefined;

    const origin = places[0] && this.scripts.locate(places[0]);
    const isInPlan = origin?.unit === this.scripts.callGraph.plan;
    const where =
      origin && !isInPlan && origin.unit.path ? ` (${this.scripts.describe(origin.unit, origin.line)})` : '';
    return this.note(
      shellError.inTry ? 0 : status,
      {
        name: kind.startsWith('un') ? '_syntax' : '_error',
        message: `${what}${where}${what.includes('\n') ? '\n' : '. '}${ADVICE}`,
        mayEcho: status === 1 && (kind === 'ended' || kind === 'failed'),
        lines: isInPlan && shellError.child === undefined ? [origin.line, ...lines.slice(1)] : lines,
      },
      lines.at(-1),
    );
  }

  private note(status: number, fault: Fault, line: number | undefined = fault.lines.at(-1)): Fault {
    this.statuses.add(status);
    this.lastLines.set(status, line);
    return fault;
  }

  /** Puts an error in words, or returns undefined if it is not one that can fail a plan. */
  private describe(shellError: ShellError, place: Place | undefined): string | undefined {
    const { kind, name, status } = shellError;
    const text = place
      ? `\`${shorten(place.unit.analysis.textOf(place.site.node, place.site).split('\n', 1)[0] ?? '', 100)}\``
      : name;
    switch (kind) {
      case 'not-found':
        return `${name}: command not found`;
      case 'unopened':
        return `a redirection failed, so this command never ran: ${name ? `cannot open ${name}` : 'its file has no name'}`;
      case 'unsourced':
        // A dotenv file holds settings and no checks.
        return isDotenv(name) ? undefined : `cannot source ${name}: No such file, or it cannot be read`;
      case 'unparsed':
        return `the code of an eval did not run: ${name}`;
      case 'helper':
        return name;
      case 'silent':
        // A command that was not found has been reported already.
        return !place ||
          status === 127 ||
          (NO_MATCH.includes(status) && mayFindNothing(place.site, place.unit, this.scripts.callGraph))
          ? undefined
          : `${text} failed with status ${status} and printed nothing, so the check that it gives a value has nothing to compare`;
      case 'ended':
        return place && this.describeEnd(place, status, text);
      case 'failed': {
        const call = place && callAt(place);
        // A function's status comes from a command inside it, which has been reported already.
        if (!call || HELPERS.has(call.path) || this.scripts.callGraph.callsOf(name || call.path).length > 0)
          return undefined;
        if (status === 126 || status === 127) return `${text} could not be run (status ${status})`;
        return status !== SIGPIPE && this.runsChecks(call, place, shellError)
          ? `${text} ended with status ${status}, so some of its checks may not have run`
          : undefined;
      }
    }
  }

  private describeEnd({ unit, site }: Place, status: number, text: string): string | undefined {
    const { callGraph } = this.scripts;
    if (!feedsChecks(site, unit, callGraph))
      return callGraph.asserts(unit.analysis.callsIn(site.from, site.to), unit) === 'yes' ||
        status === 126 ||
        status === 127
        ? `set -e ended a subshell with status ${status}, so some of its checks may not have run`
        : undefined;
    if (status === SIGPIPE || (NO_MATCH.includes(status) && mayFindNothing(site, unit, callGraph))) return undefined;
    return `${text} failed with status ${status}, so the checks that it feeds may have had nothing to check`;
  }

  private runsChecks(call: Call, { unit }: Place, { name, cwd }: ShellError): boolean {
    const { callGraph } = this.scripts;
    if (callGraph.asserts(unit.analysis.callsIn(call.site.from, call.site.to), unit) === 'yes') return true;
    const path = resolve(cwd, name);
    const script = name && /\.(ba)?sh$/.test(name) ? this.scripts.read(path) : undefined;
    return script
      ? callGraph.scriptAsserts(script) === 'yes'
      : mentionsResults(readScript(this.scripts.machine.pathOf(path)) ?? '');
  }

  /** Follows the status outwards, one frame at a time. Where a frame could be several calls, the worst counts. */
  private failsPlan(shellError: ShellError, innermost: readonly Place[]): boolean {
    const { scripts } = this;
    let fate: Fate = 'returned';
    for (const [depth, frame] of shellError.stack.entries()) {
      if (scripts.isHelper(frame)) fate = helperIs('tests', frame.within) ? 'handled' : 'returned';
      else {
        const places = depth === 0 ? innermost : scripts.callsAt(frame, shellError);
        const fates = places.map((place) => this.fateAt(place, shellError));
        fate =
          fates.length === 0 || fates.includes('dropped')
            ? 'dropped'
            : fates.includes('returned')
              ? 'returned'
              : 'handled';
      }
      if (fate !== 'returned') break;
    }
    if (shellError.child === undefined) return fate !== 'handled';
    // What a child shell returns is judged where the plan runs it.
    return fate === 'dropped' && (shellError.kind === 'helper' || this.isScriptOfChecks(shellError));
  }

  private fateAt({ unit, site }: Place, trace: Trace): Fate {
    const { callGraph } = this.scripts;
    const fate = fateOf(site, {
      analysis: unit.analysis,
      options: trace.options,
      bodyOf: (name) => callGraph.bodyOf(name),
    });
    const leavesEval =
      fate === 'returned' && unit.caller && ![...ancestry(site)].some(([, { node }]) => node.type === 'Function');
    return leavesEval && unit.caller ? this.fateAt(unit.caller, trace) : fate;
  }

  private isScriptOfChecks(trace: Trace): boolean {
    const outermost = trace.stack.at(-1);
    const unit = outermost && this.scripts.unitOf(outermost, trace);
    return unit !== undefined && this.scripts.callGraph.scriptAsserts(unit) === 'yes';
  }
}

function callAt({ unit, site }: Place): Call | undefined {
  return unit.analysis.callsIn(site.from, site.to).find((call) => call.site.node === site.node);
}

/** Whether a command is directly part of a job, and not nested in a word of one of the job's commands. */
function isOuter(site: Site, job: Place): boolean {
  for (const [, { node }] of ancestry(site)) {
    if (node === job.site.node) return true;
    if (node.type === 'Command' || node.type === 'Word') return false;
  }
  return false;
}
