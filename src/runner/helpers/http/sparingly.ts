const QUICK_MS = 1;

/**
 * Makes a slow look at a stream delay the next one. Each look reads all that has come, so a long stream would otherwise
 * take quadratic time.
 */
export function sparingly(look: () => void): () => void {
  let readyAt = 0;
  let isPending = false;
  const lookNow = (): void => {
    const start = performance.now();
    isPending = false;
    look();
    const took = performance.now() - start;
    readyAt = took < QUICK_MS ? 0 : performance.now() + 4 * took;
  };
  return () => {
    const wait = readyAt - performance.now();
    if (isPending) return;
    if (wait <= 0) return lookNow();
    isPending = true;
    setTimeout(lookNow, wait).unref();
  };
}
