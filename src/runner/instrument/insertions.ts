/** A stretch of a script. */
export interface Span {
  from: number;
  to: number;
}

interface Insertion {
  at: number;
  text: string;
  /** How many characters of the script the text replaces. */
  replaces?: number;
  /** Orders the insertions at one place: ends from the inside out, then starts from the outside in. */
  rank: [isStart: number, size: number, added: number];
}

/** Changes to a script. None adds a line, so bash's line numbers stay those of the file. */
export class Insertions {
  private readonly all: Insertion[] = [];

  get count(): number {
    return this.all.length;
  }

  /** Wraps a span in text. Of two wrappings of the same span, the earlier goes outside. */
  around({ from, to }: Span, before: string, after: string): void {
    const added = this.all.length;
    this.all.push(
      { at: from, text: before, rank: [1, from - to, added] },
      { at: to, text: after, rank: [0, to - from, -added] },
    );
  }

  replace({ from, to }: Span, text: string): void {
    this.all.push({ at: from, text, replaces: to - from, rank: [1, 0, this.all.length] });
  }

  applyTo(code: string): string {
    const sorted = this.all.toSorted(
      (a, b) => a.at - b.at || a.rank[0] - b.rank[0] || a.rank[1] - b.rank[1] || a.rank[2] - b.rank[2],
    );
    let text = '';
    let done = 0;
    for (const { at, text: added, replaces = 0 } of sorted) {
      text += code.slice(done, at) + added;
      done = Math.max(done, at + replaces);
    }
    return text + code.slice(done);
  }
}
