// Reads the bodies that are lists of items: server-sent events, and JSON lines.
import { isJson } from '../../../base/text.ts';

const EVENTS = /^text\/event-stream/i;
const LINES = /\/(x-)?(nd-?json|jsonl|json-?lines|stream\+json)/i;

/** Returns the JSON that checks read for a body. Events and JSON lines become one array. */
export function asJsonText(body: string, type: string): string {
  if (!EVENTS.test(type) && !LINES.test(type)) return body;
  const text = body.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  if (LINES.test(type)) {
    const lines = text.split('\n').filter((line) => line.trim());
    return lines.every(isJson) ? `[${lines.join(',')}]` : '';
  }
  // An event is delivered at its blank line, so whatever follows the last blank line is lost.
  const events = text.split(/\n\n+/).slice(0, -1);
  const items = events.flatMap((event) => {
    const data = event.split('\n').flatMap((line) => /^data(?:: ?(.*))?$/s.exec(line)?.slice(1, 2) ?? []);
    return data.length > 0 ? data.join('\n') : [];
  });
  return `[${items.map((data) => (isJson(data) ? data : JSON.stringify(data))).join(',')}]`;
}

/** Drops the unfinished last item of a body that has ended. The last of some JSON lines is whole if it is JSON. */
export function deliveredPart(body: Buffer, type: string): Buffer {
  const whole = wholeItems(body, type);
  return LINES.test(type) && isJson(body.toString('utf8', whole.length)) ? body : whole;
}

/** Drops the unfinished last item of a body that is still coming. */
export function wholeItems(soFar: Buffer, type: string): Buffer {
  const ends = EVENTS.test(type) ? ['\n\n', '\n\r\n', '\r\r'] : LINES.test(type) ? ['\n'] : undefined;
  const after = (end: string): number => (soFar.includes(end) ? soFar.lastIndexOf(end) + end.length : 0);
  return ends ? soFar.subarray(0, Math.max(...ends.map(after))) : soFar;
}
