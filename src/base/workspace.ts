import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { entryAt } from './entries.ts';
import { UserError } from './errors.ts';
import { ifPresent, isDirectory, isInside, listDirectory } from './files.ts';
import { isRunning, machineName } from './liveness.ts';
import { type ShellProcess, startShell } from './programs.ts';
import { shellQuote } from './text.ts';

/** The janitor hears of a process group only if it lasts this long. That saves two writes for each short plan. */
const TELL_MS = 50;

/** The dot keeps a workspace from a plan's `rm -rf /tmp/warden*`. */
const PREFIX = '.warden-';
/** This file names the process and the home that a workspace belongs to. */
const OWNER = 'owner';

/** The workspaces of this home whose process has ended without removing them. */
export function abandonedWorkspaces(parent: string, home: string): string[] {
  const folders = listDirectory(parent).flatMap((name) => (name.startsWith(PREFIX) ? join(parent, name) : []));
  return folders.filter((folder) => {
    if (entryAt(folder)?.uid !== process.getuid?.()) return false;
    const [pid, ...rest] = ifPresent(() => readFileSync(join(folder, OWNER), 'utf8'))?.split('\n') ?? [];
    return rest.join('\n') === `${machineName()}\n${home}` && !isRunning(Number(pid));
  });
}

/**
 * A private folder outside the checkout, made on first use. It is removed when this process ends,
 * by a janitor process if need be, which also ends the process groups it was told of.
 */
export class Workspace {
  /** The first digits of the mark on this workspace's processes. machine/process/processes.ts explains marks. */
  readonly marks: string = String(Math.floor(1e9 + Math.random() * 9e9));
  private readonly untold = new Set<number>();
  private telling?: NodeJS.Timeout;
  private hasAdopted = false;
  private isLeftToJanitor = false;
  private folder?: string;
  private janitor?: ShellProcess;

  /** The workspace is made in the folder `parent`. After a crash, the next run in `home` removes it. */
  constructor(
    private readonly parent: string,
    private readonly home: string,
  ) {}

  /** Makes a workspace in the temporary folder, or in /tmp if that folder is inside the project. */
  static outside({ root, dir }: { root: string; dir: string }): Workspace {
    return new Workspace(isInside(root, resolve(tmpdir())) ? '/tmp' : resolve(tmpdir()), dir);
  }

  get dir(): string {
    this.folder ??= this.create();
    return this.folder;
  }

  path(name: string): string {
    return `${this.dir}/${name}`;
  }

  write(name: string, content: string | Buffer, mode: number = 0o600): string {
    const path = this.path(name);
    writeFileSync(path, content, { mode });
    return path;
  }

  adoptGroup(group: number): void {
    this.telling ??= setTimeout(this.tellOfGroups, TELL_MS).unref();
    this.untold.add(group);
    this.hasAdopted = true;
  }

  releaseGroup(group: number): void {
    if (!this.untold.delete(group)) this.janitor?.stdin?.write(`- ${group}\n`);
  }

  /** Has the janitor remove an entry of the folder, which costs this process no fork. */
  discard(name: string): void {
    this.janitor?.stdin?.write(`x ${name}\n`);
  }

  /** Sets the command that the janitor runs once it has told the processes to end. */
  afterKill(words: readonly string[]): void {
    this.orderCommand('!', words);
  }

  /** Sets the command that the janitor runs first, while the folder is still whole. */
  beforeRemoval(words: readonly string[]): void {
    this.isLeftToJanitor = true;
    this.orderCommand('^', words);
  }

  /** Removes the folder and dismisses the janitor. Call it once the processes have ended in good order. */
  remove(): void {
    if (this.removeFolder()) this.leave();
  }

  /** Lets the janitor go, and leaves the folder as it is for good. */
  leave(): void {
    if (this.folder) rmSync(this.path(OWNER), { force: true });
    this.janitor?.stdin?.end('done\n');
    process.off('exit', this.onExit);
  }

  private orderCommand(when: '!' | '^', words: readonly string[]): void {
    const command = words.map(shellQuote).join(' ');
    if (this.dir && !command.includes('\n')) this.janitor?.stdin?.write(`${when} ${command}\n`);
  }

  /** The janitor has work after an exit only if processes may be left, or it has something to save. */
  private readonly onExit = (): void => {
    if (this.isLeftToJanitor) return;
    if (this.hasAdopted) this.removeFolder();
    else this.remove();
  };

  private readonly tellOfGroups = (): void => {
    for (const group of this.untold) this.janitor?.stdin?.write(`+ ${group}\n`);
    this.untold.clear();
    this.telling = undefined;
  };

  /** Returns false if only the janitor can remove the folder, as when it holds a folder without write access. */
  private removeFolder(): boolean {
    try {
      if (this.folder) rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
      return true;
    } catch {
      return false;
    }
  }

  private create(): string {
    if (!isDirectory(this.parent))
      throw new UserError(`the temporary folder ${this.parent} does not exist; check TMPDIR`);
    const folder = mkdtempSync(join(this.parent, PREFIX));
    writeFileSync(join(folder, OWNER), `${process.pid}\n${machineName()}\n${this.home}`);
    process.once('exit', this.onExit);
    this.janitor = startShell('janitor.sh', [folder, this.marks], {
      cwd: '/',
      env: { PATH: process.env.PATH },
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    // If bash is missing, whatever needs it next reports that.
    this.janitor.on('error', () => {}).unref();
    this.janitor.stdin?.on('error', () => {});
    return folder;
  }
}
