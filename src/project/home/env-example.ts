// A clone lacks the dotenv files that git ignores. The run says so, and the project's example file may stand in.

import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { displayPath, isDirectory } from '../../base/files.ts';
import { listSome } from '../../base/text.ts';
import type { Config } from './config.ts';
import { type Setting, valuesOf } from './dotenv.ts';
import { readEnvFiles } from './project-dotenv.ts';

/** Matches a value that asks to be replaced, such as `change-me`, `your-key-here`, `<token>` or `[PASSWORD]`. */
const PLACEHOLDER =
  /(change|replace|fill|fix|set|edit)[-_ ]?(me|this|it|in|with)(?![a-z])|(?<![a-z])(your|insert[-_ ]|placeholder|todo\b|tbd\b|x{3,})|[-_ ]here$|<[a-z][\w .-]*>|\[[a-z][a-z_ -]+\]|\{\{.*\}\}|^[.*?]{3,}$/i;

export interface StandIn {
  settings: Setting[];
  /** One notice for each folder that has none of its dotenv files. */
  notices: string[];
}

export function isPlaceholder(value: string): boolean {
  return PLACEHOLDER.test(value);
}

/** Blanks and placeholders are left out, since an exported value would win over the app's own settings. */
export function readExample(path: string): { settings: Setting[]; placeholders: string[] } {
  const { settings } = readEnvFiles([path]);
  const values = valuesOf(settings, {});
  const placeholders = Object.keys(values).filter((name) => isPlaceholder(values[name] ?? ''));
  return { settings: settings.filter(({ name }) => values[name] && !placeholders.includes(name)), placeholders };
}

export function readStandIn({ envFiles = [], envExample }: Pick<Config, 'envFiles' | 'envExample'>): StandIn {
  const standIn: StandIn = { settings: [], notices: [] };
  for (const [folder, files] of Map.groupBy(envFiles, dirname)) {
    if (files.some((file) => existsSync(file) && !isDirectory(file))) continue;
    const missing = displayPath(files[0] as string);
    if (!envExample || dirname(envExample) !== folder || !existsSync(envExample)) {
      standIn.notices.push(`ENV_FILES lists ${missing}, which does not exist, so the app may lack its settings.`);
      continue;
    }
    const { settings, placeholders } = readExample(envExample);
    const example = displayPath(envExample);
    const toFill = placeholders.length > 0 ? `, and fill in ${listSome(placeholders, 5)}` : '';
    standIn.settings = settings;
    standIn.notices.push(
      `There is no ${missing}, so ${example} stands in, without its blanks and placeholders. Copy ${example} to ${missing}${toFill}.`,
    );
  }
  return standIn;
}
