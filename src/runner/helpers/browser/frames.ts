// Reads a page together with the frames in it.

import type { Frame, Locator, Page } from 'playwright-core';
import { rootElements, type SeenText, seenTexts, type TextOfFrame } from './in-page.ts';

/** Returns the page's main frame, and each frame in it that a person can see. */
export function framesOf(page: Page): Promise<Frame[]> {
  return withInnerFrames(page.mainFrame());
}

/** Returns the text that a person can see in each of these elements, or else in the whole frame. */
export async function textsOf(frame: Frame, elements?: Locator): Promise<SeenText[]> {
  const inner = await Promise.all(
    childrenOf(frame).map(async (child) => [await child.frameElement(), (await textsOf(child))[0]] as const),
  );
  const ofFrames = inner as unknown as TextOfFrame[];
  try {
    return await (elements ? elements.evaluateAll(seenTexts, ofFrames) : wholeTextOf(frame, ofFrames));
  } finally {
    await Promise.all(inner.map(([element]) => element.dispose()));
  }
}

/** This uses no locator, for which Playwright would first load its large script into the document. */
async function wholeTextOf(frame: Frame, ofFrames: TextOfFrame[]): Promise<SeenText[]> {
  const roots = await frame.evaluateHandle(rootElements);
  return roots.evaluate(seenTexts, ofFrames).finally(() => roots.dispose());
}

async function withInnerFrames(frame: Frame): Promise<Frame[]> {
  const inner = childrenOf(frame).map(async (child) => {
    const element = await child.frameElement();
    const isVisible = await element.isVisible();
    await element.dispose();
    return isVisible ? withInnerFrames(child) : [];
  });
  return [frame, ...(await Promise.all(inner)).flat()];
}

/** A frame that has not begun to load has no address, and would answer no question. */
function childrenOf(frame: Frame): Frame[] {
  return frame.childFrames().filter((child) => child.url() !== '' && !child.isDetached());
}
