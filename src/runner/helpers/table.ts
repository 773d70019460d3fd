// Lists every helper that plans can call, by its file in `$WARDEN_LIB`, in the order of the manual.

import type { Declaration } from './core/declare.ts';
import { BROWSER_HELPERS } from './declared/browser.ts';
import { COMMAND_CHECKS, HURL_HELPERS, REPORT_READERS } from './declared/commands.ts';
import { FAKE_HELPERS } from './declared/fakes.ts';
import { JSON_HELPERS } from './declared/json.ts';
import { LOG_READERS, RECORDERS } from './declared/recording.ts';
import { REQUEST_HELPERS } from './declared/requests.ts';
import { RESPONSE_HELPERS } from './declared/responses.ts';
import { DOTENV_HELPERS, SERVICE_HELPERS, WAITERS } from './declared/services.ts';
import { SESSION_HELPERS } from './declared/sessions.ts';
import { SQL_HELPERS } from './declared/sql.ts';
import { STATE_HELPERS } from './declared/state.ts';
import { VALUE_CHECKS } from './declared/values.ts';

export const HELPERS_BY_FILE: Record<string, Declaration[]> = {
  assert: [...VALUE_CHECKS, ...COMMAND_CHECKS, ...RECORDERS, ...STATE_HELPERS, ...SERVICE_HELPERS],
  api: [...REQUEST_HELPERS, ...RESPONSE_HELPERS, ...JSON_HELPERS],
  auth: SESSION_HELPERS,
  db: SQL_HELPERS,
  results: REPORT_READERS,
  wait: WAITERS,
  browser: BROWSER_HELPERS,
  fakes: FAKE_HELPERS,
  hurl: HURL_HELPERS,
  env: DOTENV_HELPERS,
  parse: LOG_READERS,
};
