import { gzipSync } from 'node:zlib';
import { eitherWay, expectCases, reaching } from '../../manual/support.ts';
import { rawServer } from '../../support/raw-server.ts';

const OPTIONS = { first: 'source "$WARDEN_LIB/api.sh"\n', labels: ['needs-server'] };
const ZIPPED = gzipSync('{"n":1}').toString('latin1');
const MB = Buffer.alloc(1e6, 'x');
const answer = (status, body = '', ...lines) =>
  [`HTTP/1.1 ${status} X`, `Content-Length: ${body.length}`, ...lines, '', body].join('\r\n');

/** `/to?URL` redirects, and `/heard` lists the credentials and cookies that it was sent. */
function serve({ path, header }, socket) {
  const [, route, value] = /^\/(\w*)[/?]?(.*)/.exec(path);
  const send = (...parts) => socket.write(answer(...parts), 'latin1');
  const refuse = () => socket.write(answer(413, 'too large', 'Connection: close'), () => socket.destroy());
  const routes = {
    refuses: refuse,
    regrets: () => socket.write('HTTP/1.1 100 Continue\r\n\r\n', () => socket.once('data', refuse)),
    picky: () =>
      header('expect') ? send(417, '', 'Connection: close') : socket.end(answer(202, header('x-name')), 'latin1'),
    name: () => socket.end(answer(400, header('x-name')), 'latin1'),
    zipped: () => send(200, ZIPPED, 'Content-Encoding: gzip'),
    broken: () => send(200, 'not gzip', 'Content-Encoding: gzip'),
    large() {
      socket.write(`HTTP/1.1 200 OK\r\nContent-Length: ${value * 1e6}\r\n\r\n`);
      for (let count = 0; count < value; count++) socket.write(MB);
    },
    become: () => send(200, '', `Set-Cookie: sid=${value}; Path=/`),
    to: () => send(302, 'moved', `Location: ${value}`),
    heard: () => send(200, ['x-api-key', 'x-team', 'key', 'cookie'].flatMap((name) => header(name) ?? []).join()),
    events: () => send(Number(value), 'data: open\n\ndata: paid\n', 'Content-Type: text/event-stream'),
    lines: () => send(200, '{"row":1}\n{"error":"no shelf"}', 'Content-Type: application/x-ndjson'),
    half: () => send(200, '{"row":1}\n{"state":"paid', 'Content-Type: application/x-ndjson'),
    crash: () => send(500),
    missing: () => send(404, 'no such page'),
  };
  (routes[route] ?? (() => send(200)))();
}

eitherWay(({ test, make }) => {
  async function run(cases) {
    const SERVER_URL = await rawServer(serve);
    const OTHER = await rawServer(serve);
    const files = {
      'warden.config.sh': reaching(SERVER_URL, OTHER),
      '../custom.sh': '_warden_authed_curl_custom_impl() { curl -sS -H Key:mine "$@"; }',
    };
    await expectCases(make(files, { SERVER_URL, OTHER, AUTH_API_KEY: 'mine' }), cases, OPTIONS);
  }
  const upload = (path, megabytes) =>
    `head -c ${megabytes * 1e6} /dev/zero >film; warden_http POST ${path} -- --data-binary @film -H 'X-Name: Zoë'`;
  const heard = (expected, options = '') =>
    `warden_eq a '${expected}' "$(warden_http GET /heard -- ${options}; warden_body)"`;

  test('an upload gets the answer that refuses it', () =>
    run({
      'at once': [`${upload('/refuses', 20)}; warden_status_eq a 413`],
      'after the go-ahead': [`${upload('/regrets', 20)}; warden_status_eq a 413`],
      'one too small to ask for': [`${upload('/refuses', 0.9)}; warden_status_eq a 413`],
      'a server that refuses the question': [`${upload('/picky', 2)}; warden_eq a Zoë "$(warden_body)"`],
      'the question keeps the bytes of a header': [`${upload('/name', 2)}; warden_eq a Zoë "$(warden_body)"`],
    }));

  test(
    '-o saves what curl would, and checks still read it',
    () =>
      run({
        'as it came': [
          'warden_http GET /zipped -- -o a.gz; warden_json_eq a 1 .n "$(gunzip <a.gz)"; rm a.gz; warden_json_eq b 1 .n',
          'pass a',
          'pass b',
        ],
        decoded: [
          'warden_http GET /zipped -- -o b --compressed; warden_eq a "$(<b)" "$(warden_body)"; warden_json_eq b 1 .n',
          'pass a',
          'pass b',
        ],
        'a body that cannot be decoded': [
          'warden_http GET /broken; warden_status_eq a 200; warden_json_eq b 1 .n',
          'pass a',
          'fail b',
        ],
        'over the limit of memory': [
          'warden_http GET /large/501 -- -o c; warden_eq a 501000000 "$(warden_body | wc -c)"; rm c',
        ],
        'a large one that has changed': ['warden_http GET /large/20 -- -o d; echo >>d; warden_check a ! warden_body'],
        'a folder that is missing': ['warden_http GET /zipped -- -o no/such', 'fail _error'],
      }),
    ['curl'],
  );

  test('a request with a jar of its own teaches the session nothing', () =>
    run({
      'two jars': [
        `for user in ada bob; do warden_http GET /become/$user -- -b $user.jar -c $user.jar; done; ${heard('sid=ada', '-b ada.jar')}`,
      ],
      'the session stays a guest': [`warden_http GET /become/eve -- -b eve.jar -c eve.jar; ${heard('')}`],
      "an empty jar is not the session's user": [
        `warden_http GET /become/admin; ${heard('', '-b new.jar -c new.jar')}`,
      ],
      '-c alone only writes': [`warden_http GET /become/max -- -c max.jar; ${heard('sid=max')}`],
      "the session's own file": [
        `WARDEN_AUTH_COOKIE_JAR=own.jar; warden_http GET /become/joe -- -b "$PWD/own.jar"; ${heard('sid=joe')}`,
      ],
      "the jar starts with the session's": [
        `warden_http GET /become/ann; warden_http GET / -- -c ann.jar; warden_as other; ${heard('sid=ann', '-b ann.jar')}`,
      ],
      'a file of headers': [
        `warden_http GET /become/kim -- -D kim.txt; warden_as other; ${heard('sid=kim', '-b kim.txt')}`,
      ],
      'two tenants': [
        `for host in a b; do warden_http GET /become/$host -- -H "Host: $host.shop.test"; done; ${heard('sid=a', '-H "Host: a.shop.test"')}`,
      ],
    }));

  test('no credential follows a redirect of warden_authed_curl to another origin', () => {
    const KEY = 'WARDEN_AUTH_STRATEGY=api-key; warden_signin\n';
    const prints = (expected, words) => `warden_eq a '${expected}' "$(warden_authed_curl ${words})"`;
    const away = '"$SERVER_URL/to?$OTHER/heard"';
    return run({
      'a key stays within the origin': [KEY + prints('mine', '-sL "$SERVER_URL/to?/heard"')],
      'a key': [KEY + prints('200', `-NL -w '%{http_code}' --url ${away}`)],
      "a session's header": [`warden_set_header X-Team red; ${prints('', `--location ${away}`)}`],
      'a custom header': [`WARDEN_AUTH_STRATEGY=custom WARDEN_AUTH_CUSTOM=custom.sh; ${prints('', `-L ${away}`)}`],
      'a redirect that a file asks for': [`${KEY}echo location >rc; ${prints('moved', `-K rc ${away}`)}`],
      'unless the plan trusts it': [KEY + prints('mine', `--location-trusted ${away}`)],
      '--fail-with-body': [
        `${KEY}body=$(warden_authed_curl --fail-with-body -L "$SERVER_URL/missing") || warden_eq a '22no such page' "$?$body"`,
      ],
      '-f leaves the file alone': [
        `${KEY}echo old >kept; warden_authed_curl -fL -o kept "$SERVER_URL/missing" || warden_eq a old "$(<kept)"`,
      ],
      '-i': [`${KEY}warden_match a '302.*200.*mine$' "$(warden_authed_curl -Li "$SERVER_URL/to?/heard")"`],
      '-f': [`${KEY}body=$(warden_authed_curl -fL "$SERVER_URL/to?/missing") || warden_eq a 22 "$?$body"`],
    });
  }, ['curl']);

  test('only what was delivered counts', () =>
    run({
      'an event': ['warden_check a warden_stream /events/200 open 5'],
      'an event without its blank line': ['warden_check a ! warden_stream /events/200 paid 5'],
      'the body of an error': ['warden_check a ! warden_stream /events/500 open 5'],
      'the last of some JSON lines': ['warden_check a warden_stream /lines shelf 5'],
      'half a line': ['warden_check a ! warden_stream /half paid 5'],
      'a crash has no missing path': ['warden_check a ! warden_api_json_path /crash .error'],
      'a filter that errs': ['warden_eq a "" "$(warden_api_json_path /lines .error)"', 'fail _error', 'pass a'],
      'a filter of JSON lines': [`warden_eq a "no shelf" "$(warden_api_json_path /lines '.[].error')"`],
    }));
});
