import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { plan } from '../../support/files.ts';
import { project, runPlan } from '../../support/project.ts';
import { testWith } from '../../support/tools.ts';

const SECRET = 'Zq81leakyValue77';

for (const code of [
  'source "$WARDEN_LIB/api.sh"; warden_api_status_eq a 401 GET $API/login',
  'curl -s $API/login',
  `printf '{"token" : "%s"}' "$(cat raw)"`,
  `printf '{"access":"eyJhbGciOiJIUzI1NiJ9.eyJpZCI6MX0.%s"}' "$(cat raw)"`,
  `printf '%s' '{"query":"{ login(password: \\"'"$(cat raw)"'\\") }"}'`,
  'echo "<a:Password>$(cat raw)</a:Password>"',
  `echo "STATEMENT: alter role app password '$(cat raw)'"`,
  `value=$(sed -n 's/^API_TOKEN=//p' settings); warden_pass a "$value"`,
  'JWT=$(cat raw); warden_pass a "$JWT"',
  'declare -A cfg; cfg[token]=$(cat raw); warden_pass a "${cfg[token]}"',
  'declare -A cfg; k=password; cfg[$k]=$(cat raw); warden_pass a "${cfg[$k]}"',
  'declare -A cfg=([secret]="$(cat raw)"); warden_pass a "${cfg[secret]}"',
  'tokens=(); tokens_key+=("$(cat raw)"); echo "${tokens_key[0]}"',
  'curl -sv -b "sid=$(cat raw)" $API/cookie',
  'curl -sv $API/cookie',
  'curl -sv -H "Authorization: Token $(cat raw)" $API/',
  'curl -sv "$API/?access_token=$(cat raw)"',
  'set -x; curl -s -u "bob:$(cat raw)" $API/',
  'set -x; curl -s --cookie "sid=$(cat raw)" $API/',
  `bash -c 'API_TOKEN=$(cat raw); echo "$API_TOKEN"'`,
])
  testWith('curl')(`nothing leaks from: ${code}`, async () => {
    const server = createServer(({ url }, response) => {
      if (url === '/cookie') response.setHeader('set-cookie', `sid=${SECRET}; Path=/`);
      response.end(url === '/login' ? JSON.stringify({ access_token: SECRET }) : '');
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close());
    const home = project(
      {
        '../raw': SECRET,
        '../settings': code.includes('settings') ? `API_TOKEN=${SECRET}\n` : '',
        'warden.config.sh': 'ENV_FILES=(settings)',
        'plans/a.md': plan(`${code}\nwarden_fail shown`),
      },
      { API: `http://127.0.0.1:${server.address().port}` },
    );
    const { output } = await home.warden('run -v');
    const all = output + home.contents('runs', 'logs');
    expect([all.includes('***'), all.includes(SECRET)]).toEqual([true, false]);
  });

test('row ids stay readable', async () => {
  const { asserts } = await runPlan(
    `key=$(echo row-1111); token_id=$(echo row-2222); declare -A cfg; cfg[order]=$(echo row-3333)
warden_pass a "$key $token_id \${cfg[order]} "'{"key":"row-4444","token_id":"row-5555"} row-6666'`,
    { '../.env': 'ORDER_ID=row-6666\n' },
  );
  expect(asserts()[0].detail).not.toContain('***');
});

test.each([
  ['A=abc$def1x', 'abc$def1x'],
  ['A=Shop <no-reply@example.test>', 'Shop <no-reply@example.test>'],
  ['\ufeffexport A = "one\\ntwo" # note\r\n\r\n', 'one\ntwo'],
  ["A='$HOME\nx'", '$HOME\nx'],
  ['B=1\nA=${B}-$B-${C:-2}#3 # note', '1-1-2#3'],
  ['B=a/b\nA=x:${B@url}', 'x:a%2Fb'],
  ['A=a;b&c|"d`e', 'a;b&c|"d`e'],
  ['app.name=x\n2FA=x\nUID=7\nA: b', 'b'],
  ['A=k$_!$RANDOM.$(v\u00a0x', 'k$_!$RANDOM.$(v\u00a0x'],
])('warden_load_env reads %j', async (text, value) => {
  const { asserts } = await runPlan('set -eu; source "$WARDEN_LIB/env.sh"; warden_load_env; warden_pass a "$A"', {
    '../.env': text,
  });
  expect(asserts().map(({ detail }) => detail)).toEqual([value]);
});

test.each(['B=1\nA="open\n', 'B=1\nA="open\nC="x"', 'B=1\nif true; then', 'B=1\nA=$(touch ran)'])(
  'warden_load_env refuses %j with its file and line',
  async (text) => {
    const { status, stdout, exists } = await runPlan('source "$WARDEN_LIB/env.sh"; warden_load_env; true', {
      '../.env': text,
    });
    expect([status, stdout, exists('../ran')]).toEqual([1, expect.stringContaining('.env:2: '), false]);
  },
);
