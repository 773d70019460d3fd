/** A new home's config while it is being written, with what to tell the user about it. */
export class Draft {
  /** Each entry holds what was found, its value, and where it came from. */
  readonly found: [string, string, string][] = [];
  /** Each sentence names something that was seen and not set up, or that is missing. */
  readonly toDo: string[] = [];
  /** The files to add to the home besides its config, keyed by path. */
  readonly files: Record<string, string> = {};
  private readonly paragraphs: string[] = [];

  get config(): string {
    return this.paragraphs.join('');
  }

  /** Adds a paragraph of settings under a comment, unless there are none. */
  set(comment: string, lines: readonly string[]): void {
    if (lines.length > 0) this.paragraphs.push(`# ${comment}\n${lines.join('\n')}\n\n`);
  }
}
