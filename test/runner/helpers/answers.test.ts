// Generated answers go to warden and to the real curl, which must read the same status and body, and send the same cookies next.
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { expect } from 'vitest';
import { eitherWay, reaching } from '../../manual/support.ts';
import { plan } from '../../support/files.ts';
import { rawServer } from '../../support/raw-server.ts';

const SEED = Number(process.env.TEST_SEED ?? 35);
const ENCODERS = { gzip: gzipSync, deflate: deflateSync, 'bare deflate': deflateRawSync, br: brotliCompressSync };
const rarely = (value) => fc.oneof({ arbitrary: fc.constant(undefined), weight: 5 }, value);

const cookie = fc
  .tuple(
    fc.constantFrom('a', 'b', 'sid'),
    fc.constantFrom('1', 'two', '', '"x y"', 'p=q', '%41'),
    fc.constantFrom('', '; Path=/', '; Path=/', '; path=/next', '; Path=/other'),
    fc.constantFrom('', '', '; Max-Age=0', '; Max-Age=-1', '; Max-Age=600', '; Max-Age=99999999999999'),
    fc.constantFrom('', '', '; Expires=Thu, 01 Jan 2004 00:00:01 GMT', '; Expires=Fri, 01-Jan-2100 00:00:00 GMT'),
    fc.constantFrom(
      '',
      '',
      '',
      '; HttpOnly',
      '; SameSite=Strict',
      '; Domain=shop.example.org',
      '; Domain=other.example',
    ),
  )
  .map(([name, value, ...attributes]) => `${name}=${value}${attributes.join('')}`);

const answerOf = (statuses) =>
  fc.record({
    status: fc.constantFrom(...statuses),
    version: fc.constantFrom('1.1', '1.1', '1.0'),
    lineEnd: fc.constantFrom('\r\n', '\r\n', '\r\n', '\n'),
    before: rarely(fc.constantFrom('100 Continue', '103 Early Hints')),
    body: fc.oneof(fc.uint8Array({ maxLength: 40 }), fc.uint8Array({ minLength: 20_000, maxLength: 20_100 })),
    encoding: fc.oneof(fc.constant(undefined), fc.constantFrom(...Object.keys(ENCODERS))),
    framing: fc.constantFrom('length', 'length', 'chunks', 'chunks and a trailer', 'close', 'length and more'),
    closes: fc.boolean(),
    isCutShort: rarely(fc.constant(true)),
    cookies: fc.array(cookie, { maxLength: 3 }),
  });

const scenario = fc.record({
  method: fc.constantFrom('GET', 'GET', 'DELETE', 'POST', 'HEAD'),
  host: rarely(fc.constant('north.shop.example.org')),
  decodes: fc.boolean(),
  redirects: fc.array(answerOf([301, 302, 303, 307, 308]), { maxLength: 2 }),
  last: answerOf([200, 200, 201, 204, 304, 404, 413, 500, 599]),
});

function chunked(bytes, trailer) {
  const pieces = [bytes.subarray(0, 7), bytes.subarray(7)].filter((piece) => piece.length > 0);
  const text = pieces.map((piece) => `${piece.length.toString(16)};x=y\r\n${piece.toString('latin1')}\r\n`).join('');
  return `${text}0\r\n${trailer}\r\n`;
}

/** Writes an answer. Like some real servers, it sends the body even where there can be none. */
function write(socket, { status, version, lineEnd, before, encoding, cookies, ...answer }, location) {
  const bytes = Buffer.from(encoding ? ENCODERS[encoding](answer.body) : answer.body);
  const framing = version === '1.0' && answer.framing.startsWith('chunks') ? 'close' : answer.framing;
  const isCutShort = answer.isCutShort && !location && framing !== 'close';
  const closes = answer.closes || isCutShort || framing === 'close' || version === '1.0';
  const head = [
    `HTTP/${version} ${status} Whatever`,
    ...(location ? [`Location: ${location}`] : []),
    ...(encoding ? [`Content-Encoding: ${encoding.replace('bare ', '')}`] : []),
    ...(framing.startsWith('length') ? [`Content-Length: ${bytes.length + (isCutShort ? 9 : 0)}`] : []),
    ...(framing.startsWith('chunks') ? ['Transfer-Encoding: chunked'] : []),
    ...(closes ? ['Connection: close'] : []),
    ...cookies.map((line) => `Set-Cookie: ${line}`),
  ];
  const plain = bytes.toString('latin1') + (framing === 'length and more' ? 'more' : '');
  const body = framing.startsWith('chunks') ? chunked(bytes, framing === 'chunks' ? '' : 'Sum: 1\r\n') : plain;
  const sent = isCutShort && framing.startsWith('chunks') ? body.slice(0, body.lastIndexOf('0\r\n')) : body;
  const early = before ? `HTTP/1.1 ${before}\r\n\r\n` : '';
  socket[closes ? 'end' : 'write'](early + [...head, '', sent].join(lineEnd), 'latin1');
}

/** Each client prints the status or `error`, and the checksum of what it has saved. Then it asks for the next page. */
function codeOf({ method, host, decodes, last }, at) {
  const reset = `echo ${last.status === 304 ? 'cached' : '-n'} >saved`;
  const options = `-L ${decodes ? '--compressed' : ''} ${host ? `-H 'Host: ${host}'` : ''}`;
  const forMethod = { GET: '', HEAD: '-I', POST: '-d x', DELETE: '-X DELETE' }[method];
  const sum = method === 'HEAD' ? '' : '$(cksum <saved)';
  const byWarden = (route, more) => `
warden_as ${route}${at}; ${reset}
if warden_http ${method} /${route}/${at}/0 -- ${options} ${method === 'POST' ? '-d x' : ''} ${more} 2>/dev/null
then say ${route} ${at} "$(warden_status) ${sum}"; warden_http GET /next/${route}/${at} -- ${options}
else say ${route} ${at} error; fi`;
  const curl = `curl -qs -b ${at}.jar -c ${at}.jar ${options}`;
  return `${byWarden('direct', '-o saved')}
${byWarden('memory', '-o - >>saved')}
${byWarden('routed', '-o saved --tcp-nodelay')}
${reset}
if status=$(${curl} ${forMethod} -o saved -w '%{http_code}' "$SERVER_URL/curl/${at}/0")
then say curl ${at} "$status ${sum}"; ${curl} "$SERVER_URL/next/curl/${at}"
else say curl ${at} error; fi`;
}

eitherWay(({ test, make, isSealed }) => {
  test('warden reads what curl reads, and sends the same cookies next', async () => {
    const scenarios = await fc.sample(scenario, { seed: SEED + Number(isSealed), numRuns: 80 });
    const seen = scenarios.map(() => ({ direct: [], memory: [], routed: [], curl: [] }));
    const cookiesIn = (header) => (header('cookie') ?? '').split('; ').sort();
    const SERVER_URL = await rawServer(({ path, header }, socket) => {
      if (path === '/') return socket.end('HTTP/1.1 200 OK\r\n\r\n');
      const isNext = path.startsWith('/next');
      const [route, at, hop] = path.split('/').slice(isNext ? 2 : 1);
      seen[at][route].push({ hop, cookies: cookiesIn(header) });
      if (isNext) return socket.write('HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n');
      const { redirects, last } = scenarios[at];
      write(socket, redirects[hop] ?? last, redirects[hop] && `${Number(hop) + 1}`);
    });
    const code = `source "$WARDEN_LIB/api.sh"; say() { warden_pass "$1 $2" "$3"; }\n${scenarios.map(codeOf).join('\n')}`;
    const files = { 'plans/a.md': plan(code, 'needs-server'), 'warden.config.sh': reaching(SERVER_URL) };
    const home = make(files, { SERVER_URL });
    const { status, output } = await home.warden('run');
    expect(status, output).toBe(0);
    for (const { name, detail } of home.asserts()) {
      const [route, at] = name.split(' ');
      seen[at][route].push(detail);
    }
    for (const [at, { curl, ...own }] of seen.entries()) {
      const described = JSON.stringify(scenarios[at], (key, value) => (key === 'body' ? value.length : value));
      expect.soft(own, described).toEqual({ direct: curl, memory: curl, routed: curl });
    }
    expect(seen.filter(({ curl }) => curl.at(-1) !== 'error').length).toBeGreaterThan(scenarios.length / 2);
  }, ['curl']);
});
