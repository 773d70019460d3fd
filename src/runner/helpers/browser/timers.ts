// A page often draws its data, or asks for it, after a short timer: React holds new content back, and a search waits
// for the next key. `noteTimers` and `outlastTimers` run inside the page, so they use nothing from outside themselves.
/// <reference lib="dom" />

import type { BrowserContext, Page } from 'playwright-core';
import { nextFrame } from './in-page.ts';

/** A timer of more than `longestMs` is more often a clock or a time limit than a pause before drawing. */
const SETTINGS = { key: 'warden.timers', longestMs: 500 };

/** The time at which each pending timer is due, by the timer's id. */
type DueTimes = Map<unknown, number>;

export async function followTimers(context: BrowserContext): Promise<void> {
  await context.addInitScript(noteTimers, SETTINGS);
}

/** Waits until the page has drawn what it has, and what its pending short timers bring. It waits for no later timer. */
export async function afterShortTimers(page: Page): Promise<void> {
  await page.evaluate(nextFrame);
  if (await page.evaluate(outlastTimers, SETTINGS)) await page.evaluate(nextFrame);
}

function noteTimers({ key, longestMs }: typeof SETTINGS): void {
  // A new window keeps its globals when its first page comes, so this may run there twice.
  if (Symbol.for(key) in window) return;
  const dueTimes: DueTimes = new Map();
  Object.defineProperty(window, Symbol.for(key), { value: dueTimes });
  window.setTimeout = new Proxy(window.setTimeout, {
    apply(set, self, args) {
      const id = Reflect.apply(set, self, args);
      const now = performance.now();
      for (const [earlier, dueAt] of dueTimes) {
        if (dueAt > now) break;
        dueTimes.delete(earlier);
      }
      if (args[1] <= longestMs) dueTimes.set(id, now + Number(args[1]));
      return id;
    },
  });
  window.clearTimeout = new Proxy(window.clearTimeout, {
    apply(clear, self, args) {
      dueTimes.delete(args[0]);
      return Reflect.apply(clear, self, args);
    },
  });
}

/** Returns whether there was a timer to wait for. */
async function outlastTimers({ key, longestMs }: typeof SETTINGS): Promise<boolean> {
  // React draws in many small tasks, and may set its timer in the last.
  const idle = (): Promise<unknown> => new Promise((resolve) => requestIdleCallback(resolve, { timeout: longestMs }));
  await idle();
  const dueTimes: DueTimes | undefined = Reflect.get(window, Symbol.for(key));
  const ms = [...(dueTimes?.values() ?? [])].reduce((a, b) => Math.max(a, b), 0) - performance.now();
  if (ms <= 0) return false;
  await new Promise((resolve) => setTimeout(resolve, Math.ceil(ms)));
  await idle();
  return true;
}
