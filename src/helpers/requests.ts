// The one table of what bash may ask of the runner. src/shell/ has the other end of each row.
import { existsSync, renameSync, writeFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { messageOf } from '../base/errors.ts';
import { toBytes } from '../base/text.ts';
import type { Request } from '../events/request.ts';
import { ring } from '../process/pipes.ts';
import type { Answer, Caller, Handler } from './caller.ts';
import * as commands from './commands.ts';
import * as http from './http/handlers.ts';
import * as json from './json/handlers.ts';
import * as probes from './probes.ts';
import * as recording from './recording.ts';
import * as sql from './sql/handlers.ts';
import * as state from './state.ts';
import * as surroundings from './surroundings.ts';
import { Unanswerable } from './unanswerable.ts';

const HANDLERS: ReadonlyMap<string, Handler> = new Map(
  Object.entries({
    pass: recording.result,
    fail: recording.result,
    skip: recording.result,
    observe: recording.observe,
    note: recording.note,
    progress: recording.progress,
    attach: recording.attach,
    halt: recording.halt,
    damaged: recording.damaged,
    // It only waits until everything before it has been dealt with.
    sync: () => '',

    ran: commands.ran,
    try: commands.beginTry,
    tried: commands.endTry,
    'known-failure': commands.knownFailure,

    'state-get': state.get,
    'state-set': state.set,
    'state-unset': state.unset,
    floor: state.bound,
    ceiling: state.bound,
    stored: state.stored,
    'failed-destructive': state.failedDestructive,

    secret: surroundings.secret,
    variable: surroundings.variable,
    dotenv: surroundings.dotenv,
    service: surroundings.service,
    discard: surroundings.discard,

    request: http.made,
    'status-eq': http.statusEq,
    'header-eq': http.headerEq,
    body: http.body,
    'json-eq': json.equals,
    json: json.read,
    'sql-eq': sql.equals,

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
  const answer = (given: ReturnType<Handler>): void => reply(request, caller, (given ?? undefined) as Answer);
  const refuse = (error: unknown): void => {
    if (!(error instanceof Unanswerable)) caller.parts.outlet.onError(error);
    answer({ refusal: messageOf(error) });
  };
  try {
    const outcome = (HANDLERS.get(request.name) ?? unknown)(request, caller);
    if (outcome instanceof Promise) outcome.then(answer, refuse).catch(caller.parts.outlet.onError);
    else answer(outcome);
  } catch (error) {
    refuse(error);
  }
}

function reply(request: Request, caller: Caller, answer: Answer): void {
  const { shell, outlet } = caller.parts;
  const name = request.optional('reply');
  // A late answer may find the run over.
  if (!name || !existsSync(dirname(shell.channel))) return;
  outlet.flush();
  const path = `${dirname(shell.channel)}/${basename(name)}`;
  try {
    // The sender reads the file as soon as it exists.
    writeFileSync(
      `${path}.part`,
      typeof answer === 'string' ? `y${answer}` : `n${toBytes(answer?.refusal ?? '')}`,
      'latin1',
    );
    renameSync(`${path}.part`, path);
  } catch {
    recording.damaged(request, caller);
  }
  ring(`${shell.channel}.bell`);
}
