import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { CORE_SCHEMA, loadAll, mergeTag } from 'js-yaml';
import picomatch from 'picomatch';
import { messageOf } from '../../../base/errors.ts';
import { isDirectory, listDirectory, readText } from '../../../base/files.ts';
import { compareText } from '../../../base/text.ts';

const DEEPEST_SEARCH = 4;
/** A wildcard enters no hidden folder, and none that holds installed packages. */
const NOT_SEARCHED = /^(\..*|node_modules|vendor|venv|deps|target|dist|testdata)$/;
const YAML = { schema: CORE_SCHEMA.withTags(mergeTag) };

/** Reads one folder of a project. A file that cannot be read counts as absent, and is named in `problems`. */
export class Folder {
  /** `path` leads from the project's root to this folder, and is `.` for the root itself. */
  constructor(
    readonly projectRoot: string,
    readonly path: string = '.',
    readonly problems: Set<string> = new Set(),
  ) {}

  get root(): Folder {
    return new Folder(this.projectRoot, '.', this.problems);
  }

  get isRoot(): boolean {
    return this.path === '.';
  }

  at(name: string): Folder {
    return new Folder(this.projectRoot, this.pathOf(name), this.problems);
  }

  /** The path of one of this folder's files, from the project's root. */
  pathOf(name: string): string {
    return join(this.path, name);
  }

  has(name: string): boolean {
    return existsSync(this.absolute(name)) && !isDirectory(this.absolute(name));
  }

  hasFolder(name: string): boolean {
    return isDirectory(this.absolute(name));
  }

  /** Lists the files and folders that fit these globs, in the order of the globs. */
  find(...globs: string[]): string[] {
    return [...new Set(globs.flatMap((glob) => this.search('.', glob.split('/').filter(Boolean), DEEPEST_SEARCH)))];
  }

  text(name: string): string {
    return this.parsed(name, String) ?? '';
  }

  /** Returns the first document of a YAML file. `prepare` can take a template's markup out of the text. */
  yaml(name: string, prepare: (text: string) => string = String): unknown {
    // Compose has tags of its own, such as `!reset`.
    return this.parsed(name, (text) => loadAll(prepare(text).replace(/ !(reset|override)\b/g, ''), YAML)[0]);
  }

  parsed<Value>(name: string, parse: (text: string) => Value): Value | undefined {
    try {
      return this.has(name) ? parse(readText(this.absolute(name))) : undefined;
    } catch (error) {
      this.problems.add(`${this.pathOf(name)} could not be read: ${messageOf(error).split('\n', 1)[0]}`);
      return undefined;
    }
  }

  private absolute(name: string): string {
    return join(this.projectRoot, this.path, name);
  }

  private search(start: string, [step, ...rest]: readonly string[], depth: number): string[] {
    if (step === undefined) return existsSync(this.absolute(start)) ? [start] : [];
    if (!this.hasFolder(start)) return [];
    if (!/[*?{]/.test(step)) return this.search(join(start, step), rest, depth);
    const names = listDirectory(this.absolute(start))
      .filter((name) => !NOT_SEARCHED.test(name) || this.has(join(start, name)))
      .sort(compareText);
    if (step !== '**') {
      const fits = picomatch(step, { dot: true });
      return names.flatMap((name) => (fits(name) ? this.search(join(start, name), rest, depth) : []));
    }
    const deeper = depth > 0 ? names.flatMap((name) => this.search(join(start, name), [step, ...rest], depth - 1)) : [];
    return [...this.search(start, rest, depth), ...deeper];
  }
}
