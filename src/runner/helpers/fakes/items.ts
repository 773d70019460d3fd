// Calls and mails are checked in the same way. A `Kind` has what differs between the two.

import {
  type Call,
  evidenceOfCall,
  evidenceOfMail,
  fieldsOf,
  type Journal,
  type Mail,
} from '../../../machine/fakes/journal.ts';
import type { Evidence } from '../../../records/events/evidence.ts';
import { type Json, parseExactly } from '../json/exact.ts';

export interface Kind<Item> {
  noun: string;
  itemsIn(journal: Journal): Item[];
  asJson(item: Item): Json;
  evidenceOf(item: Item): Evidence;
}

const parsedCalls = new WeakMap<Call, Json>();

export const CALLS: Kind<Call> = {
  noun: 'call',
  itemsIn: ({ calls }) => calls,
  asJson: (call) => parsedCalls.getOrInsertComputed(call, () => callAsJson(call)),
  evidenceOf: evidenceOfCall,
};

export const MAILS: Kind<Mail> = {
  noun: 'mail',
  itemsIn: ({ mails }) => mails,
  asJson: (mail) => ({ ...mail }),
  evidenceOf: evidenceOfMail,
};

function callAsJson({ method, origin, target, headers, text, form }: Call): Json {
  const [path = '', query = ''] = target.split(/\?(.*)/s);
  // curl -d, for one, sends JSON as a form.
  const json = /^\s*[[{]/.test(text) || /json/.test(headers['content-type'] ?? '') ? parseExactly(text) : undefined;
  return {
    method,
    host: origin.replace(/^\w+:\/\//, ''),
    path,
    query: fieldsOf(new URLSearchParams(query)) as Json,
    headers,
    text,
    ...(json !== undefined ? { json } : form && { form: form as Json }),
  };
}
