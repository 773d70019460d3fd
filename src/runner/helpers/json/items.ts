// Bodies that are lists of items: server-sent events, and JSON lines.
import { isJson } from '../../../base/text.ts';

const EVENTS = /^text\/event-stream/i;
const LINES = /\/(x-)?(nd-?json|jsonl|json-?lines|stream\+json)/i;

/** The JSON that checks read of a body of this content type. */
export function asJsonText(body: string, type: string): string {
  if (!EVENTS.test(type) && !LINES.test(type)) return body;
  const text = body.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  if (LINES.test(type)) {
    const lines = text.split('\n').filter((line) => line.trim());
    return lines.every(isJson) ? `[${lines.join(',')}]` : '';
  }
  const items = text.split(/\n\n+/).flatMap((event) => {
    const data = event.split('\n').flatMap((line) => /^data(?:: ?(.*))?$/s.exec(line)?.slice(1, 2) ?? []);
    return data.length > 0 ? data.join('\n') : [];
  });
  return `[${items.map((data) => (isJson(data) ? data : JSON.stringify(data))).join(',')}]`;
}

/** A body that is still coming, without the item that has only begun. */
export function wholeItems(soFar: Buffer, type: string): Buffer {
  const ends = EVENTS.test(type) ? ['\n\n', '\n\r\n', '\r\r'] : LINES.test(type) ? ['\n'] : undefined;
  const after = (end: string): number => (soFar.includes(end) ? soFar.lastIndexOf(end) + end.length : 0);
  return ends ? soFar.subarray(0, Math.max(...ends.map(after))) : soFar;
}
