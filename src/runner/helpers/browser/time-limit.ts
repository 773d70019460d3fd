import { NoAnswer } from '../../../machine/browser/errors.ts';

/** Playwright puts no limit on a question to the page, which waits for ever if a script of the page never ends. */
export function within<Value>(ms: number, asking: Promise<Value>): Promise<Value> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void =>
      reject(new NoAnswer('the page does not answer: it is still loading, or a script is busy'));
    const timer = setTimeout(giveUp, ms);
    asking.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
