import { type ChildProcess, spawn } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { isInside } from './files.ts';
import { SHELL_DIR } from './installation.ts';

/**
 * A private folder outside the checkout, made on first use. It is removed when this process ends,
 * by a janitor process if need be, which also ends the process groups it was told of.
 */
export class Workspace {
  private folder?: string;
  private janitor?: ChildProcess;

  constructor(private readonly checkout?: string) {}

  get dir(): string {
    this.folder ??= this.create();
    return this.folder;
  }

  path(name: string): string {
    return `${this.dir}/${name}`;
  }

  write(name: string, content: string | Buffer): string {
    const path = this.path(name);
    writeFileSync(path, content, { mode: 0o600 });
    return path;
  }

  adoptGroup(group: number): void {
    this.janitor?.stdin?.write(`+ ${group}\n`);
  }

  releaseGroup(group: number): void {
    this.janitor?.stdin?.write(`- ${group}\n`);
  }

  private create(): string {
    const parent = this.checkout && isInside(this.checkout, resolve(tmpdir())) ? '/tmp' : resolve(tmpdir());
    // The dot keeps it from a plan's `rm -rf /tmp/warden*`.
    const folder = mkdtempSync(join(parent, '.warden-'));
    process.once('exit', () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
    this.janitor = spawn('bash', [join(SHELL_DIR, 'janitor.sh'), folder], {
      cwd: '/',
      env: { PATH: process.env.PATH },
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    // Whatever needs bash next says that it is missing.
    this.janitor.on('error', () => {}).unref();
    this.janitor.stdin?.on('error', () => {});
    return folder;
  }
}
