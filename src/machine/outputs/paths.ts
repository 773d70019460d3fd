// The real paths that a sealed sandbox's files are copied out to. All have their links resolved.
import { existsSync, mkdirSync } from 'node:fs';
import { findCheckout } from '../../base/checkout.ts';
import { UserError } from '../../base/errors.ts';
import { displayPath, isInside, writing } from '../../base/files.ts';
import { realPath } from '../../base/links.ts';
import type { Environment } from '../../project/home/environment.ts';

export interface OutputPaths {
  runs: string;
  logs: string;
  /** The paths of `WARDEN_WRITABLE` that lie in the checkout. */
  writable: string[];
  /** The other paths of `WARDEN_WRITABLE`. They are real inside a sandbox, so nothing is copied. */
  real: string[];
}

/** A path of `WARDEN_WRITABLE` that is missing is made as a folder. */
export function prepareOutputPaths({ home, config }: Environment): OutputPaths {
  for (const path of config.writable.filter((one) => !existsSync(one))) {
    if (/\*|\/~(\/|$)/.test(path))
      throw new UserError(
        `WARDEN_WRITABLE has ${displayPath(path)}, whose * or ~ bash has not expanded; name each path`,
      );
    writing(path, () => mkdirSync(path, { recursive: true }));
  }
  const checkout = realPath(findCheckout(home.root)?.top ?? home.root);
  const writable = config.writable.map(realPath);
  return {
    runs: realPath(home.runs),
    logs: realPath(home.logs),
    writable: writable.filter((path) => isInside(checkout, path)),
    real: writable.filter((path) => !isInside(checkout, path)),
  };
}

export function copiedPaths({ runs, logs, writable }: OutputPaths): string[] {
  return [...new Set([runs, logs, ...writable])];
}
