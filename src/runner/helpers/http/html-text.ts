import { decodeHTML } from 'entities/decode';

const UNSEEN = /<(style|script|svg|template)\b.*?(?:<\/\1\s*>|$)|<!--.*?(?:-->|$)/gis;
const BREAKS = /<\/?(?:p|div|br|h\d|li|tr|pre|title|section|header|table|textarea)\b[^<>]*>/gi;

/** What a person would read of a page, such as a framework's error page. */
export function htmlAsText(html: string): string {
  const text = html
    .replace(UNSEEN, '')
    .replace(BREAKS, '\n')
    .replace(/<\/t[dh]>/gi, ' ')
    .replace(/<[!/a-z][^<>]*>/gi, '');
  const lines = decodeHTML(text)
    .split('\n')
    .map((line) => line.replace(/\s+/g, ' ').trim());
  return lines.filter(Boolean).join('\n');
}
