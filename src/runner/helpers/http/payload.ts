// Builds a request's body from its options, as curl would.
import { randomUUID } from 'node:crypto';
import { basename, extname } from 'node:path';
import type { Bytes } from '../../../base/text.ts';
import type { Part } from './options.ts';
import type { PlanFiles } from './plan-files.ts';

const FORM_TYPE = 'application/x-www-form-urlencoded';
const TYPES: Record<string, string> = {
  '.gif': 'image/gif',
  '.jpg': 'image/jpeg',
  '.jpeg': 'image/jpeg',
  '.png': 'image/png',
  '.svg': 'image/svg+xml',
  '.txt': 'text/plain',
  '.htm': 'text/html',
  '.html': 'text/html',
  '.pdf': 'application/pdf',
  '.xml': 'application/xml',
};
/** Matches a `-F` field that has at most a type and a file name. Any other field is left to curl's own grammar. */
const FIELD =
  /^(?<name>[^=]+)=(?:(?<how>[@<])(?<file>[^;,"]+)|(?<text>(?![@<"(\s])[^;]*(?<!\s)))(?<more>(?:;(?:type|filename)=[^;,"]+)*)$/;

export interface Payload {
  bytes: Bytes;
  type: string;
}

/** Returns undefined for a body that only curl can make. */
export function payloadOf(parts: readonly Part[], files: PlanFiles): Payload | undefined {
  const read = (name: Bytes): Bytes | undefined => (files.isSendersOwn(name) ? undefined : files.read(name));
  const isForm = parts.every(([option]) => option.startsWith('form'));
  const pieces = parts.map((part) => (isForm ? formField(part, read) : data(part, read)));
  if (pieces.includes(undefined)) return undefined;
  if (!isForm) {
    const isJson = parts.some(([option]) => option === 'json');
    return { bytes: pieces.join(isJson ? '' : '&'), type: isJson ? 'application/json' : FORM_TYPE };
  }
  const boundary = randomUUID();
  const bytes = `${pieces.map((piece) => `--${boundary}\r\n${piece}\r\n`).join('')}--${boundary}--\r\n`;
  return { bytes, type: `multipart/form-data; boundary=${boundary}` };
}

/** Adds a form's boundary to a content type that the plan has given, as curl does. */
export function withBoundary(type: Bytes | undefined, payload: Payload | undefined): Bytes | undefined {
  const boundary = /; boundary=.*/.exec(payload?.type ?? '')?.[0];
  return type && boundary && !/boundary=/i.test(type) ? type + boundary : type;
}

type Read = (name: Bytes) => Bytes | undefined;

function data([option, value]: Part, read: Read): Bytes | undefined {
  if (!/^(data|json)/.test(option)) return undefined;
  if (option === 'data-urlencode') {
    const [, name, how, rest = value] = /^([^=]*)(=)(.*)$/s.exec(value) ?? /^([^@]*)(@)(.*)$/s.exec(value) ?? [];
    const content = how === '@' ? read(rest) : rest;
    return content === undefined ? undefined : (name ? `${name}=` : '') + formEncoded(content);
  }
  if (option === 'data-raw' || !value.startsWith('@')) return value;
  const content = read(value.slice(1));
  return option === 'data' || option === 'data-ascii' ? content?.replace(/[\r\n]/g, '') : content;
}

function formEncoded(bytes: Bytes): Bytes {
  const escaped = (byte: string): string => `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`;
  return bytes.replace(/[^\w.~ -]/g, escaped).replaceAll(' ', '+');
}

function formField([option, value]: Part, read: Read): Bytes | undefined {
  const {
    name,
    how,
    file = '',
    text,
    more = '',
  } = (option === 'form' ? FIELD : /^(?<name>[^=]+)=(?<text>.*)$/s).exec(value)?.groups ?? {};
  const content = how ? read(file) : text;
  if (!name || content === undefined) return undefined;
  const given = (key: string): string | undefined => new RegExp(`;${key}=([^;]+)`).exec(more)?.[1];
  const fileName = given('filename') ?? (how === '@' ? basename(file) : undefined);
  const byName = (one: string = ''): string | undefined => TYPES[extname(one).toLowerCase()];
  const type =
    given('type') ?? byName(fileName) ?? (how === '@' ? (byName(file) ?? 'application/octet-stream') : undefined);
  const quoted = (word: string): string => `"${word.replace(/["\r\n]/g, encodeURIComponent)}"`;
  const head = [
    `Content-Disposition: form-data; name=${quoted(name)}${fileName ? `; filename=${quoted(fileName)}` : ''}`,
    ...(type ? [`Content-Type: ${type}`] : []),
  ];
  return `${head.join('\r\n')}\r\n\r\n${content}`;
}
