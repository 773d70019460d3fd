import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { UserError } from './errors.ts';
import { isDirectory, isInside } from './files.ts';
import { type ShellProcess, startShell } from './programs.ts';
import { shellQuote } from './text.ts';

/** The janitor hears of a process group only if it lasts this long. That saves two writes for each short plan. */
const TELL_MS = 50;

/**
 * A private folder outside the checkout, made on first use. It is removed when this process ends,
 * by a janitor process if need be, which also ends the process groups it was told of.
 */
export class Workspace {
  /** The first digits of the number by which its processes are recognised. process/processes.ts says how. */
  readonly marks: string = String(Math.floor(1e9 + Math.random() * 9e9));
  private readonly untold = new Set<number>();
  private telling?: NodeJS.Timeout;
  private hasAdopted = false;
  private folder?: string;
  private janitor?: ShellProcess;

  /** `parent` is the folder that it is made in. */
  constructor(private readonly parent: string) {}

  /** In the temporary folder, unless that is in the checkout. */
  static outside(checkout: string | undefined): Workspace {
    return new Workspace(checkout && isInside(checkout, resolve(tmpdir())) ? '/tmp' : resolve(tmpdir()));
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

  /** Has the janitor remove one of its entries, which costs this process no fork. */
  discard(name: string): void {
    this.janitor?.stdin?.write(`x ${name}\n`);
  }

  /** What the janitor runs once it has told the processes to end. */
  afterKill(words: readonly string[]): void {
    const command = words.map(shellQuote).join(' ');
    if (this.dir && !command.includes('\n')) this.janitor?.stdin?.write(`! ${command}\n`);
  }

  /** Says that its processes have ended in good order, so the janitor can go too. */
  remove(): void {
    this.leave();
    this.removeFolder();
  }

  /** Lets the janitor go, and leaves the folder as it is. */
  leave(): void {
    this.janitor?.stdin?.end('done\n');
    process.off('exit', this.onExit);
  }

  /** The janitor has work after an exit only if processes may be left. */
  private readonly onExit = (): void => (this.hasAdopted ? this.removeFolder() : this.remove());

  private readonly tellOfGroups = (): void => {
    for (const group of this.untold) this.janitor?.stdin?.write(`+ ${group}\n`);
    this.untold.clear();
    this.telling = undefined;
  };

  private removeFolder(): void {
    if (this.folder) rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }

  private create(): string {
    if (!isDirectory(this.parent))
      throw new UserError(`the temporary folder ${this.parent} does not exist; check TMPDIR`);
    // The dot keeps it from a plan's `rm -rf /tmp/warden*`.
    const folder = mkdtempSync(join(this.parent, '.warden-'));
    process.once('exit', this.onExit);
    this.janitor = startShell('janitor.sh', [folder, this.marks], {
      cwd: '/',
      env: { PATH: process.env.PATH },
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    // Whatever needs bash next says that it is missing.
    this.janitor.on('error', () => {}).unref();
    this.janitor.stdin?.on('error', () => {});
    return folder;
  }
}
