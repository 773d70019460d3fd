// These helpers record what the plan gives them, without judging it.

import { readFileSync, statSync } from 'node:fs';
import { basename, isAbsolute } from 'node:path';
import { HelperError, messageOf, UsageError } from '../../../base/errors.ts';
import { ifPresent } from '../../../base/files.ts';
import type { Status } from '../../../records/events/status.ts';
import type { Declaration } from '../core/declare.ts';
import { command, inBash, message } from '../core/declare.ts';
import { optional, rest, shownAs, TEXT } from '../core/parameters.ts';
import { WORKING_FOLDER } from '../core/shell-facts.ts';

const LARGEST_ATTACHMENT_MB = 20;
/** The words of a detail need no quotes. */
const DETAIL = shownAs('[detail]', rest(TEXT, 0));

function resultHelper(name: `warden_${Status}`, summary: string): Declaration {
  // These helpers are bare for speed: a plan may call them thousands of times, and the runner checks each name.
  return inBash({ name, parameters: { id: TEXT, detail: DETAIL }, summary, traits: ['asserts'], isBare: true });
}

export const RECORDERS: Declaration[] = [
  resultHelper('warden_pass', 'Records a pass'),
  resultHelper('warden_fail', 'Records a failure'),
  resultHelper('warden_skip', 'Records a skip'),
  inBash({
    name: 'warden_assert',
    parameters: { status: TEXT, id: TEXT, detail: DETAIL },
    summary: 'Records `pass`, `fail` or `skip`',
    traits: ['asserts'],
  }),
  inBash({
    name: 'warden_tally',
    parameters: { status: TEXT, id: TEXT, detail: DETAIL },
    summary:
      'Records for an adopted plan, under the name in `$WARDEN_CHECK` if that is set. A repeated name gets a number',
    traits: ['asserts'],
  }),
  inBash({
    name: 'warden_halt',
    parameters: { reason: shownAs('[reason]', rest(TEXT, 0)) },
    summary: 'Fails as `_halt` and ends the plan, even from a subshell',
    traits: ['asserts'],
  }),
  message({
    name: 'warden_observe',
    parameters: { name: TEXT, value: TEXT, note: shownAs('[note]', rest(TEXT, 0)) },
    summary: 'Records a reading. Numbers get trend charts',
    take({ name, value, note }, { request, context }) {
      if (!name) throw new UsageError('warden_observe needs a name and a value');
      context.add({ name, value, note: note.join(' ') }, request.inTry);
    },
  }),
  command({
    name: 'warden_attach',
    parameters: { file: TEXT, name: optional(TEXT) },
    summary: `Keeps a file of up to ${LARGEST_ATTACHMENT_MB} MB with the log. Text is masked`,
    shell: WORKING_FOLDER,
    run({ file, name }, { request, context }) {
      const { environment, emit } = context.parts;
      const path = isAbsolute(file) ? file : `${request.text('cwd')}/${file}`;
      const bytes = readAttachment(path, environment.machine.pathOf(path));
      emit({ type: 'attachment', name: name || basename(path), fileName: basename(path), bytes });
    },
  }),
  message({
    name: 'warden_secret',
    parameters: { value: rest(TEXT, 1) },
    summary: 'Masks these values',
    take({ value: values }, { context }) {
      for (const value of values) context.parts.environment.masker.add(value);
    },
  }),
  inBash({
    name: 'warden_summary',
    parameters: {},
    summary: 'Prints the counters, and returns 1 if an assertion has failed',
  }),
];

export const LOG_READERS: Declaration[] = [
  inBash({
    name: 'warden_count_results',
    parameters: { log: TEXT, status: TEXT },
    summary: 'Prints how many results of that status a log has',
  }),
];

/** `found` is where the runner finds the file that the plan calls `path`. */
function readAttachment(path: string, found: string): Buffer {
  const stats = ifPresent(() => statSync(found));
  if (!stats?.isFile()) throw new HelperError(`${path} is no file`);
  if (stats.size > LARGEST_ATTACHMENT_MB * 1e6)
    throw new HelperError(`${path} is over the limit of ${LARGEST_ATTACHMENT_MB} MB`);
  try {
    return readFileSync(found);
  } catch (error) {
    throw new HelperError(messageOf(error));
  }
}
