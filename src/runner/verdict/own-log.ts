import { scanPieces } from '../../base/pieces.ts';
import { RESULT_PREFIX } from './printed.ts';

/** Tells the runner's result lines from the plan's, for a plan that reads or writes its own log. */
export class OwnLog {
  private readonly written = new Set<string>();

  constructor(private readonly path: string) {}

  /** Notes a result line that the runner has logged, given without its prefix. */
  add(words: string): void {
    this.written.add(words.trim());
  }

  /** Whether a printed line only repeats the log, as after `tail "$WARDEN_LOG"`. */
  has(words: string): boolean {
    return this.written.has(words.trim());
  }

  /** The result lines that the plan appended itself. */
  appended(): string[] {
    const found: string[] = [];
    scanPieces(this.path, (piece) => {
      for (const line of piece.split('\n')) {
        const words = line.slice(RESULT_PREFIX.length);
        if (line.startsWith(RESULT_PREFIX) && !this.has(words)) found.push(words);
      }
    });
    return found;
  }
}
