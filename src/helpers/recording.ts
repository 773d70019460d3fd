// The helpers that record something as it is given.
import { readFileSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { messageOf } from '../base/errors.ts';
import { ifPresent } from '../base/files.ts';
import type { Status } from '../events/status.ts';
import type { Handler } from './caller.ts';
import { Unanswerable } from './unanswerable.ts';

const LARGEST_ATTACHMENT_MB = 20;

export const result: Handler = (request, caller) => {
  const plain = { status: request.name as Status, name: request.text('name'), detail: request.text('detail') };
  if (plain.status === 'pass') return caller.record(request, plain);
  return caller.record(request, {
    ...plain,
    expected: request.optional('expected'),
    actual: request.optional('actual'),
  });
};

export const observe: Handler = (request, caller) => {
  const observation = { ...request.texts('name', 'value', 'note'), series: request.optional('series') };
  if (observation.name) caller.add(observation, request.inTry);
  else caller.parts.outlet.fault('_usage', 'warden_observe needs a name and a value', request);
};

export const note: Handler = (request, { parts }) => parts.outlet.note(request.text('text'));

export const progress: Handler = (request, { parts }) => parts.outlet.progress(request.text('text'));

export const attach: Handler = (request, { parts: { environment, outlet } }) => {
  const { path, name } = request.texts('path', 'name');
  const found = environment.enclosure.pathOf(path);
  const stats = ifPresent(() => statSync(found));
  if (!stats?.isFile()) throw new Unanswerable(`${path} is no file`);
  if (stats.size > LARGEST_ATTACHMENT_MB * 1e6)
    throw new Unanswerable(`${path} is over the limit of ${LARGEST_ATTACHMENT_MB} MB`);
  let bytes: Buffer;
  try {
    bytes = readFileSync(found);
  } catch (error) {
    throw new Unanswerable(messageOf(error));
  }
  outlet.attach(name || basename(path), basename(path), bytes);
  return '';
};

export const damaged: Handler = (request, caller) => caller.damaged(request);
