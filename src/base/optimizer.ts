import { setFlagsFromString } from 'node:v8';

/**
 * Turns off V8's optimizer for two seconds. It runs on another core, which a plan's bash or a local judge needs, and
 * only a long command earns that back. Call this once the command's modules are loaded, since V8 refuses code caches
 * while a flag is changed.
 */
export function deferOptimizing(): void {
  setFlagsFromString('--no-opt');
  setTimeout(resumeOptimizing, 2000).unref();
}

/** No timer fires during a long computation, so such a computation calls this first. */
export function resumeOptimizing(): void {
  setFlagsFromString('--opt');
}
