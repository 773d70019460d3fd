import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, join } from 'node:path';
import { test } from 'vitest';
import { postgresFolder } from './postgres-server.ts';
import { registryAnswers } from './registry.ts';

export function which(tool) {
  return process.env.PATH.split(delimiter)
    .map((folder) => join(folder, tool))
    .find(existsSync);
}

/** Finds the node_modules that has @huggingface/transformers. `.ci/run` names one in NODE_PATH. */
export function transformersFolder() {
  return createRequire(import.meta.url)
    .resolve.paths('transformers')
    .find((folder) => existsSync(join(folder, '@huggingface/transformers')));
}

const FINDERS = { postgres: postgresFolder, registry: registryAnswers, transformers: transformersFolder };

/** Returns a `test` that skips by name where a tool is missing. In CI nothing may skip. */
export function testWith(...tools) {
  const missing = tools.filter((tool) => !(FINDERS[tool] ?? which)(tool));
  if (missing.length === 0) return test;
  const reason = `needs ${missing.join(', ')}`;
  return (name) => {
    if (!process.env.CI) {
      console.warn(`skipped: ${name} (${reason})`);
      test.skip(`${name} (${reason})`);
    } else test(name, () => Promise.reject(new Error(`${reason}, and in CI no test may skip`)));
  };
}
