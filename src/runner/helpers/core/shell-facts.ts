// A helper's function sends these facts along with its arguments, because only the calling shell knows them.

import { LIBPQ_VARIABLES } from '../../../base/postgres/url.ts';
import type { Trait } from '../../../project/vocabulary/helpers.ts';

const ifSet = (field: string, variable: string): string => `\${${variable}:+"${field}=$${variable}"}`;

/** This maps each field of a request to the shell variable that fills it. */
const SESSION_VARIABLES = {
  cwd: 'PWD',
  base: 'SERVER_URL',
  session: '_warden_session',
  changes: '_warden_changes',
  strategy: 'WARDEN_AUTH_STRATEGY',
  origin: 'WARDEN_AUTH_ORIGIN',
  token: 'WARDEN_AUTH_TOKEN',
  basic: 'WARDEN_AUTH_BASIC',
  jar: 'WARDEN_AUTH_COOKIE_JAR',
  keyHeader: 'WARDEN_AUTH_HEADER',
} as const;
const SIGN_IN_VARIABLES = {
  signInUrl: 'WARDEN_AUTH_SIGNIN_URL',
  tokenPath: 'WARDEN_AUTH_TOKEN_PATH',
  keyVariable: 'WARDEN_AUTH_TOKEN_ENV',
  userField: 'WARDEN_AUTH_USERNAME_FIELD',
  passwordField: 'WARDEN_AUTH_PASSWORD_FIELD',
} as const;
const PAGE_VARIABLES = {
  app: 'APP_URL',
  patience: 'WARDEN_BROWSER_TIMEOUT',
  ignoredErrors: 'WARDEN_BROWSER_IGNORE',
} as const;
const PROXY_VARIABLES = ['http_proxy', 'https_proxy', 'HTTPS_PROXY', 'all_proxy', 'ALL_PROXY'];
const DATABASE_VARIABLES = ['DATABASE_URL', 'HOME', 'PWD', 'NODE_EXTRA_CA_CERTS', ...LIBPQ_VARIABLES];

/** http/exchanges.ts says how the fields `id`, `after`, `from` and `argument` are used. */
export type ShellField =
  | keyof typeof SESSION_VARIABLES
  | keyof typeof SIGN_IN_VARIABLES
  | keyof typeof PAGE_VARIABLES
  | 'child'
  | 'id'
  | 'after'
  | 'from'
  | 'argument'
  | 'proxy';

export interface ShellFacts {
  /** These commands run before the request is sent. */
  before?: string[];
  /** These words of bash expand to the request's fields. */
  words: string[];
  traits?: Trait[];
}

const fieldsOf = (variables: Record<string, string>): string[] =>
  Object.entries(variables).map(([field, variable]) => ifSet(field, variable));
const PLACE = ['"from=$BASHPID $$ ${!-}"', ifSet('argument', '_warden_argument')];

export const WORKING_FOLDER: ShellFacts = { words: [ifSet('cwd', 'PWD')] };

/** Tells a helper whether its shell is a child script, which has no probes. */
export const IN_CHILD: ShellFacts = { words: ['${_warden_before:+child=yes}'] };

/** Lets a helper find the last response. */
export const LAST_RESPONSE: ShellFacts = { words: [ifSet('after', '_warden_seen'), ...PLACE], traits: ['reads'] };

/** Lets a helper read or change the HTTP session. */
export const SESSION: ShellFacts = { words: fieldsOf(SESSION_VARIABLES) };

/** Lets a helper use the session's page in the browser. */
export const PAGE: ShellFacts = { words: [...SESSION.words, ...fieldsOf(PAGE_VARIABLES)] };

/** Lets a helper give what it has found to later checks, as the last response. */
export const NEW_RESPONSE: ShellFacts = {
  before: ['local _warden_after=${_warden_seen-}', '_warden_new_id'],
  words: ['"id=$_warden_seen" "after=$_warden_after"', ...PLACE],
};

/** Lets a helper make a request that becomes the last one. */
export const NEW_REQUEST: ShellFacts = {
  before: NEW_RESPONSE.before,
  words: [...SESSION.words, ...NEW_RESPONSE.words, ...PROXY_VARIABLES.map((variable) => `\${${variable}:+proxy=yes}`)],
  traits: ['http'],
};

export const SIGN_IN: ShellFacts = {
  before: NEW_REQUEST.before,
  words: [...NEW_REQUEST.words, ...fieldsOf(SIGN_IN_VARIABLES)],
};

export const DATABASE: ShellFacts = {
  words: DATABASE_VARIABLES.map((variable) => ifSet(`variable=${variable}`, variable)),
  traits: ['sql'],
};
