import { writing } from '../base/files.ts';
import { scanPieces } from '../base/pieces.ts';
import { Appender } from './append.ts';

/**
 * One run's lines in a file that all runs share. The file is under git, so a plan's `git stash` or
 * `git checkout` can replace it in mid-run; a private copy lets the lost lines be put back.
 */
export class RunFile {
  private readonly file: Appender;
  private copy?: Appender;
  private unwritten = '';
  private wasDisturbed = false;

  constructor(
    path: string,
    private readonly copyPath: () => string,
  ) {
    this.file = new Appender(path);
  }

  add(record: object): void {
    this.unwritten += `${JSON.stringify(record)}\n`;
  }

  flush(): void {
    if (!this.unwritten) return;
    const lines = Buffer.from(this.unwritten);
    this.unwritten = '';
    this.followPath();
    this.file.append(lines);
    this.copy ??= new Appender(this.copyPath());
    this.copy.append(lines);
  }

  /** Appends whatever the file has lost of the run's lines. */
  restore(run: string): void {
    this.followPath();
    if (!this.wasDisturbed || !this.copy) return;
    const present = new Map<string, number>();
    scanPieces(this.file.path, (piece) => {
      for (const line of piece.split(/\r?\n/)) if (line.includes(run)) present.set(line, (present.get(line) ?? 0) + 1);
    });
    scanPieces(this.copy.path, (piece) => {
      const lost = piece.split('\n').filter((line) => {
        const count = present.get(line) ?? 0;
        present.set(line, count - 1);
        return line && count <= 0;
      });
      if (lost.length > 0) this.file.append(Buffer.from(`${lost.join('\n')}\n`));
    });
  }

  private followPath(): void {
    if (!writing(this.file.path, () => this.file.wasReplaced())) return;
    this.wasDisturbed = true;
    this.file.close();
  }
}
