// Finds the handler of each request. A helper's request has the helper's name, and the rest come from hand-written
// bash.

import { isHelperError, UsageError } from '../../base/errors.ts';
import type { Request } from '../../machine/channel/request.ts';
import type { Handler, HelperContext } from './core/context.ts';
import type { Answer } from './core/replies.ts';
import * as commands from './internal/commands.ts';
import * as halting from './internal/halting.ts';
import * as probes from './internal/probes.ts';
import * as recording from './internal/recording.ts';
import * as sessions from './internal/sessions.ts';
import * as trail from './internal/trail.ts';
import * as variables from './internal/variables.ts';
import { HELPERS_BY_FILE } from './table.ts';

const INTERNAL: Record<string, Handler> = {
  pass: recording.result,
  fail: recording.result,
  skip: recording.result,
  observe: recording.observe,
  note: recording.note,
  progress: recording.progress,
  damaged: recording.damaged,
  unseen: recording.unseen,
  // The sender only waits until everything before this request has been dealt with.
  sync: () => '',

  halt: halting.halt,
  must: halting.must,
  'step-failed': halting.stepFailed,
  ran: commands.ran,
  try: commands.beginTry,
  tried: commands.endTry,
  'known-failure': commands.knownFailure,

  'state-get': trail.getState,
  'state-set': trail.setState,
  'state-unset': trail.unsetState,
  'opens-trail': trail.opensTrail,
  stored: trail.stored,
  'failed-destructive': trail.failedDestructive,

  // Its sender only waits until the failure before it has been explained.
  linger: () => '',

  variable: variables.variable,
  dotenv: variables.dotenv,
  'dotenv-example': variables.dotenvExample,

  news: sessions.news,
  'signed-in': sessions.signedIn,
  fork: sessions.fork,
  input: sessions.input,

  source: probes.source,
  eval: probes.evaluate,
  exit: probes.departure,
  exec: probes.departure,
  errexit: probes.departure,
  end: probes.departure,
  trap: probes.departure,
  'not-found': probes.shellError,
  failed: probes.shellError,
  ended: probes.shellError,
  silent: probes.shellError,
  stages: probes.shellError,
  unopened: probes.shellError,
  unsourced: probes.shellError,
  unparsed: probes.shellError,
  helper: probes.shellError,
  dropped: probes.dropped,
  background: probes.jobStarted,
  job: probes.jobEnded,
  relay: probes.relay,
};

const DECLARED = Object.values(HELPERS_BY_FILE).flat();
const HANDLERS = new Map([...Object.entries(INTERNAL), ...DECLARED.map(({ name, handle }) => [name, handle] as const)]);

/** Handles a request, and answers it if its sender waits. */
export function serve(request: Request, context: HelperContext): void {
  const answer = (given: ReturnType<Handler>): void => {
    if (context.pause) void context.pause.then(() => answer(given));
    else context.replies.send(request, (given ?? undefined) as Answer);
  };
  const refuse = (error: unknown): void => {
    if (!isHelperError(error)) context.reportFailure(error, request);
    answer(undefined);
  };
  if (context.replies.resumes(request)) return;
  try {
    const handle = HANDLERS.get(request.name);
    if (!handle)
      throw new UsageError(`the runner has no request named '${request.name}'; is a helper from another release?`);
    const outcome = handle(request, context);
    if (outcome instanceof Promise)
      outcome.then(answer, refuse).catch((error) => context.reportFailure(error, request));
    else answer(outcome);
  } catch (error) {
    refuse(error);
  }
}
