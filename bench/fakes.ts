// npm run bench:fakes: calls and mail against a fake, and the calls against a bare Node server too.
import { plan } from '../test/support/files.ts';
import { freePort } from '../test/support/processes.ts';
import { folder, interleave, time, warden } from './harness.ts';

const PORT = await freePort();
const HOOKS = `http://127.0.0.1:${PORT}`;
const CALLER = `for (let n = 0; n < process.argv[2]; n++) {
  const headers = { 'content-type': 'application/json', authorization: 'Bearer sk_test_4eC39HqLyjW' };
  const answer = await fetch(process.argv[3] + '/v1/charges', { method: 'POST', headers, body: JSON.stringify({ n }) });
  if ((await answer.json()).id !== 'ch_1') process.exit(1);
}`;
const BARE = `require('http').createServer((request, reply) => request.resume().on('end', () => reply.end('{"id":"ch_1"}'))).listen(${PORT})`;

function run(config, code) {
  const cwd = folder({
    'warden.config.sh': `WARDEN_ISOLATE=1; ${config}`,
    'plans/a.md': plan(
      `source "$WARDEN_LIB/fakes.sh"\n${code}`,
      config.includes('START') ? 'needs-server' : 'hermetic',
    ),
    'caller.mjs': CALLER,
    'bare.cjs': BARE,
    'mail.txt': 'Subject: Receipt\r\n\r\nSee http://shop.example/receipts/7\r\n',
  });
  return warden('run', { cwd, gives: /Total: \d+ passed, 0 failed/ });
}

const bare = (count) =>
  run(`SERVER_URL=${HOOKS}; WARDEN_SERVER_START='node bare.cjs'`, `warden_check a node caller.mjs ${count} ${HOOKS}`);
const faked = (count, origin) =>
  run(
    `WARDEN_FAKES=(${origin})`,
    `warden_fake POST ${origin}/v1/charges 200 '{"id":"ch_1"}'; warden_check a node caller.mjs ${count} ${origin}
warden_called b '{"json":{"n":0}}'; warden_json_eq c ${count} length "$(warden_calls)"`,
  );
const mailed = (count) =>
  run(
    'WARDEN_FAKES=(smtp://mail.example:587)',
    `curl -sS --ssl-reqd --mail-rcpt ada@example.com ${'-T mail.txt smtp://mail.example:587 '.repeat(count)}
warden_mailed a '{"subject":"Receipt"}'; warden_json_eq b ${count} length "$(warden_inbox)"`,
  );

console.log(
  '| Calls | A bare Node server | A fake | A fake over HTTPS | A tenth as many mails |\n|---|---|---|---|---|',
);
for (const count of [10, 1000, 10_000]) {
  const runs = [bare(count), faked(count, HOOKS), faked(count, 'https://api.pay.example'), mailed(count / 10)];
  console.log(`| ${count} | ${(await interleave(3, ...runs)).map(time).join(' | ')} |`);
}
