// What a plan may ask the runner, and wait for.

import { resolve } from 'node:path';
import { toBytes } from '../base/text.ts';
import type { SourcedFiles } from '../bash/instrument/sourced-files.ts';
import type { Jq } from '../checks/jq.ts';
import type { Asked, Question } from '../events/messages.ts';
import { stockCopyMessage } from '../home/library.ts';
import type { Lease } from '../sandbox/lease.ts';
import type { Job } from '../schedule/job.ts';
import type { PlanRecorder } from '../session/recorder.ts';
import type { Session } from '../session/session.ts';
import type { Bounds } from './bounds.ts';
import { type Answer, type Answerer, answerFrom, controlService } from './questions.ts';

/** What the attempts of one run share. */
export interface RunContext {
  session: Session;
  sourced: SourcedFiles;
  bounds: Bounds;
  jq: Jq;
  /** The destructive plan that has failed where this job's database is, if one has. */
  failedDestructivePlan(job: Job): string | undefined;
  onFailure(job: Job): void;
  onError(error: unknown): void;
}

export interface Asker {
  job: Job;
  recorder: PlanRecorder;
  lease(): Lease;
  assist(asked: Asked): Promise<Answer>;
  /** It reads `runs/state` as a file, which then has to follow each change. */
  readsStateFile: boolean;
  /** The process with this pid has called `warden_halt`. */
  halt(pid: number): void;
  /** Records a fault, at the line that names this file if one is given. */
  fail(name: string, message: string, file?: string): void;
}

export function answererFor(asker: Asker, context: RunContext): Answerer {
  const { job, recorder } = asker;
  const { session, bounds, sourced } = context;
  const openSourced = async (path: string, code: string): Promise<Answer> => {
    if (job.reach.codebase.isStockCopy(resolve(path))) asker.fail('_usage', stockCopyMessage(path), path);
    const file = await sourced.open(path, code, job.reach);
    if (file?.error) asker.fail('_syntax', `${file.name}: ${file.error}`, file.name);
    return file?.copy && toBytes(file.copy);
  };
  const probeEval = async (code: string, site: number): Promise<Answer> => {
    const { text, error } = await sourced.evaluated(code, site, job.reach);
    return text ? toBytes(`+${text}`) : error && toBytes(`!${error}`);
  };
  return (question: Question, asked: Asked) => {
    recorder.flush();
    switch (question.about) {
      case 'assert':
      case 'read':
      case 'ran':
      case 'tried':
      case 'attach':
        return asker.assist(asked).catch((error: unknown) => void context.onError(error));
      case 'source':
        return openSourced(question.path, question.code).catch((error: unknown) => void context.onError(error));
      case 'eval':
        return probeEval(question.code, question.site).catch((error: unknown) => void context.onError(error));
      case 'service':
        return controlService(asker.lease(), question).catch((error: unknown) => void context.onError(error));
      case 'halt':
        asker.halt(question.pid);
        return '';
      case 'failed-destructive': {
        const plan = context.failedDestructivePlan(job);
        return plan && toBytes(plan);
      }
      case 'floor':
      case 'ceiling': {
        const { status, detail, isReading } = bounds.compare(question, job);
        if (isReading) recorder.observe({ name: question.name, value: question.value.trim(), note: '' });
        return toBytes(`${status} ${detail}`);
      }
      default: {
        if (question.about === 'set' && !question.key) asker.fail('_usage', 'warden_save_state needs a key');
        const answer = answerFrom(session.state, question);
        if (asker.readsStateFile) session.publishState();
        return answer;
      }
    }
  };
}
