// A journal has the answers that one plan has given, and the calls and the mail that have come for it.

import { EventEmitter } from 'node:events';
import { listSome } from '../../base/text.ts';
import type { ResultSink } from '../../records/events/attempt-event.ts';
import type { Evidence } from '../../records/events/evidence.ts';
import type { Answers } from './answers.ts';

export const LIMITS = { itemMb: 25, totalMb: 200, items: 100_000 };
const FAILURES_SHOWN = 10;

/** A name that comes more than once has a list of values. */
export type Fields = Record<string, unknown>;

export interface Call {
  method: string;
  origin: string;
  /** The target is the path with its query, as it was sent. */
  target: string;
  headers: Record<string, string>;
  text: string;
  form?: Fields;
}

export interface Mail {
  from: string;
  to: string[];
  subject: string;
  text: string;
  html: string;
  links: string[];
  attachments: Attachment[];
}

/** Only a file whose type is one of text has `text`. */
export type Attachment = { name: string; type: string; bytes: number; text?: string };

export function attachmentOf(name: string, type: string, content: Buffer): Attachment {
  const isText = /^text\/|[/+](json|xml|x-ndjson)$/i.test(type);
  return { name, type, bytes: content.length, ...(isText && { text: content.toString() }) };
}

export class Journal {
  readonly calls: Call[] = [];
  readonly mails: Mail[] = [];
  /** This emits `item` for each call and each mail. */
  readonly arrivals = new EventEmitter().setMaxListeners(0);
  /** This has the origins at which a client has broken off its TLS handshake. */
  readonly distrusted = new Set<string>();
  private readonly complaints = new Set<string>();
  private bytes = 0;

  /** While `emit` is set, trouble fails that plan. At any other time it is a notice. */
  constructor(
    readonly answers: Answers,
    private readonly notice: (text: string) => void,
    public emit?: ResultSink,
  ) {}

  /** Keeps an item of this size. If that passes a limit, it returns why the item is refused. */
  keep<Item>(list: Item[], item: Item, bytes: number): string | undefined {
    if (this.calls.length + this.mails.length >= LIMITS.items)
      return this.refuse(`a plan's fakes keep ${LIMITS.items} calls and mails, and more came`);
    if (this.bytes + bytes > LIMITS.totalMb * 1e6)
      return this.refuse(`a plan's fakes keep ${LIMITS.totalMb} MB of calls and mail, and more came`);
    this.bytes += bytes;
    list.push(item);
    this.arrivals.emit('item');
    return undefined;
  }

  refuseAsTooLarge(what: string): string {
    return this.refuse(`${what} is over the limit of ${LIMITS.itemMb} MB`);
  }

  /** Returns what to tell the caller. */
  unanswered(call: Call): string {
    const what = `${call.method} ${call.origin}${call.target.replace(/\?.*/s, '')}`;
    const given = this.answers.describe(call.origin);
    const others = given.length > 0 ? `That host has answers for ${listSome(given, 8)}` : 'That host has no answers';
    if (this.emit)
      this.complain(`${what} was called, and the plan has given no answer for it with warden_fake. ${others}`, call);
    else this.complain(`${what} was called while no plan ran, and got a 501. WARDEN_FAKES_SETUP can give it an answer`);
    return `warden's fake has no answer for ${what}`;
  }

  /** Returns what a failure should say of clients that did not trust the fakes. */
  describeDistrust(): string | undefined {
    // Chromium breaks off its first handshake, and then accepts the certificate.
    const ofBrowser = this.calls.filter(({ headers }) => headers['user-agent']?.includes('Chrome/'));
    const origins = [...this.distrusted].filter((origin) => !ofBrowser.some((call) => call.origin === origin));
    if (origins.length === 0) return undefined;
    return `A client broke off its TLS handshake with the fake of ${origins.join(', ')}, so it has probably refused the certificate. If it has its own list of authorities, add the file $WARDEN_FAKES_CERTIFICATE to that list.`;
  }

  private refuse(why: string): string {
    this.complain(`a fake refused an item, since ${why}`);
    return why;
  }

  private complain(message: string, call?: Call): void {
    if (this.complaints.has(message) || this.complaints.size >= FAILURES_SHOWN) return;
    this.complaints.add(message);
    if (this.emit) this.emit({ type: 'fake-trouble', message, evidence: call ? [evidenceOfCall(call)] : [] });
    else this.notice(`${message.replace(/^a/, 'A')}.`);
  }
}

export function evidenceOfCall({ method, origin, target, headers, text }: Call): Evidence {
  const type = headers['content-type'];
  const body = text.includes('\0') ? '(bytes that are not text)' : text;
  const lines = [type && `content-type: ${type}`, body].filter(Boolean);
  return { kind: 'query', title: `The call ${method} ${origin}${target}`, text: lines.join('\n') };
}

export function evidenceOfMail({ from, to, subject, text, html, attachments }: Mail): Evidence {
  const attached = attachments.map(({ name, type, bytes }) => `Attached: ${name} (${type}, ${bytes} bytes)`);
  const lines = [`From: ${from}`, `To: ${to.join(', ')}`, ...attached, (text || html).trim()];
  return { kind: 'query', title: `The mail '${subject}'`, text: lines.join('\n') };
}

export function fieldsOf(pairs: Iterable<[string, unknown]>): Fields {
  const all = new Map<string, unknown[]>();
  for (const [name, value] of pairs) all.getOrInsert(name, []).push(value);
  return Object.fromEntries(Array.from(all, ([name, values]) => [name, values.length > 1 ? values : values[0]]));
}
