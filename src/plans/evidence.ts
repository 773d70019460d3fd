import { type Command, findCommands } from './commands.ts';
import type { Label } from './tiers.ts';

/** A command that shows a label applies to its plan. */
export interface Evidence {
  label: Label;
  line: number;
  /** Completes "the plan …". */
  action: string;
}

/** A command with its keywords, assignments and wrappers taken off. */
export interface Call {
  program: string;
  args: string[];
  /** The arguments and whatever is fed to it. */
  text: string;
  line: number;
}

const KEYWORD = /^(if|then|elif|else|while|until|do|time|[!{]|[A-Za-z_]\w*\+?=.*)$/s;
const WRAPPER = /^(sudo|env|exec|command|builtin|nohup|nice|timeout|xargs|npx|bunx|pnpm|yarn)$/;
const SQL_CLIENT = /^(psql|warden_psql_\w+)$/;
const HTTP_CLIENT = /^(curl|wget|warden_authed_curl|warden_api_\w+|warden_wait_http)$/;
const MODEL_API =
  /openrouter\.ai|api\.(openai|anthropic)\.com|\/chat\/completions|\/v1\/(embeddings|messages)|\$\{?WARDEN_NLI_BASE_URL/;
/** No evidence is possible without one of these, and most plans have none. */
const WORTH_READING =
  /psql|pg_|(create|drop)db|redis|valkey|curl|wget|hurl|agent-browser|pushTestSchema|warden_(api|browser|signin|wait)|warden\s+(-|citations|judge|db)/;

const isWarden = ({ program, args }: Call, command: RegExp): boolean =>
  program === 'warden' && command.test(args.join(' ')) && !args.includes('--help');
const hasFlag = ({ args }: Call, flag: string): boolean => args.some((arg) => arg.startsWith(flag));

const RULES: readonly [Label, string, (call: Call) => boolean][] = [
  [
    'destructive',
    'drops or creates a schema or database',
    (call) =>
      (SQL_CLIENT.test(call.program) &&
        /\b(drop\s+(schema|database)|create\s+database)\b/i.test(withoutSqlRemarks(call.text))) ||
      /^(createdb|dropdb)$/.test(call.program) ||
      (call.program === 'pg_restore' && (hasFlag(call, '-d') || hasFlag(call, '--dbname'))) ||
      (/^(node|tsx|bun|deno)$/.test(call.program) && call.text.includes('pushTestSchema(')) ||
      isWarden(call, /\bdb restore\b/),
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
      (HTTP_CLIENT.test(call.program) && /\$\{?(SERVER|APP)_URL\b/.test(call.text)) ||
      /^(hurl|agent-browser|warden_(api_\w+|browser_\w+|signin\w*|authed_curl|hurl_test))$/.test(call.program),
  ],
  [
    'needs-postgres',
    'uses Postgres',
    (call) =>
      /^(psql|pg_dump|pg_isready|createdb|dropdb|warden_psql_\w+|warden_wait_pg)$/.test(call.program) ||
      (isWarden(call, /\b(citations (measure|gate|check|sample)|db restore)\b/) && !hasFlag(call, '--corpus')),
  ],
  ['needs-redis', 'uses Redis', (call) => /^(redis-cli|valkey-cli|warden_wait_redis)$/.test(call.program)],
];

/** A quick test, which spares most plans a parse. */
export function mayHaveEvidence(text: string): boolean {
  return WORTH_READING.test(text);
}

/** The first evidence of each label. */
export function findEvidence(code: string): Evidence[] {
  const calls = findCalls(code).filter(({ args }) => !/^(--version|-V|--help)$/.test(args[0] ?? ''));
  return RULES.flatMap(([label, action, matches]) => {
    const call = calls.find(matches);
    return call ? [{ label, line: call.line, action: `${action} (${call.program})` }] : [];
  }).sort((a, b) => a.line - b.line);
}

export function findCalls(code: string, firstLine: number = 1): Call[] {
  const assigned = new Map<string, string>();
  // A value keeps its name beside it, since some rules look for the name.
  const expand = (word: string): string =>
    word.replace(/\$\{?(\w+)\}?/g, (use, name: string) => use + (assigned.get(name) ?? ''));
  return findCommands(code, firstLine).flatMap((command) => {
    const [, name, value] = /^(\w+)=(.{1,1000})/s.exec(command.words.at(-1) ?? '') ?? [];
    if (name && value) assigned.set(name, ` ${value} `);
    return callsOf(command).map((call) => ({ ...call, text: expand(call.text) }));
  });
}

function callsOf(command: Command): Call[] {
  const { words, line, input, upstream } = command;
  // `function NAME {` may have the body's first command on its line.
  let at = words[0] === 'function' ? 2 : 0;
  for (; at < words.length; at++) {
    const word = words[at] as string;
    if (word === 'command' && /^-[vV]/.test(words[at + 1] ?? '')) return [];
    if (/^(docker|podman|kubectl)$/.test(word) && words.includes('exec')) {
      at = words.findIndex((inner) => /^(psql|pg_\w+|createdb|dropdb|redis-cli)$/.test(inner));
      break;
    }
    const isWrapperOption = at > 0 && (/^(-|[\d.]+[smh]?$|dlx$)/.test(word) || /^-[un]$/.test(words[at - 1] ?? ''));
    if (!KEYWORD.test(word) && !WRAPPER.test(word) && !isWrapperOption) break;
  }
  const program = words[at]?.replace(/^.*\//s, '');
  if (!program) return [];
  const args = words.slice(at + 1);
  if (/^(ba)?sh$/.test(program) && /^-\w*c$/.test(args[0] ?? '')) return findCalls(args[1] ?? '', line);
  if (program === 'trap') return findCalls(args[0] ?? '', line);
  const piped =
    upstream && /^(echo|printf|cat)$/.test(upstream.words[0] ?? '') ? [...upstream.words, upstream.input] : [];
  return [{ program, args, text: [...args, input, ...piped].join('\n'), line }];
}

/** SQL without its comments and string literals, where words prove nothing. */
function withoutSqlRemarks(sql: string): string {
  return sql.replace(/'[^'\n]*'|-- .*/g, '');
}
