import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../../base/errors.ts';
import { isDirectory, readText } from '../../../base/files.ts';

/** Reads a project's files. A file that cannot be read counts as absent, and is named in `problems`. */
export class ProjectFiles {
  readonly problems: string[] = [];

  constructor(readonly root: string) {}

  has(name: string): boolean {
    return existsSync(join(this.root, name)) && !isDirectory(join(this.root, name));
  }

  text(name: string): string {
    return this.parsed(name, String) ?? '';
  }

  parsed<Value>(name: string, parse: (text: string) => Value): Value | undefined {
    try {
      return this.has(name) ? parse(readText(join(this.root, name))) : undefined;
    } catch (error) {
      this.problems.push(`${name} could not be read: ${messageOf(error).split('\n', 1)[0]}`);
      return undefined;
    }
  }
}
