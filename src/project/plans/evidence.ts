import { Analysis, type Call } from '../bash/analyze.ts';
import { HELPERS, helperIs } from '../vocabulary/helpers.ts';
import type { Label } from '../vocabulary/tiers.ts';
import { type Fed, feeder } from './feeder.ts';

/** A command that shows a label applies to its plan. */
export interface Evidence {
  label: Label;
  line: number;
  /** What the command does, worded to follow "the plan". */
  action: string;
}

export const REDIS_CLIENT: RegExp = /^(redis-cli|valkey-cli)$/;
export const MODEL_API: RegExp =
  /openrouter\.ai|api\.(openai|anthropic)\.com|\/chat\/completions|\/v1\/(embeddings|messages)|\$\{?WARDEN_NLI_BASE_URL/;
/** Commands that only show, search or test the words that they are given. */
export const ONLY_READS_WORDS: RegExp =
  /^(echo|printf|:|\[|test|[ef]?grep|rg|ag|sed|awk|git|command|warden_(pass|fail|skip|assert|observe|halt|secret))$/;
export const LOCAL_PORT: RegExp = /\b(localhost|127\.0\.0\.1|0\.0\.0\.0):\d+|\[::1\]:\d+/;
/** Apart from calls of helpers, no evidence is possible without one of these words, and most plans have none. */
const WORTH_READING =
  /psql|pg_|(create|drop)db|redis|valkey|curl|wget|hurl|agent-browser|pushTestSchema|db:|OPENROUTER_API_KEY|warden\s+(-|citations|judge|db)/;

const SENDS = {
  database: /\b(drop|create)\s+database\b/i,
  schemaDrop: /\bdrop\s+schema\b/i,
  schemaPush: /pushTestSchema\(/,
  truncate: /(^|;|\bbegin)\s*truncate\s+["\w$]/im,
  flush: /^\s*flush(all|db)\b/im,
  serverUrl: /\$\{?(SERVER|APP)_URL\b/,
};

const isWarden = ({ program, args }: Call, command: RegExp): boolean =>
  program === 'warden' && command.test(args.join(' ')) && !args.includes('--help');
const hasFlag = ({ args }: Call, flag: string): boolean => args.some((arg) => arg.startsWith(flag));
const sendsHttp = ({ program }: Call): boolean => /^(curl|wget)$/.test(program) || helperIs('http', program);
const sendsSql = (call: Fed, statement: RegExp): boolean =>
  (call.program === 'psql' || helperIs('sql', call.program)) && call.isFed(statement, withoutSqlRemarks);
/** Whether the call runs a package script, as in `npm run db:migrate`, with any options that choose the package. */
const runsScript = ({ site, program, args }: Call, script: RegExp): boolean =>
  /^(npm|pnpm|yarn|bun|npx|turbo|make|rake|rails)$/.test(site.node.name?.value.replace(/^.*\//, '') ?? '') &&
  [program, ...args].some((word) => script.test(word));

export function createsDatabase(call: Fed): boolean {
  return /^(createdb|dropdb)$/.test(call.program) || sendsSql(call, SENDS.database);
}

const RULES: readonly [Label, string, (call: Fed) => boolean][] = [
  [
    'destructive',
    'drops or creates a schema or database',
    (call) =>
      createsDatabase(call) ||
      sendsSql(call, SENDS.schemaDrop) ||
      (call.program === 'pg_restore' && (hasFlag(call, '-d') || hasFlag(call, '--dbname'))) ||
      (/^(node|tsx|bun|deno)$/.test(call.program) && call.isFed(SENDS.schemaPush)) ||
      runsScript(call, /^db:(reset|drop)\b/) ||
      isWarden(call, /\bdb restore\b/),
  ],
  [
    'destructive',
    'empties a table or Redis',
    (call) => sendsSql(call, SENDS.truncate) || (REDIS_CLIENT.test(call.program) && call.isFed(SENDS.flush)),
  ],
  [
    'needs-model',
    'calls a model',
    (call) =>
      (sendsHttp(call) && MODEL_API.test(call.args.join(' '))) ||
      (isWarden(call, /\b(citations (measure|gate)|judge)\b/) && !hasFlag(call, '--dry-run')),
  ],
  [
    'needs-server',
    'calls the server',
    (call) =>
      (sendsHttp(call) && (call.isFed(SENDS.serverUrl) || (call.isFed(LOCAL_PORT) && !call.isFed(MODEL_API)))) ||
      (call.program === 'warden_http' && call.args[1]?.startsWith('/') === true) ||
      /^(hurl|agent-browser)$/.test(call.program) ||
      HELPERS.get(call.program)?.label === 'needs-server',
  ],
  [
    'needs-postgres',
    'uses Postgres',
    (call) =>
      /^(psql|pg_dump|pg_isready|createdb|dropdb)$/.test(call.program) ||
      HELPERS.get(call.program)?.label === 'needs-postgres' ||
      runsScript(call, /^db:(migrate|push|seed|reset|drop)\b/) ||
      (isWarden(call, /\b(citations (measure|gate|check|sample)|db restore)\b/) && !hasFlag(call, '--corpus')),
  ],
  [
    'needs-redis',
    'uses Redis',
    (call) => REDIS_CLIENT.test(call.program) || HELPERS.get(call.program)?.label === 'needs-redis',
  ],
];

/** A quick test, which spares most plans a parse. */
export function mayHaveEvidence(text: string): boolean {
  const isLabelled = (name: string): boolean => HELPERS.get(name)?.label !== undefined || helperIs('http', name);
  return WORTH_READING.test(text) || (text.match(/warden_\w+/g) ?? []).some(isLabelled);
}

/** The first evidence of each label. */
export function findEvidence(code: string): Evidence[] {
  const analysis = new Analysis(code);
  const calls = analysis.calls
    .filter(({ args }) => !/^(--version|-V|--help)$/.test(args[0] ?? ''))
    .map(feeder(analysis));
  const found = RULES.flatMap(([label, action, matches]) => {
    const call = calls.find(matches);
    return call ? [{ label, line: analysis.lineOf(call), action: `${action} (${call.program})` }] : [];
  });
  return [...found, ...usesOfModelKey(analysis)]
    .filter(({ label }, index, all) => all.findIndex((other) => other.label === label) === index)
    .sort((a, b) => a.line - b.line);
}

function usesOfModelKey(analysis: Analysis): Evidence[] {
  return analysis
    .usesOf('OPENROUTER_API_KEY')
    .map(({ from }) => ({ label: 'needs-model', line: analysis.lineAt(from), action: 'uses $OPENROUTER_API_KEY' }));
}

/** SQL without its comments and string literals, where words prove nothing. */
function withoutSqlRemarks(sql: string): string {
  return sql.replace(/'[^'\n]*'|-- .*/g, '');
}
