import { Parser } from 'htmlparser2';

const UNSEEN = /^(style|script|svg|template)$/;
const BREAKS = /^(p|div|br|h\d|li|tr|pre|title|section|header|table|textarea)$/;
const CELLS = /^t[dh]$/;

/** Returns the text that a person would see on a page, such as a framework's error page. */
export function htmlAsText(html: string): string {
  let text = '';
  let unseenDepth = 0;
  const atTag = (name: string, step: number): void => {
    if (UNSEEN.test(name)) unseenDepth += step;
    else if (BREAKS.test(name)) text += '\n';
    else if (CELLS.test(name)) text += ' ';
  };
  new Parser({
    onopentagname: (name) => atTag(name, 1),
    onclosetag: (name) => atTag(name, -1),
    ontext(part) {
      if (unseenDepth === 0) text += part;
    },
  }).end(html);
  const lines = text.split('\n').map((line) => line.replace(/\s+/g, ' ').trim());
  return lines.filter(Boolean).join('\n');
}
