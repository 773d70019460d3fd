// Finds the browser's program.

import { constants } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { isDirectory, listDirectory, mayUse } from '../../base/files.ts';
import type { Variables } from '../../base/settings.ts';
import { foldersOnPath } from '../process/programs.ts';
import { NoAnswer } from './errors.ts';

export const INSTALL_BROWSER =
  'apt install chromium-headless-shell, or npx playwright-core install chromium-headless-shell. WARDEN_BROWSER can also name a Chromium or Chrome';

interface Edition {
  /** The program has one of these names on PATH. */
  names: string[];
  /** Its folder in Playwright's cache has this name, and then a number. */
  cached: string;
  /** Its path in a platform's folder of that cache, or in /Applications. */
  paths: string[];
}

const HEADLESS_SHELL: Edition = {
  names: ['chromium-headless-shell', 'chrome-headless-shell'],
  cached: 'chromium_headless_shell-',
  paths: ['chrome-headless-shell', 'headless_shell'],
};

const WHOLE_BROWSER: Edition = {
  names: ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'],
  cached: 'chromium-',
  paths: [
    'chrome',
    ...['Chromium', 'Google Chrome', 'Google Chrome for Testing'].map((name) => `${name}.app/Contents/MacOS/${name}`),
  ],
};

/** The headless shell comes first, since it is twice as fast. It cannot show a window. */
export function findBrowser(variables: Variables, root: string, isHeaded: boolean = false): string {
  const named = variables.WARDEN_BROWSER;
  if (named) {
    const found = (named.includes('/') ? [resolve(root, named)] : onPath([named], variables)).find(isProgram);
    if (found) return found;
    throw new NoAnswer(`WARDEN_BROWSER names ${named}, which is no program`);
  }
  const editions = isHeaded ? [WHOLE_BROWSER] : [HEADLESS_SHELL, WHOLE_BROWSER];
  const found = editions.flatMap((edition) => placesOf(edition, variables)).find(isProgram);
  if (found) return found;
  throw new NoAnswer(
    isHeaded ? '--headed needs Chromium or Chrome, and neither was found' : 'no Chromium or Chrome was found',
  );
}

function placesOf({ names, cached, paths }: Edition, variables: Variables): string[] {
  const home = variables.HOME || homedir();
  const caches = variables.PLAYWRIGHT_BROWSERS_PATH
    ? [variables.PLAYWRIGHT_BROWSERS_PATH]
    : [variables.XDG_CACHE_HOME || join(home, '.cache'), join(home, 'Library/Caches')].map((folder) =>
        join(folder, 'ms-playwright'),
      );
  const platforms = caches.flatMap((cache) => foldersIn(cache, cached)).flatMap((one) => foldersIn(one, 'chrome'));
  const folders = [...platforms, '/Applications', join(home, 'Applications')];
  return [...onPath(names, variables), ...folders.flatMap((folder) => paths.map((path) => join(folder, path)))];
}

/** The highest number comes first. */
function foldersIn(parent: string, prefix: string): string[] {
  const names = isDirectory(parent) ? listDirectory(parent).filter((name) => name.startsWith(prefix)) : [];
  return names.sort((a, b) => b.localeCompare(a, 'en', { numeric: true })).map((name) => join(parent, name));
}

function onPath(names: readonly string[], variables: Variables): string[] {
  return names.flatMap((name) => foldersOnPath(variables).map((folder) => join(folder, name)));
}

function isProgram(path: string): boolean {
  return mayUse(path, constants.X_OK) && !isDirectory(path);
}
