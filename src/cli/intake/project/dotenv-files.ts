// Finds the dotenv files that hold an app's settings, or that will once someone makes them.

import { dirname, join } from 'node:path';
import type { Variables } from '../../../base/settings.ts';
import { valuesOf } from '../../../project/home/dotenv.ts';
import { readExample } from '../../../project/home/env-example.ts';
import { readEnvFiles } from '../../../project/home/project-dotenv.ts';
import type { Folder } from '../frameworks/folder.ts';

/** A later file overrides an earlier one, as in Next.js and Vite. */
const OWN_FILES = ['.env', '.env.development', '.env.local', '.env.development.local'];
/** An earlier example wins. */
const EXAMPLES = [
  '.env.{example,sample,template,dist}',
  '{.env,env}{.,-,_}*{example,sample,template}*',
  '{example,sample}.env',
  '.env.test',
];

export interface DotenvFiles {
  /** The paths for `ENV_FILES`. They include the `.env` that an example is there for. */
  listed: string[];
  example?: string;
  /** The examples that could have been taken too. */
  otherExamples: string[];
  /** Whether the example stands in now, since the project's own files are missing. */
  standsIn: boolean;
  values: Variables;
  /** The values with an example's blanks and placeholders, which still show what the app reads. */
  hints: Variables;
  problems: string[];
}

/** `folders` are those in which the app may keep its files, with the app's own last. `sourced` are files that plans source. */
export function findDotenvFiles(root: Folder, folders: readonly Folder[], sourced: readonly string[]): DotenvFiles {
  const filesIn = (globs: string[]): string[] => [
    ...new Set(
      folders.flatMap((folder) =>
        folder.find(...globs).flatMap((name) => (folder.has(name) ? folder.pathOf(name) : [])),
      ),
    ),
  ];
  const own = [...new Set([...filesIn(OWN_FILES), ...sourced])];
  const read = (paths: readonly string[]): ReturnType<typeof readEnvFiles> =>
    readEnvFiles(paths.map((path) => join(root.projectRoot, path)));

  // An example beside no real file would override the real files of another folder.
  const possible = filesIn(EXAMPLES).filter(
    (path) => own.length === 0 || own.some((one) => dirname(one) === dirname(path)),
  );
  const nearest = possible.filter((path) => dirname(path) === dirname(possible.at(-1) ?? ''));
  const isForPostgres = (path: string): boolean => /postgres/i.test(root.text(path));
  const [first] = nearest;
  const hasUsualName = /\.env\.\w+$/.test(first ?? '');
  const example = hasUsualName ? first : (nearest.find(isForPostgres) ?? first);

  const standsIn = own.length === 0 && example !== undefined;
  const { settings, problems } = read(standsIn ? [example] : own);
  const hints = valuesOf(settings, {});
  return {
    listed: standsIn ? ['.env', '.env.local'].map((name) => join(dirname(example), name)) : own,
    example,
    otherExamples: standsIn && !hasUsualName ? nearest.filter((path) => path !== example) : [],
    standsIn,
    values: standsIn ? valuesOf(readExample(join(root.projectRoot, example)).settings, {}) : hints,
    hints,
    problems,
  };
}
