// The items of a floor of `warden_scores` are in a file of their own, which a state key names.

import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as z from 'zod/mini';
import { writing } from '../../base/files.ts';
import { sha256 } from '../../base/hash.ts';
import { STORED } from './publish.ts';
import { parseObject } from './scan.ts';

export const METRICS = ['mean', 'macro-f1'] as const;
export type Metric = (typeof METRICS)[number];

const HEAD = z.object({ name: z.string(), metric: z.enum(METRICS), judge: z.nullable(z.string()), items: z.number() });
const ITEM = z.object({
  id: z.string(),
  group: z.optional(z.string()),
  score: z.number(),
  expected: z.optional(z.array(z.string())),
  got: z.optional(z.array(z.string())),
});
export type ScoredItem = z.infer<typeof ITEM>;

export interface Scores {
  metric: Metric;
  judge: string | null;
  items: ScoredItem[];
}

/** A file waits in the run's journal until the run ends, where no `git clean` of a plan can reach it. */
export class ScoreFiles {
  private readonly waiting: string;

  constructor(
    private readonly runs: string,
    private readonly journal: { dir: string; run: string },
  ) {
    this.waiting = join(journal.dir, STORED);
  }

  /** Returns the name and the text that these scores have as a file. */
  fileOf(name: string, { metric, judge, items }: Scores): { file: string; text: string } {
    const text = [{ name, metric, judge, items: items.length }, ...items]
      .map((one) => `${JSON.stringify(one)}\n`)
      .join('');
    const slug = name.replace(/\W+/g, '_').slice(0, 60);
    return { file: `scores-${slug}-${sha256(text).slice(0, 8)}-${this.journal.run}.jsonl`, text };
  }

  write({ file, text }: { file: string; text: string }): void {
    const path = join(this.waiting, file);
    writing(path, () => {
      mkdirSync(this.waiting, { recursive: true });
      writeFileSync(path, text);
    });
  }

  withdraw(file: string): void {
    rmSync(join(this.waiting, file), { force: true });
  }

  /** Returns nothing if the file is gone, or is not whole. */
  read(file: string): Scores | undefined {
    const path = [this.runs, this.waiting].map((folder) => join(folder, basename(file))).find(existsSync);
    const [first, ...rest] = (path ? readFileSync(path, 'utf8') : '').trim().split(/\s*\n/).map(parseObject);
    const head = HEAD.safeParse(first).data;
    const items = z.array(ITEM).safeParse(rest).data;
    return head && items?.length === head.items ? { metric: head.metric, judge: head.judge, items } : undefined;
  }
}
