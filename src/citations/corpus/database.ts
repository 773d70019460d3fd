import { codeOf, messageOf } from '../../base/errors.ts';
import { Database } from '../../base/postgres/connect.ts';
import { SANDBOX_CLUSTER } from '../../base/postgres/connection.ts';
import { LOCALE_SQL } from '../../base/postgres/locale.ts';
import type { Variables } from '../../base/settings.ts';
import type { SandboxOrigin } from '../../records/trail/judgments.ts';
import { wasRestored } from '../restore/guard.ts';
import { Sections } from './sections.ts';
import { type Corpus, CorpusUnavailable, type Declaration, isBlank } from './types.ts';

const ROWS_PER_FETCH = 200;
const FETCH = `fetch ${ROWS_PER_FETCH} from corpus`;
const RESTORE_ADVICE = 'restore the corpus in the same run: warden run --destructive 16-corpus-evals 26-cr-25';

/** Selects the declarations that cite something, and malformed ones, which must be counted and not crash the query. */
const DECLARED = `
  live as (
    select row_number() over () as number, lookup_key, content, citation_declarations::jsonb as declarations
    from wikis where deleted_at is null and citation_declarations::jsonb not in ('[]', 'null')
  ),
  declared as (
    select w.number, w.lookup_key, d.position, d.value ->> 'sectionAnchor' as anchor, d.value -> 'signalIds' as ids
    from live w, jsonb_array_elements(case jsonb_typeof(w.declarations) when 'array' then w.declarations else '[null]' end)
      with ordinality as d(value, position)
    where d.value -> 'signalIds' is distinct from '[]'
  )`;

const COUNT = `
  with ${DECLARED} select count(*)::int as declarations, count(distinct number)::int as wikis from declared`;

const IF_IN_SANDBOX = `
  select current_setting('server_version_num')::int / 10000 as major, ${LOCALE_SQL} as locale
  from pg_database d where datname = current_database() and current_setting('cluster_name') = '${SANDBOX_CLUSTER}'`;

/**
 * One join reads the whole corpus, so time is linear even with no index. A wiki's content comes once, before its
 * declarations.
 */
const ROWS = `
  with ${DECLARED},
  cited as (
    select d.number, d.position,
      json_agg(json_build_array(c.id, s.content) order by s.lookup_key) filter (where s.lookup_key is not null) as signals,
      json_agg(c.id) filter (where s.lookup_key is null) as dangling
    from declared d
      cross join jsonb_array_elements_text(case jsonb_typeof(d.ids) when 'array' then d.ids end) as c(id)
      left join signals s on s.lookup_key = c.id and s.deleted_at is null
    group by d.number, d.position
  )
  select lookup_key as wiki, number, false as is_declaration, null as anchor, 0 as position,
    content, null as ids_type, null::json as signals, null::json as dangling
  from live
  union all
  select lookup_key, number, true, anchor, position, null, jsonb_typeof(ids), signals, dangling
  from declared left join cited using (number, position)
  order by wiki, number, is_declaration, anchor, position`;

interface Row {
  wiki: string | null;
  is_declaration: boolean;
  anchor: string | null;
  content: string | null;
  ids_type: string | null;
  signals: [id: string, content: string | null][] | null;
  dangling: (string | null)[] | null;
}

type Counts = Pick<Corpus, 'declarations' | 'wikis'>;
type Query = (sql: string) => Promise<Row[]>;

/** Opens one read-only snapshot, which lasts until the corpus is closed. */
export async function openDatabaseCorpus(url: string | undefined, variables: Variables = process.env): Promise<Corpus> {
  if (!url)
    throw new CorpusUnavailable(
      'DATABASE_URL is not set, so there is no corpus',
      'set it, or name a file with --corpus',
    );
  const database = new Database(url, variables);
  await database.connect().catch((error: unknown) => Promise.reject(new CorpusUnavailable(messageOf(error))));
  try {
    const counts = await takeSnapshot(database);
    const [sandbox] = await database.query<SandboxOrigin>(IF_IN_SANDBOX);
    const isRestored = await wasRestored(database);
    const lost = (error: unknown): never => {
      throw new Error(`the connection to ${database.description} was lost: ${messageOf(error)}`);
    };
    const query: Query = (sql) => database.query<Row>(sql).catch(lost);
    // The server works on the first rows while the judge is probed. A failure is thrown when the rows are read.
    const ahead = [fetchFirst(query)];
    ahead[0]?.catch(() => {});
    return {
      ...counts,
      sandbox,
      isRestored,
      description: database.description,
      read: () => readDeclarations(query, ahead.pop() ?? fetchFirst(query)),
      confirm: async () => void (await database.query('select').catch(lost)),
      close: async () => {
        await ahead.pop()?.catch(() => {});
        // The embedded database has one session, which would stay in this transaction.
        await database.query('rollback').catch(() => {});
        await database.close();
      },
    };
  } catch (error) {
    await database.close();
    throw error;
  }
}

async function takeSnapshot(database: Database): Promise<Counts> {
  let counts: Counts | undefined;
  try {
    await database.query(`begin isolation level repeatable read, read only;
      set local idle_in_transaction_session_timeout = 0; set local cursor_tuple_fraction = 1; set local jit = off;
      select lookup_key, content, deleted_at from signals limit 0`);
    [counts] = await database.query<Counts>(COUNT);
  } catch (error) {
    await database.query('rollback').catch(() => {});
    const isMissing = codeOf(error) === '42P01';
    const problem = isMissing
      ? `is missing a table (${messageOf(error)})`
      : `cannot be read as a corpus: ${messageOf(error)}`;
    throw new CorpusUnavailable(`${database.description} ${problem}`, isMissing ? RESTORE_ADVICE : undefined);
  }
  if (counts?.declarations) return counts;
  await database.query('rollback');
  throw new CorpusUnavailable(`the corpus in ${database.description} is empty: it has 0 declarations`, RESTORE_ADVICE);
}

async function fetchFirst(query: Query): Promise<Row[]> {
  await query(`close all; declare corpus no scroll cursor for ${ROWS}`);
  return query(FETCH);
}

async function* readDeclarations(query: Query, first: Promise<Row[]>): AsyncGenerator<Declaration> {
  let sections: Sections | undefined;
  for (let rows = await first; ; rows = await query(FETCH)) {
    for (const row of rows) {
      if (row.is_declaration) yield declarationOf(row, sections);
      else sections = row.content === null ? undefined : new Sections(row.content);
    }
    if (rows.length < ROWS_PER_FETCH) return;
  }
}

function declarationOf(row: Row, sections: Sections | undefined): Declaration {
  const signals = row.signals ?? [];
  const section = row.anchor ? sections?.find(row.anchor) : undefined;
  const problems: [boolean, string][] = [
    [row.ids_type === null && !row.anchor, 'malformed: the declarations are not a list of objects'],
    [row.ids_type !== 'array', 'malformed: signalIds is not a list'],
    [!row.anchor, 'malformed: it has no sectionAnchor'],
    [!sections, "malformed: the wiki's content is null"],
    [section === undefined, 'no heading has this anchor'],
    [isBlank(section ?? ''), 'the section is empty'],
    [signals.length === 0, 'every cited signal is missing or deleted'],
    [signals.some(([, content]) => content === null), "malformed: a cited signal's content is null"],
  ];
  return {
    wiki: String(row.wiki),
    anchor: row.anchor ?? '',
    statement: section ?? '',
    sources: signals.map(([, content]) => content ?? ''),
    sourceIds: signals.map(([id]) => id),
    dangling: row.dangling?.map(String) ?? [],
    unresolved: problems.find(([applies]) => applies)?.[1],
  };
}
