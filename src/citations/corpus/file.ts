import { createReadStream, createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import * as z from 'zod/mini';
import { messageOf, UserError } from '../../base/errors.ts';
import { displayPath } from '../../base/files.ts';
import { readJsonLines } from '../../base/json-lines.ts';
import { compareText } from '../../base/text.ts';
import { type Corpus, type Declaration, isBlank, type Place } from './types.ts';

const LINE = z.object({ wiki: z.string(), anchor: z.string(), statement: z.string(), sources: z.array(z.string()) });
const SHAPE = '{"wiki": text, "anchor": text, "statement": text, "sources": [text, …]}';

/** Checks every line, and then reads from a copy at `spool`, so the file may be a pipe or change meanwhile. */
export async function openFileCorpus(path: string, spool: string): Promise<Corpus> {
  const description = displayPath(path);
  try {
    await pipeline(path === '/dev/stdin' ? process.stdin : createReadStream(path), createWriteStream(spool));
  } catch (error) {
    throw new UserError(`cannot read the corpus ${description}: ${messageOf(error)}`);
  }
  async function* readAll(): AsyncGenerator<Declaration> {
    for await (const line of readJsonLines(createReadStream(spool), description, LINE, SHAPE)) {
      const unresolved = isBlank(line.statement)
        ? 'the statement is empty'
        : line.sources.length === 0
          ? 'it has no sources'
          : undefined;
      yield { ...line, dangling: [], unresolved };
    }
  }
  const wikis = new Set<string>();
  let declarations = 0;
  for await (const { wiki } of readAll()) {
    wikis.add(wiki);
    declarations++;
  }
  if (declarations === 0) throw new UserError(`the corpus ${description} is empty; each line must be ${SHAPE}`);
  const read = (wanted: number = declarations): AsyncIterable<Declaration> =>
    wanted < declarations ? firstByPlace(readAll, wanted) : readAll();
  return { description, declarations, wikis: wikis.size, read, confirm: async () => {}, close: async () => {} };
}

/** Yields the declarations that a database would give first, so that a cap takes the same ones from a file. */
async function* firstByPlace(read: () => AsyncIterable<Declaration>, count: number): AsyncGenerator<Declaration> {
  const places: (Place & { position: number })[] = [];
  for await (const { wiki, anchor } of read()) places.push({ wiki, anchor, position: places.length });
  places.sort((a, b) => compareText(a.wiki, b.wiki) || compareText(a.anchor, b.anchor));
  const chosen = new Set(places.slice(0, count).map(({ position }) => position));
  let position = 0;
  for await (const declaration of read()) if (chosen.has(position++)) yield declaration;
}
