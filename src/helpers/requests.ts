import { messageOf } from '../base/errors.ts';
import type { Request } from '../events/request.ts';
import type { Caller, Handler } from './caller.ts';
import * as commands from './commands.ts';
import * as halting from './halting.ts';
import * as http from './http/handlers.ts';
import * as json from './json/handlers.ts';
import * as probes from './probes.ts';
import * as recording from './recording.ts';
import type { Answer } from './replies.ts';
import * as sql from './sql/handlers.ts';
import * as state from './state.ts';
import * as surroundings from './surroundings.ts';
import { isUnanswerable, Misuse } from './unanswerable.ts';
import * as values from './values.ts';

const HANDLERS: ReadonlyMap<string, Handler> = new Map(
  Object.entries({
    pass: recording.result,
    fail: recording.result,
    skip: recording.result,
    observe: recording.observe,
    note: recording.note,
    progress: recording.progress,
    attach: recording.attach,
    halt: halting.halt,
    damaged: recording.damaged,
    // It only waits until everything before it has been dealt with.
    sync: () => '',

    contains: values.holdsPart,
    lacks: values.holdsPart,
    between: values.between,

    must: halting.must,
    ran: commands.ran,
    try: commands.beginTry,
    tried: commands.endTry,
    'known-failure': commands.knownFailure,

    'state-get': state.get,
    'state-set': state.set,
    'state-unset': state.unset,
    floor: state.bound,
    ceiling: state.bound,
    'opens-trail': state.opensTrail,
    stored: state.stored,
    'failed-destructive': state.failedDestructive,

    secret: surroundings.secret,
    variable: surroundings.variable,
    dotenv: surroundings.dotenv,
    service: surroundings.service,

    http: http.sending('quietly'),
    'http-body': http.sending('printingBody'),
    'http-status': http.sending('printingStatus'),
    'http-values': http.sending('printingValues'),
    'http-status-eq': http.sending('checkingStatus'),
    'http-wait': http.sending('waiting'),
    'http-stream': http.sending('streaming'),
    cookie: http.sending('cookie'),
    'set-header': http.sending('setHeader'),
    as: http.sending('switchSession'),
    'authed-curl': http.sending('authedCurl'),
    'sign-in': http.sending('signIn'),
    'sign-out': http.sending('signOut'),
    news: http.sending('news'),

    fork: http.fork,
    input: http.input,
    'status-eq': http.statusEq,
    'header-eq': http.headerEq,
    status: http.status,
    header: http.header,
    body: http.body,
    'json-like': json.like,
    'json-has': json.has,
    object: json.object,
    'json-eq': json.equals,
    json: json.read,

    'sql-eq': sql.equals,
    'sql-one-row': sql.hasOneRow,
    'sql-value': sql.value,
    'sql-exec': sql.execute,

    source: probes.source,
    eval: probes.evaluate,
    exit: probes.departure,
    exec: probes.departure,
    errexit: probes.departure,
    end: probes.departure,
    trap: probes.departure,
    'not-found': probes.mishap,
    failed: probes.mishap,
    ended: probes.mishap,
    silent: probes.mishap,
    stages: probes.mishap,
    unopened: probes.mishap,
    unsourced: probes.mishap,
    unparsed: probes.mishap,
    helper: probes.mishap,
    dropped: probes.dropped,
    background: probes.jobStarted,
    job: probes.jobEnded,
    relay: probes.relay,
  } satisfies Record<string, Handler>),
);

const unknown: Handler = (request, { parts }) =>
  parts.outlet.fault(
    '_usage',
    `the runner has no request named '${request.name}'; is a helper from another release?`,
    request,
  );

/** Handles a request, and answers it if its sender waits. */
export function serve(request: Request, caller: Caller): void {
  const answer = (given: ReturnType<Handler>): void => caller.replies.send(request, (given ?? undefined) as Answer);
  const refuse = (error: unknown): void => {
    if (error instanceof Misuse) caller.parts.outlet.fault('_usage', error.message, request);
    else if (!isUnanswerable(error)) caller.parts.outlet.onError(error);
    answer({ refusal: messageOf(error) });
  };
  if (caller.replies.resumes(request)) return;
  try {
    const outcome = (HANDLERS.get(request.name) ?? unknown)(request, caller);
    if (outcome instanceof Promise) outcome.then(answer, refuse).catch(caller.parts.outlet.onError);
    else answer(outcome);
  } catch (error) {
    refuse(error);
  }
}
