// Reads a page together with the frames in it.

import type { Frame, Locator, Page } from 'playwright-core';
import { type SeenText, seenTexts } from './in-page.ts';

/** Returns the page's main frame, and each frame in it that a person can see. */
export function framesOf(page: Page): Promise<Frame[]> {
  return withInnerFrames(page.mainFrame());
}

/** Returns the text that a person can see in each of these elements, or else in the whole frame. */
export async function textsOf(frame: Frame, elements: Locator = frame.locator(':root')): Promise<SeenText[]> {
  const inner = await Promise.all(
    childrenOf(frame).map(async (child) => [await child.frameElement(), (await textsOf(child))[0]] as const),
  );
  try {
    return await elements.evaluateAll(seenTexts, inner as unknown as [unknown, SeenText][]);
  } finally {
    await Promise.all(inner.map(([element]) => element.dispose()));
  }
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
