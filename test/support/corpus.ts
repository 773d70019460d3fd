import { jsonLines } from './files.ts';

export const SCHEMA = `
create table wikis (lookup_key text primary key, content text, citation_declarations jsonb default '[]', deleted_at timestamp);
create table signals (lookup_key text primary key, content text, deleted_at timestamp);
`;

const literal = (text) => (text === null ? 'null' : `'${text.replaceAll("'", "''")}'`);

export function wikiSql(key, content, declarations) {
  return `insert into wikis values (${[key, content, JSON.stringify(declarations)].map(literal)});\n`;
}

export function signalSql(key, content) {
  return `insert into signals values (${[key, content].map(literal)});\n`;
}

/**
 * Makes sections of three kinds in turn, two to a wiki: supported by both sources together; supported, with
 * an idle source; and unsupported. By word overlap: recall 2/3, precision 4/5, strict precision 3/5.
 */
export function sections(count = 12) {
  return Array.from({ length: count }, (_, n) => ({
    wiki: `wiki${String(Math.floor(n / 2)).padStart(5, '0')}`,
    anchor: `part-${'ab'[n % 2]}`,
    statement: `\nalpha${n} bravo${n} charlie${n} delta${n}`,
    sources: [
      [`alpha${n} bravo${n}`, `charlie${n} delta${n}`],
      [`alpha${n} bravo${n} charlie${n} delta${n}`, `idle${n}`],
      [`unrelated${n}`],
    ][n % 3],
  }));
}

/** Measuring `sections(12)` takes `JUDGMENTS` judgments, of which `PAIRS` are distinct pairs. */
export const JUDGMENTS = 44;
export const PAIRS = 32;

export function corpusSql(lines = sections()) {
  const wikis = new Map();
  for (const line of lines) if (!wikis.get(line.wiki)?.push(line)) wikis.set(line.wiki, [line]);
  const idOf = ({ wiki, anchor }, index) => `${wiki}-${anchor}-${String(index).padStart(4, '0')}`;
  const inserts = [...wikis].flatMap(([wiki, own]) => [
    wikiSql(
      wiki,
      own.map(({ anchor, statement }) => `## ${anchor}\n${statement}\n\n`).join(''),
      own.map((line) => ({ sectionAnchor: line.anchor, signalIds: line.sources.map((_, index) => idOf(line, index)) })),
    ),
    ...own.flatMap((line) => line.sources.map((source, index) => signalSql(idOf(line, index), source))),
  ]);
  return SCHEMA + inserts.join('');
}

export function corpusFile(lines = sections()) {
  return { '../corpus.jsonl': jsonLines(lines) };
}
