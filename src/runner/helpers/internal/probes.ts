// Handles the requests of the probes, which runner/instrument/ puts in a plan and runner/verdict/ makes sense of.
import { basename, resolve } from 'node:path';
import { toBytes } from '../../../base/text.ts';
import { stockCopyMessage } from '../../../project/home/library.ts';
import { type Departure, type ShellError, traceOf } from '../../verdict/reports.ts';
import { type Handler, inPlan } from '../core/context.ts';

/** Answers with the path of a copy of the sourced file that has probes. */
export const source: Handler = inPlan(async (request, { job, sourced, examiner }) => {
  const { path, code } = request.texts('path', 'code');
  const lineOf = (file: string): number[] => [examiner.likelyLine(basename(file))];
  if (job.callGraph.codebase.isStockCopy(resolve(path)))
    examiner.report({ name: '_usage', message: stockCopyMessage(path), lines: lineOf(path) });
  const file = await sourced.open(path, code, job.callGraph);
  if (file?.error)
    examiner.report({ name: '_syntax', message: `${file.name}: ${file.error}`, lines: lineOf(file.name) });
  return file?.copy && toBytes(file.copy);
});

/** Answers with `+` and the code with probes, or with `!` and what is wrong with it. */
export const evaluate: Handler = inPlan(async (request, { job, sourced }) => {
  const { text, error } = await sourced.evaluated(request.text('code'), request.number('site'), job.callGraph);
  return text ? toBytes(`+${text}`) : error && toBytes(`!${error}`);
});

export const departure: Handler = inPlan((request, { examiner }) =>
  examiner.depart({ kind: request.name as Departure['kind'], status: request.number('status'), ...traceOf(request) }),
);

/** Without a plan there is no verdict, and a helper's error is only shown. */
export const shellError: Handler = (request, { parts: { plan, emit } }) => {
  const kind = request.name as ShellError['kind'];
  const name = request.text('name');
  const { inTry } = request;
  const status = request.number('status');
  const site = request.number('site') || undefined;
  if (plan) plan.examiner.shellError({ kind, name, status, site, inTry, ...traceOf(request) });
  else if (kind === 'helper' && !inTry) emit({ type: 'note', text: name });
};

/** Bash gave up on the block or the subshell that starts at this site. */
export const dropped: Handler = inPlan((request, { examiner }) =>
  examiner.codeDropped({ what: request.text('what'), site: request.number('site'), lines: request.lines }),
);

/** A pipeline's pids go from `first` to `pid`. */
export const jobStarted: Handler = inPlan((request, { examiner, background }) => {
  const pid = request.number('pid');
  const site = request.number('site');
  const firstPid = request.number('first') || undefined;
  // Whether a job can assert is decided as it starts, since its functions may come from a file sourced by then.
  if (examiner.scripts.mayAssert(site))
    background.set(pid, { kind: 'check', firstPid, lines: examiner.inPlan(request.lines) });
  examiner.jobStarted({ pid, site, ...traceOf(request) });
});

/** A background job has ended with a status other than 0. */
export const jobEnded: Handler = inPlan((request, { examiner }) =>
  examiner.jobEnded(request.number('pid'), request.number('status')),
);

/** A `>(…)` has started. It counts as a relay, since output passes through it. */
export const relay: Handler = inPlan((request, { examiner, background }) => {
  background.set(request.number('pid'), { kind: 'relay', lines: examiner.inPlan(request.lines) });
});
