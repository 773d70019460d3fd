import { Analysis, type Call } from './bash/analyze.ts';
import { type Fed, feeder } from './feeder.ts';
import type { Label } from './tiers.ts';

/** A command that shows a label applies to its plan. */
export interface Evidence {
  label: Label;
  line: number;
  /** Completes "the plan …". */
  action: string;
}

const SQL_CLIENT = /^(psql|warden_psql_\w+)$/;
export const REDIS_CLIENT: RegExp = /^(redis-cli|valkey-cli)$/;
const HTTP_CLIENT = /^(curl|wget|warden_authed_curl|warden_api_\w+|warden_wait_http)$/;
export const MODEL_API: RegExp =
  /openrouter\.ai|api\.(openai|anthropic)\.com|\/chat\/completions|\/v1\/(embeddings|messages)|\$\{?WARDEN_NLI_BASE_URL/;
/** Commands that only show, search or test the words that they are given. */
export const ONLY_READS_WORDS: RegExp =
  /^(echo|printf|:|\[|test|[ef]?grep|rg|ag|sed|awk|git|command|warden_(pass|fail|skip|assert|observe|halt|secret))$/;
export const LOCAL_PORT: RegExp = /\b(localhost|127\.0\.0\.1|0\.0\.0\.0):\d+|\[::1\]:\d+/;
/** No evidence is possible without one of these, and most plans have none. */
const WORTH_READING =
  /psql|pg_|(create|drop)db|redis|valkey|curl|wget|hurl|agent-browser|pushTestSchema|db:|OPENROUTER_API_KEY|warden_(api|browser|signin|wait)|warden\s+(-|citations|judge|db)/;

const isWarden = ({ program, args }: Call, command: RegExp): boolean =>
  program === 'warden' && command.test(args.join(' ')) && !args.includes('--help');
const hasFlag = ({ args }: Call, flag: string): boolean => args.some((arg) => arg.startsWith(flag));
const sendsSql = (call: Fed, statement: RegExp): boolean =>
  SQL_CLIENT.test(call.program) && statement.test(withoutSqlRemarks(call.text));
/** `npm run db:migrate`, however the package manager is told which package. */
const runsScript = ({ site, program, args }: Call, script: RegExp): boolean =>
  /^(npm|pnpm|yarn|bun|npx|turbo|make|rake|rails)$/.test(site.node.name?.value.replace(/^.*\//, '') ?? '') &&
  [program, ...args].some((word) => script.test(word));

export function createsDatabase(call: Fed): boolean {
  return /^(createdb|dropdb)$/.test(call.program) || sendsSql(call, /\b(drop|create)\s+database\b/i);
}

const RULES: readonly [Label, string, (call: Fed) => boolean][] = [
  [
    'destructive',
    'drops or creates a schema or database',
    (call) =>
      createsDatabase(call) ||
      sendsSql(call, /\bdrop\s+schema\b/i) ||
      (call.program === 'pg_restore' && (hasFlag(call, '-d') || hasFlag(call, '--dbname'))) ||
      (/^(node|tsx|bun|deno)$/.test(call.program) && call.text.includes('pushTestSchema(')) ||
      runsScript(call, /^db:(reset|drop)\b/) ||
      isWarden(call, /\bdb restore\b/),
  ],
  [
    'destructive',
    'empties a table or Redis',
    (call) =>
      sendsSql(call, /(^|;|\bbegin)\s*truncate\s+["\w$]/im) ||
      (REDIS_CLIENT.test(call.program) && /^\s*flush(all|db)\b/im.test(call.text)),
  ],
  [
    'needs-model',
    'calls a model',
    (call) =>
      (HTTP_CLIENT.test(call.program) && MODEL_API.test(call.args.join(' '))) ||
      (isWarden(call, /\b(citations (measure|gate)|judge)\b/) && !hasFlag(call, '--dry-run')),
  ],
  [
    'needs-server',
    'calls the server',
    (call) =>
      (HTTP_CLIENT.test(call.program) &&
        (/\$\{?(SERVER|APP)_URL\b/.test(call.text) || (LOCAL_PORT.test(call.text) && !MODEL_API.test(call.text)))) ||
      /^(hurl|agent-browser|warden_(api_\w+|browser_\w+|signin\w*|authed_curl|hurl_test))$/.test(call.program),
  ],
  [
    'needs-postgres',
    'uses Postgres',
    (call) =>
      /^(psql|pg_dump|pg_isready|createdb|dropdb|warden_psql_\w+|warden_wait_pg)$/.test(call.program) ||
      runsScript(call, /^db:(migrate|push|seed|reset|drop)\b/) ||
      (isWarden(call, /\b(citations (measure|gate|check|sample)|db restore)\b/) && !hasFlag(call, '--corpus')),
  ],
  ['needs-redis', 'uses Redis', (call) => REDIS_CLIENT.test(call.program) || call.program === 'warden_wait_redis'],
];

/** A quick test, which spares most plans a parse. */
export function mayHaveEvidence(text: string): boolean {
  return WORTH_READING.test(text);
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
    .map((position) => ({ label: 'needs-model', line: analysis.lineAt(position), action: 'uses $OPENROUTER_API_KEY' }));
}

/** SQL without its comments and string literals, where words prove nothing. */
function withoutSqlRemarks(sql: string): string {
  return sql.replace(/'[^'\n]*'|-- .*/g, '');
}
