import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { codeOf, HelperError } from '../../../base/errors.ts';
import { ifPresent } from '../../../base/files.ts';
import type { Machine } from '../../../base/machine.ts';
import { type Bytes, fromBytes } from '../../../base/text.ts';

/** Opens the files that a request names, by the paths that its sender sees. */
export class PlanFiles {
  constructor(
    private readonly machine: Machine,
    private readonly cwd: string,
  ) {}

  /** Tells whether only the sender can open this file, as with `-`, `/dev/stdin`, `<(…)` or a FIFO. */
  isSendersOwn(name: Bytes): boolean {
    if (name === '-' || /^\/(dev|proc)\//.test(name)) return true;
    return this.trying('open', name, (path) => statSync(path, { throwIfNoEntry: false })?.isFile() === false);
  }

  read(name: Bytes): Bytes {
    return this.trying('read', name, (path) => readFileSync(path, 'latin1'));
  }

  readIfPresent(name: Bytes): Bytes | undefined {
    return this.trying('read', name, (path) => ifPresent(() => readFileSync(path, 'latin1')));
  }

  write(name: Bytes, content: Buffer, mode?: number): void {
    this.trying('write', name, (path) => writeFileSync(path, content, { mode }));
  }

  makeFolderOf(name: Bytes): void {
    this.trying('make the folder of', name, (path) => mkdirSync(dirname(path), { recursive: true }));
  }

  remove(name: Bytes): void {
    this.trying('remove', name, (path) => rmSync(path, { force: true }));
  }

  absolute(name: Bytes): string {
    return name.startsWith('/') ? fromBytes(name) : `${this.cwd}/${fromBytes(name)}`;
  }

  /** Calls `use` with the path by which the runner finds the file, and turns its error into a helper's error. */
  trying<Result>(verb: string, name: Bytes, use: (path: string) => Result): Result {
    try {
      return use(this.machine.pathOf(this.absolute(name)));
    } catch (error) {
      throw new HelperError(`cannot ${verb} ${fromBytes(name)} (${codeOf(error)})`);
    }
  }
}
