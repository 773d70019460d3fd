import { setFlagsFromString } from 'node:v8';

/**
 * V8 optimizes on another core, which a plan's bash or a local judge needs. Only a long command earns that back.
 * Call this once the command's modules are loaded, since V8 refuses code caches while a flag is changed.
 */
export function deferOptimizing(): void {
  setFlagsFromString('--no-opt');
  setTimeout(() => setFlagsFromString('--opt'), 2000).unref();
}
