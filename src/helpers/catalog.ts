// The helpers that plans can call. Checks of plans, `doctor` and the reference all derive from this table.
import type { Label } from '../plans/tiers.ts';

export interface Helper {
  name: string;
  /** Brackets hold an optional argument, or its default. */
  takes: string;
  does: string;
  /** Its file in `$WARDEN_LIB`. Plans have those of `assert` already. */
  file: string;
  /** The label that a plan which calls it needs. */
  label?: Label;
  /** The programs that it runs. */
  tools: readonly string[];
  traits: readonly Trait[];
}

/**
 * `asserts`: it can record a result. `checks`: it decides that result from its arguments, and prints nothing.
 * `tests`: it runs a command, and deals with its status. `state`: it uses state.
 * `sql` and `http`: its arguments are SQL, or a request. `json`: it takes a filter.
 * `reads`: it reads the last response. `waits`: it needs agent-browser's `wait --state`.
 */
export type Trait = 'asserts' | 'checks' | 'tests' | 'state' | 'sql' | 'http' | 'json' | 'reads' | 'waits';
type Row = [usage: string, does: string, more?: Partial<Pick<Helper, 'label' | 'tools' | 'traits'>>];

const ASSERTS = { traits: ['asserts'] } as const;
const CHECKS = { traits: ['asserts', 'checks'] } as const;
const TESTS = { traits: ['asserts', 'checks', 'tests'] } as const;
const STATE = { traits: ['state'] } as const;
const BOUND = { traits: ['asserts', 'checks', 'state'] } as const;
const PSQL = { label: 'needs-postgres', traits: ['sql'] } as const;
const SIGN_IN = { label: 'needs-server' } as const;
const HTTP = { ...SIGN_IN, traits: ['http'] } as const;
const READS = { traits: ['reads'] } as const;
const READ_CHECK = { traits: ['asserts', 'checks', 'reads'] } as const;
const JSON_CHECK = { traits: [...READ_CHECK.traits, 'json'] } as const;
const BROWSER = { label: 'needs-server', tools: ['agent-browser'] } as const;
const BROWSER_WAIT = { ...BROWSER, traits: ['waits'] } as const;

const BY_FILE: Record<string, Row[]> = {
  assert: [
    ['eq id expected actual', 'The two are exactly equal', CHECKS],
    ['match id regex actual', "The value matches, as with bash's `=~`", CHECKS],
    ['contains id part actual', 'The value holds this text', CHECKS],
    ['lacks id part actual', 'The value does not hold this text', CHECKS],
    ['between id min max actual', 'The value is a number in this range, ends included. `-` leaves an end open', CHECKS],
    [
      'must check…',
      'If the check fails, the plan ends there, even from a subshell. In `warden_eventually`, only that try ends',
      TESTS,
    ],
    ['check id command…', 'The command succeeds. It may start with `!` and `NAME=value`', TESTS],
    [
      'eventually seconds command…',
      'Tries until the command succeeds and none of its assertions fails. Only the last try is recorded',
      TESTS,
    ],
    ['attach file [name]', 'Keeps a file of up to 20 MB with the log. Text is masked'],
    ['pass id [detail]', 'Records a pass', ASSERTS],
    ['fail id [detail]', 'Records a failure', ASSERTS],
    ['skip id [detail]', 'Records a skip', ASSERTS],
    ['assert status id [detail]', 'Records `pass`, `fail` or `skip`', ASSERTS],
    [
      'xfail id reason command…',
      'A known failure: a skip while the command or an assertion in it fails, and a failure once it succeeds',
      TESTS,
    ],
    ['halt reason', 'Fails as `_halt` and ends the plan, even from a subshell', ASSERTS],
    ['floor name value [margin]', 'The value is not below the first one bound, less the margin', BOUND],
    ['ceiling name value [margin]', 'The value is not above the first one bound, plus the margin', BOUND],
    ['service stop|start|restart name', "Stops or starts one of the plan's services"],
    ['observe name value [note]', 'Records a reading. Numbers get trend charts'],
    ['save_state key value', 'Saves any bytes but NUL, for later plans and runs', STATE],
    ['get_state key [default]', 'Prints exactly what was saved', STATE],
    ['secret value…', 'Masks these values'],
    ['summary', 'Prints the counters, and returns 1 if an assertion has failed'],
  ],
  api: [
    [
      'http method url [json] [-- curl args…]',
      'Makes a request as the signed-in user, and keeps the response',
      { traits: ['http'] },
    ],
    ['status_eq id expected', 'The last response has this status', READ_CHECK],
    ['header_eq id expected name', 'That response has this header', READ_CHECK],
    ['json_eq id expected filter [json]', "A jq filter's one result is this, on that response by default", JSON_CHECK],
    ['json_like id pattern [filter]', "That response, or the filter's one result, fits a JSON pattern", JSON_CHECK],
    ['json_has id pattern [filter]', 'Some item of that list fits it', JSON_CHECK],
    ['object name=text name:=json…', 'Prints a JSON object'],
    [
      'stream url regex [30]',
      'Reads until the text matches, and keeps that as the response. Fails after that many seconds',
      { traits: ['http'] },
    ],
    ['status', 'Prints the status of the last response', READS],
    ['header name', 'Prints its header. A missing one is an error', READS],
    ['json filter [json]', "Prints a jq filter's one result. An absent key is an error", { traits: ['json', 'reads'] }],
    ['body', 'Prints the body of that response', READS],
    ['api_get url', 'Prints the body', HTTP],
    ['api_post url json', 'Prints the body', HTTP],
    ['api_status method url [json]', 'Prints the status', HTTP],
    [
      'api_status_eq id expected method url [json]',
      'A request has this status',
      { ...HTTP, traits: ['http', 'asserts', 'checks'] },
    ],
    ['api_json_path url filter', 'Prints a value, and nothing for a missing one', HTTP],
  ],
  auth: [
    ['signin user password', 'Signs in. If rejected, it fails and leaves no credentials', SIGN_IN],
    ['signin_as slot', 'The same, as `WARDEN_USERS_<slot>_email` with `WARDEN_USERS_<slot>_password`', SIGN_IN],
    ['signout', 'Clears the credentials'],
    ['token', 'Prints the token'],
    ['as name', 'This shell goes on in that session. A new one is signed out, and the first is `default`'],
    ['set_header name value', 'This session sends it from now on. An empty value takes it away'],
    ['cookie name', "Prints the session's cookie. A missing one is an error"],
    ['authed_curl args…', 'curl as the signed-in user', { ...HTTP, tools: ['curl'] }],
  ],
  db: [
    [
      'sql_eq id expected sql [parameter…]',
      'The query gives one row, which `psql -At` would print as this',
      { ...PSQL, traits: ['sql', 'asserts', 'checks'] },
    ],
    ['psql_one sql [parameter…]', 'Prints one value, or nothing for no row. Several rows are an error', PSQL],
    ['psql_count table [where]', 'Prints the count', PSQL],
    ['psql_exec sql [parameter…]', 'Runs statements, or one with parameters', PSQL],
    ['psql_row_exists id table where', 'Exactly one row matches', { ...PSQL, traits: ['sql', 'asserts', 'checks'] }],
  ],
  results: [
    [
      'junit file… [-- command…]',
      'Runs the command, and records each test of its JUnit reports',
      { traits: ['asserts', 'tests'] },
    ],
    ['tap [file | -- command…]', 'Records each test of a TAP report, from stdin by default', TESTS],
  ],
  wait: [
    ['wait_port host port [30]', 'Succeeds once the port is open, and fails after that many seconds'],
    ['wait_http url [30] [200]', 'The same, for an HTTP status', { traits: ['http'] }],
    [
      'wait_pg [127.0.0.1] [5432] [postgres] [30]',
      'The same, for Postgres',
      { label: 'needs-postgres', tools: ['pg_isready'] },
    ],
    ['wait_redis [127.0.0.1] [6379] [30]', 'The same, for Redis', { label: 'needs-redis' }],
  ],
  browser: [
    [
      'browser_open url [body] [8000]',
      'Succeeds if the page gets that selector within that many milliseconds',
      BROWSER_WAIT,
    ],
    [
      'browser_login url user password [8000]',
      'Submits the form, and succeeds once its password field has gone',
      BROWSER_WAIT,
    ],
    ['browser_wait selector [8000]', 'Succeeds once the selector appears', BROWSER_WAIT],
    ['browser_fill selector text', 'Puts the text in a field', BROWSER],
    ['browser_click selector', 'Clicks it', BROWSER],
    ['browser_query_exists selector', 'Succeeds if the page has it now', BROWSER],
    ['browser_text_exists text', 'Succeeds if the page has it now', BROWSER],
    ['browser_eval_true expression', 'Succeeds if the value is `true` itself', BROWSER],
  ],
  hurl: [
    [
      'hurl_test file [id] [hurl args…]',
      '`hurl --test` passes, and makes a request',
      { label: 'needs-server', tools: ['hurl'], ...CHECKS },
    ],
  ],
  env: [
    [
      'load_env [files=ENV_FILES]',
      'Exports the values of dotenv files. A missing one is passed over, and the last wins',
    ],
  ],
  parse: [['count_results log status', 'Prints how many results of that status a log has']],
};

export const HELPERS: ReadonlyMap<string, Helper> = new Map(
  Object.entries(BY_FILE).flatMap(([file, rows]) =>
    rows.map(([usage, does, more]) => {
      const [word, ...takes] = usage.split(' ');
      const name = `warden_${word}`;
      return [name, { name, takes: takes.join(' '), does, file, tools: [], traits: [], ...more }];
    }),
  ),
);

export function helperIs(trait: Trait, name: string): boolean {
  return HELPERS.get(name)?.traits.includes(trait) ?? false;
}

export function helpersWhere(test: (helper: Helper) => unknown): string[] {
  return [...HELPERS.values()].filter(test).map(({ name }) => name);
}
