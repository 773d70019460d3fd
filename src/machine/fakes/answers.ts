import { unescape as percentDecoded } from 'node:querystring';

/** A plan gives a fake each of its answers. */
export interface FakeAnswer {
  method: string;
  origin: string;
  /** The path is a glob. */
  path: string;
  status: number | 'drop';
  headers: [name: string, value: string][];
  body: Buffer;
  delayMs: number;
  /** The answer is used this many more times. Without a number it lasts. */
  times?: number;
}

export class Answers {
  private readonly given: { answer: FakeAnswer; paths: RegExp }[] = [];

  add(answer: FakeAnswer): void {
    const glob = RegExp.escape(normalized(answer.path));
    const paths = new RegExp(`^${glob.replaceAll('\\*', '[^/]*')}$`);
    this.given.push({ answer: { ...answer }, paths });
  }

  copy(): Answers {
    const copy = new Answers();
    for (const { answer } of this.given) copy.add(answer);
    return copy;
  }

  /** Answers that are counted are used up first, in their order. After them, the latest that fits is used. */
  take(method: string, origin: string, path: string): FakeAnswer | undefined {
    const called = normalized(path);
    const fitting = this.at(origin, ({ answer, paths }) => answer.method === method && paths.test(called));
    const answer = fitting.find(({ times }) => times) ?? fitting.findLast(({ times }) => times === undefined);
    if (answer?.times) answer.times--;
    return answer;
  }

  /** Lists what an origin has answers for, so that a slip in a path shows. */
  describe(origin: string): string[] {
    const all = this.at(origin, () => true);
    return [...new Set(all.map(({ method, path, times }) => `${method} ${path}${times === 0 ? ' (used up)' : ''}`))];
  }

  private at(origin: string, fits: (given: Answers['given'][number]) => boolean): FakeAnswer[] {
    return this.given.filter((one) => one.answer.origin === origin && fits(one)).map(({ answer }) => answer);
  }
}

/** Clients differ in which characters they escape. An escaped slash stays, since it parts no segments. */
function normalized(path: string): string {
  return path
    .split(/%2f/i)
    .map((part) => percentDecoded(part))
    .join('%2F');
}
