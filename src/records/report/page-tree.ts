// Cuts a page's accessibility tree to one screen of the console. The reports have all of it.

import { shorten } from '../../base/text.ts';

const SCREEN = { lines: 40, characters: 160 };
const SIBLINGS_KEPT = 5;
/** What stands in these parts is the same on most pages of an app. */
const FURNITURE = /^ *- '?(banner|navigation|contentinfo|complementary|combobox|listbox)\b/;
/** An error page may have its message in the banner, beside this heading. */
const MAIN_HEADING = /^ *- '?heading .*\[level=1\]/;

/** A part is a line of the tree, with the lines below it. */
interface Part {
  line: string;
  children: Part[];
}

/** Each way of shortening is used only if the page is still too long. */
export function oneScreenOf(lines: readonly string[]): string[] {
  let parts = partsOf(lines);
  for (const shortened of [withDialogsFirst, withFewSiblings, withoutFurniture])
    if (linesOf(parts).length > SCREEN.lines) parts = shortened(parts);
  const all = linesOf(parts).map((line) => shorten(line, SCREEN.characters));
  const left = all.length - SCREEN.lines;
  return left > 0 ? [...all.slice(0, SCREEN.lines), `… and ${left} more lines, which the HTML report has`] : all;
}

function partsOf(lines: readonly string[]): Part[] {
  const top: Part = { line: '', children: [] };
  const path = [top];
  for (const line of lines) {
    const part = { line, children: [] };
    path.length = Math.min(path.length, 1 + Math.floor(line.search(/\S|$/) / 2));
    path.at(-1)?.children.push(part);
    path.push(part);
  }
  return top.children;
}

function linesOf(parts: readonly Part[]): string[] {
  return parts.flatMap(({ line, children }) => [line, ...linesOf(children)]);
}

/** An open dialog or an alert is in front for a person, and often last in the tree. */
function withDialogsFirst(parts: Part[]): Part[] {
  const isInFront = ({ line }: Part): boolean => /^- '?(alert|dialog|alertdialog)\b/.test(line);
  return [...parts.filter(isInFront), ...parts.filter((part) => !isInFront(part))];
}

function withFewSiblings(parts: Part[]): Part[] {
  const repeated = parts.filter(({ line }) => /^ *- '?(row|listitem|option|article)\b/.test(line)).slice(SIBLINGS_KEPT);
  return parts.flatMap((part) => {
    if (!repeated.includes(part)) return { ...part, children: withFewSiblings(part.children) };
    return part === repeated[0]
      ? { line: part.line.replace(/-.*/, `… and ${repeated.length} more`), children: [] }
      : [];
  });
}

function withoutFurniture(parts: Part[]): Part[] {
  return parts.map(({ line, children }) =>
    FURNITURE.test(line) && children.length > 0 && !children.some((child) => MAIN_HEADING.test(child.line))
      ? { line: `${line} …`, children: [] }
      : { line, children: withoutFurniture(children) },
  );
}
