// Prints a page as its accessibility tree, whose lines are targets.

import type { Frame, Page } from 'playwright-core';
import { indent } from '../../../base/text.ts';
import { framesOf } from './frames.ts';
import { swapValues } from './in-page.ts';

/** Icon fonts use this range of private characters. */
export const ICONS = '\\ue000-\\uf8ff';
const TREE_MS = 3000;

export async function treeOf(page: Page): Promise<string> {
  const [main = '', ...inner] = await Promise.all((await framesOf(page)).map(treeOfFrame));
  return [main, ...inner.filter(Boolean).map((tree) => `- iframe:\n${indent(tree, '  ')}`)].join('\n');
}

/** The tree would show each password, also in the name of the cell or the label around its field. */
async function treeOfFrame(frame: Frame): Promise<string> {
  const fields = frame.locator('input[type=password]');
  const passwords = await fields.evaluateAll(swapValues, undefined);
  try {
    return tidied(await frame.locator(':root').ariaSnapshot({ timeout: TREE_MS }));
  } finally {
    if (passwords.some(Boolean)) await fields.evaluateAll(swapValues, passwords);
  }
}

/** Leaves out the icons, the addresses of links and the line for the document itself. */
function tidied(tree: string): string {
  return tree
    .replace(/^- document( \[\w+\])*:?\n?/, '')
    .replace(/^ {2}/gm, '')
    .replace(new RegExp(`(?<=")[${ICONS}\\s]*[${ICONS}]\\s*|\\s*[${ICONS}]`, 'g'), '')
    .replace(/:\n *- \/url: .*(?=\n( *)|$)/g, (line: string, next = '') => {
      const hasSiblings = line.startsWith(`:\n${next}-`);
      return hasSiblings ? ':' : '';
    })
    .replace(/\n *- text: *$|(?<=- [a-z]+) ""/gm, '');
}
