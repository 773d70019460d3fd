// The failures that the runner records for a plan. Their names start with an underscore.
import { distance } from 'fastest-levenshtein';
import { didYouMean } from '../base/nearest.ts';
import { shorten } from '../base/text.ts';
import type { Counts } from '../events/types.ts';
import type { Script } from '../plans/script.ts';
import { lastCommand } from './script-file.ts';
import type { Ending } from './supervisor.ts';

export interface Fault {
  name: string;
  message: string;
  lines: readonly number[];
}

/** What the plan's bash said on its way out. */
export interface Clues {
  /** How it ended: by `exit`, by `set -e`, or by running past its last line. */
  way?: { kind: 'exit' | 'errexit' | 'end'; lines: number[]; status: string };
  halted?: boolean;
  /** It called a helper that does not exist. */
  unknownHelper?: boolean;
  lastComplaint?: { line: number; message: string };
  lastLine?: number;
}

const HELPER_FILES: Record<string, string> = {
  assert: 'pass fail skip assert observe save_state get_state halt summary',
  parse: 'count_results',
  env: 'load_env',
  wait: 'wait_port wait_http wait_pg wait_redis',
  db: 'psql_one psql_count psql_exec psql_row_exists',
  auth: 'signin signin_as signout token authed_curl',
  api: 'api_get api_post api_status api_status_eq api_json_path',
  hurl: 'hurl_test',
  browser: 'browser_login browser_open browser_wait browser_query_exists browser_text_exists browser_eval_true',
};
const HELPERS = new Map<string, string>(
  Object.entries(HELPER_FILES).flatMap(([file, names]) =>
    names.split(' ').map((name) => [`warden_${name}`, file] as const),
  ),
);

/** Why a command that was not found fails the plan; undefined if it was not meant as a helper. */
export function unknownHelperMessage(command: string): string | undefined {
  const file = HELPERS.get(command);
  if (file) return `${command}: command not found; it needs: source "$WARDEN_LIB/${file}.sh"`;
  const wasMeant = /^warden[_-]/i.test(command) || [...HELPERS.keys()].some((helper) => distance(helper, command) <= 2);
  return wasMeant ? `${command}: command not found.${didYouMean(command, HELPERS.keys())}` : undefined;
}

/** After these errors bash drops the rest of the enclosing `if` or loop, assertions and all, and carries on. */
export function dropsCommands(complaint: string): boolean {
  return (
    /syntax error|unexpected EOF|bad substitution|division by 0|value too great for base/.test(complaint) &&
    !/^(\[\[|\(\(|let):/.test(complaint)
  );
}

export function faultOfEnding(
  ending: Ending,
  clues: Clues,
  counts: Counts,
  script: Script,
  timeoutMs: number,
): Fault | undefined {
  const start = script.blocks[0]?.first ?? 1;
  const somewhere = (name: string, message: string): Fault => ({
    name,
    message: clues.lastLine ? `${message}, at or after this line` : message,
    lines: [clues.lastLine ?? start],
  });
  if (ending.cause === 'timeout')
    return somewhere('_timeout', `timed out after ${timeoutMs / 1000} s (--timeout, WARDEN_TIMEOUT)`);
  if (ending.cause === 'interrupt') return somewhere('_interrupted', 'interrupted');
  if (clues.halted) return undefined;
  if (ending.signal) {
    const killer = script.code
      .split('\n')
      .findIndex((line, index) => index >= (clues.lastLine ?? 0) - 1 && /^[^#]*\bkill\b.*(\$\$| 0\b)/.test(line));
    const message = `killed by ${ending.signal}`;
    return killer < 0 ? somewhere('_exit', message) : { name: '_exit', message, lines: [killer + 1] };
  }

  const { way, lastComplaint } = clues;
  // An EXIT trap that ends in `exit 0` does not take back an `exit 7`.
  const status = ending.status || (way?.kind === 'exit' || way?.kind === 'errexit' ? Number(way.status) % 256 : 0);
  if (!status) {
    if (counts.pass + counts.fail + counts.skip > 0) return undefined;
    return {
      name: '_no_assertions',
      message: 'the plan has bash but recorded no assertion; call warden_pass, warden_fail or warden_skip',
      lines: [start],
    };
  }
  // Plans end with 1 to say what their failed assertions have said already.
  const isEcho = (status === 1 && counts.fail > 0) || (status === 127 && clues.unknownHelper);
  if (isEcho && (way?.kind === 'exit' || way?.kind === 'end')) return undefined;

  const exited = `exited with status ${status}`;
  if (way?.kind === 'end') return lastCommandFault(exited, script);
  if (way)
    return {
      name: '_exit',
      message: way.kind === 'exit' ? exited : `${exited}: this command failed under set -e`,
      lines: way.lines.length > 0 ? way.lines : [start],
    };
  if (lastComplaint)
    return { name: '_exit', message: `${exited}: ${lastComplaint.message}`, lines: [lastComplaint.line] };
  return somewhere('_exit', exited);
}

function lastCommandFault(exited: string, { code }: Script): Fault {
  const { line, text } = lastCommand(code);
  const endsWithTest = /&&/.test(
    code
      .split('\n', line)
      .slice(/^(fi|done|esac|[})])/.test(text) ? -3 : -1)
      .join('\n'),
  );
  const advice = endsWithTest
    ? ". When the test before && is false, its status becomes the whole plan's: write it as `if …; then …; fi`, or add `|| true`"
    : '';
  return {
    name: '_exit',
    message: `${exited}, the status of its last command, \`${shorten(text, 120)}\`${advice}`,
    lines: [line],
  };
}
