// Writes a scenario as each tool's users would write it.

/** A fixed sleep has to be three seconds long for a job of half a second not to fail now and then. */
const FIXED_SLEEP = 'sleep 3';

export function inBash({ signIn, steps, waits }) {
  const lines = steps.flatMap(({ method, path, body, status, json, sql }, at) => [
    `call ${method} "${path.replace('ID', '$id')}" ${body ? `-d '${body}'` : ''}`,
    `same "$code" ${status}`,
    ...(at === 0 ? ['id=$(jq -r .id "$dir/body")'] : []),
    ...json.map(([filter, value]) => `same "$(jq -r '${filter}' "$dir/body")" '${value}'`),
    ...sql.map(([query, value]) => `same "$(psql "$DATABASE_URL" -Atc "${query}")" '${value}'`),
  ]);
  return `dir=$(mktemp -d); trap 'rm -r "$dir"' EXIT
same() { if [[ $1 == "$2" ]]; then echo pass; else echo "FAIL: expected $2, got $1"; exit 1; fi; }
call() { code=$(curl -s -b "$dir/jar" -c "$dir/jar" -o "$dir/body" -w '%{http_code}' -H 'Content-Type: application/json' -X "$1" "\${@:3}" "$SERVER_URL$2"); }
call POST /sign-in -d '${signIn}'
${lines.join('\n')}
${waits ? `call POST /exports -d {}; ${FIXED_SLEEP}; call GET /exports; same "$(jq -r .state "$dir/body")" done` : ''}`;
}

export function withHelpers({ user, steps, waits, id }, { polls = true } = {}) {
  const lines = steps.flatMap(({ method, path, body, header, status, json, sql }, at) => [
    `warden_http ${method} "${path.replace('ID', '$id')}" ${body ? `'${body}'` : ''} ${header ? `-- -H '${header.join(': ')}'` : ''}`,
    `warden_status_eq "step ${at} answers" ${status}`,
    ...(at === 0 ? [`id=$(warden_json ${id})`] : []),
    ...json.map(([filter, value]) => `warden_json_eq 'step ${at} has ${filter}' '${value}' '${filter}'`),
    ...sql.map(([query, value], n) => `warden_sql_eq "step ${at} is stored, ${n}" '${value}' "${query}"`),
  ]);
  const wait = `warden_http POST /exports {}
is_exported() { warden_http GET /exports; warden_json_eq "the export finishes" done .state; }
${polls ? 'warden_eventually 10' : `${FIXED_SLEEP};`} is_exported`;
  return `source "$WARDEN_LIB/api.sh"; source "$WARDEN_LIB/db.sh"
warden_signin ${user} open-sesame
${lines.join('\n')}
${waits ? wait : ''}`;
}

export function inPlaywright({ signIn, user, steps, id }) {
  const lines = steps.flatMap(({ method, path, body, header, status, json, sql }, at) => [
    `reply = await request.fetch(\`${path.replace('ID', '$'.concat('{id}'))}\`, { method: '${method}', data: ${body ?? undefined}, headers: ${JSON.stringify(header && { [header[0]]: header[1] })} });`,
    `expect(reply.status()).toBe(${status}); body = await reply.json(); ${at === 0 ? `id = body${id};` : ''}`,
    ...json.map(
      ([filter, value, code = `body${filter.replace('.[', '[')}`]) => `expect(${code}).toBe(${JSON.stringify(value)});`,
    ),
    ...sql.map(([query, value]) => `expect(await one("${query}")).toBe('${value}');`),
  ]);
  return `const { test, expect } = require('@playwright/test'); const one = require('./one.js');
test('${user}', async ({ request }) => { let reply, body, id;
await request.fetch('/sign-in', { method: 'POST', data: ${signIn} });
${lines.join('\n')} });`;
}

export function inHurl({ signIn, steps }) {
  const entries = steps.map(({ method, path, body, status, json }, at) => [
    `${method} {{server}}${path.replace('ID', '{{id}}')}\n${body ?? ''}\nHTTP ${status}`,
    ...(at === 0 ? ['[Captures]\nid: jsonpath "$.id"'] : []),
    '[Asserts]',
    ...json.map(([filter, value]) => `jsonpath "$${filter.replace('.[', '[')}" == ${JSON.stringify(value)}`),
  ]);
  return `POST {{server}}/sign-in\n${signIn}\nHTTP 200\n${entries.flat().join('\n')}\n`;
}
