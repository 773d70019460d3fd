// Cases in the shape of SCALING, for the one-line checks, sealed sandboxes and services.
import { plan } from '../test/support/files.ts';
import { folder, warden } from './harness.ts';
import { databaseWith } from './services.ts';

/** `/N` gives a JSON list of N rows of about 100 bytes. */
const SERVER = `require('http').createServer(({ url }, reply) => reply.end(JSON.stringify(
  Array.from({ length: Number(url.slice(1)) }, (_, id) => ({ id, text: String(id).padEnd(80, ' lorem') })),
))).listen(process.env.PORT, '127.0.0.1')`;

async function sealed(code, { config = '', status = 0 } = {}) {
  const files = {
    'plans/a.md': plan(`source "$WARDEN_LIB/api.sh"; source "$WARDEN_LIB/db.sh"\n${code}`, 'needs-server', [
      'needs-postgres',
    ]),
    'warden.config.sh': `WARDEN_SERVER_START='exec node server.cjs'\n${config}`,
    'server.cjs': SERVER,
  };
  const env = { DATABASE_URL: await databaseWith('create table rows (id int, text text)') };
  return warden('run --isolate', {
    cwd: folder(files),
    env,
    status,
    gives: new RegExp(`Total: \\d+ passed, ${status} failed`),
  });
}

const loop = (line) => (size) => sealed(`warden_http GET /3\nfor ((i = 0; i < ${size}; i++)); do ${line}; done`);
const logging = (status) => (mb) =>
  sealed(`warden_eventually 300 test -e logged; rm logged; warden_eq a 0 ${status}`, {
    status,
    config: `WARDEN_SERVICES=(loud); WARDEN_LOUD_START='yes "GET /items/7 200 in 3 ms for a user agent of some length" | head -c ${mb}000000; touch logged; sleep 999'`,
  });

export const CHECKS_SCALING = [
  ['Sealed: `warden_json_eq`', 'checks', 1000, loop('warden_json_eq "c$i" $((i + 2)) ".[2].id + $i"')],
  ['Sealed: `warden_sql_eq`', 'checks', 1000, loop(`warden_sql_eq "c$i" "$i" 'select $1::int' "$i"`)],
  ['Sealed: `warden_http`', 'requests', 100, loop('warden_http GET /9; warden_status_eq "c$i" 200')],
  [
    'Sealed: a response, with two JSON checks',
    'MB',
    5,
    (mb) => sealed(`warden_http GET /${mb}0000; warden_json_eq a ${mb}0000 length; warden_json_eq b 7 '.[7].id'`),
  ],
  [
    'Sealed: a response, with a pattern',
    'MB',
    5,
    (mb) => sealed(`warden_http GET /${mb}0000; warden_json_has a '{"id":${mb * 10_000 - 1},"text":"<~lorem>"}'`),
  ],
  [
    'Sealed: a response, with a pattern that fails',
    'MB',
    5,
    (mb) => sealed(`warden_http GET /${mb}0000; warden_json_has a '{"id":"<uuid>"}'`, { status: 1 }),
  ],
  [
    'Sealed: `warden_stream`',
    'MB',
    2,
    (mb) => sealed(`warden_stream /${mb}0000 '"id":${mb * 10_000 - 1},' && warden_pass a`),
  ],
  ['Sealed: `warden_json_like`', 'checks', 1000, loop(`warden_json_like "c$i" '{"id":"<integer>"}' '.[1]'`)],
  ['Sealed: `warden_between`', 'checks', 1000, loop('warden_must warden_between "c$i" 0 - "$i"')],
  [
    'Sealed: `warden_as`',
    'sessions',
    100,
    loop('warden_as "u$i"; warden_set_header X-User "$i"; warden_api_status_eq "c$i" 200 GET /1'),
  ],
  [
    'Sealed: a response, with a failed check',
    'MB',
    5,
    (mb) => sealed(`warden_http GET /${mb}0000; warden_status_eq a 201`, { status: 1 }),
  ],
  [
    'Sealed: `COPY`',
    'rows',
    500_000,
    (rows) =>
      sealed(
        `seq ${rows} | sed 's/$/,some text of a row/' | psql "$DATABASE_URL" -c 'copy rows from stdin csv'\nwarden_sql_eq a ${rows} 'select count(*) from rows'`,
      ),
  ],
  ["Sealed: a service's log, with a failed check", 'MB', 100, logging(1)],
];
