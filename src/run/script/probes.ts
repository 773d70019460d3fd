// A probe is a command that warden adds to a script, on a line that is there already. It tells the runner
// what bash is doing, and leaves `$?` and `$_` as they were. shell/plan.sh has the other end.

/** A stretch of a script. */
export interface Span {
  from: number;
  to: number;
}

/** `action` is bash for inside double quotes. A trace does not show the probe, and `set -e` does not see it. */
export function probe(action: string, input: string = ''): string {
  const call = `"\${_warden_hook-test}" $? = 0 \${_warden_hook+"${action}"} \${_warden_hook+"$_"}`;
  return `{ ${call} && : "$_"; } ${input && `<<<${input} `}2>/dev/null`;
}

/** What a command needs before it, to follow this statement. A `&` is a separator already. */
export function separatorAfter({ background }: { background?: boolean }): string {
  return background ? '' : ';';
}

interface Insertion {
  at: number;
  text: string;
  /** Orders those at one place: ends from the inside out, then starts from the outside in. */
  rank: [isStart: number, size: number, added: number];
}

/** Text to add to a script. Nothing is taken out, and no line is added. */
export class Insertions {
  private readonly all: Insertion[] = [];

  get count(): number {
    return this.all.length;
  }

  /** Of two that have the same span, the earlier goes outside. */
  around({ from, to }: Span, before: string, after: string): void {
    const added = this.all.length;
    this.all.push(
      { at: from, text: before, rank: [1, from - to, added] },
      { at: to, text: after, rank: [0, to - from, -added] },
    );
  }

  /** Makes one command of a command and the probes that run before and after it. */
  group(span: Span, before: string, after: string = ''): void {
    this.around(span, `{ ${before && `${before}; `}`, `; ${after && `${after}; `}}`);
  }

  applyTo(code: string): string {
    const sorted = this.all.toSorted(
      (a, b) => a.at - b.at || a.rank[0] - b.rank[0] || a.rank[1] - b.rank[1] || a.rank[2] - b.rank[2],
    );
    let [text, done] = ['', 0];
    for (const { at, text: added } of sorted) {
      text += code.slice(done, at) + added;
      done = at;
    }
    return text + code.slice(done);
  }
}
