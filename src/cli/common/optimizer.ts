import { setFlagsFromString } from 'node:v8';

/**
 * Turns off V8's optimizer for two seconds. It runs on another core, which a plan's bash or a local judge needs, and
 * only a long command earns that back. Call this once the command's modules are loaded, since V8 refuses code caches
 * while a flag is changed.
 */
export function deferOptimizing(): void {
  setFlagsFromString('--no-opt');
  setTimeout(() => setFlagsFromString('--opt'), 2000).unref();
}
