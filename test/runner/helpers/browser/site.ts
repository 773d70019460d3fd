import { plan } from '../../../support/files.ts';

/** `/show/BASE64` is a page that a plan has written itself. */
const SERVER = String.raw`
const login = (action) => '<input name=q><form method=post action=/join><input name=email><input type=password><input type=password></form>' +
  '<form method=post action=' + action + '><input name=username><input type=password name=password><button>Go</button></form>';
require('http').createServer(async (request, response) => {
  const { pathname, searchParams } = new URL(request.url, 'http://site');
  const [, route, rest] = /^\/([^/]*)\/?(.*)/.exec(pathname);
  const body = Buffer.concat(await request.toArray()).toString();
  const send = (text, status = 200, more) =>
    response.writeHead(status, { 'content-type': 'text/html; charset=utf-8', ...more }).end(text);
  const isRight = new URLSearchParams(body).get('password') === 'plum tree 77';
  const routes = {
    show: () => send('<!doctype html>' + Buffer.from(rest, 'base64')),
    status: () => send('<h1>Status ' + rest + '</h1>', Number(rest)),
    bare: () => send('', Number(rest)),
    slow: () => setTimeout(() => send(searchParams.get('text') ?? '<h1>At last</h1>', Number(rest || 200)), searchParams.get('ms') ?? 400),
    hang() {},
    set: () => send('set', 200, { 'set-cookie': Buffer.from(searchParams.get('cookie')).toString('latin1') }),
    cookies: () => send('[' + Buffer.from(request.headers.cookie ?? '', 'latin1') + ']'),
    'sign-in': () => send('{}', 200, { 'set-cookie': 'user=' + JSON.parse(body).email + '; Path=/; HttpOnly' }),
    login: () => send(login('/' + rest)),
    enter: () => isRight ? send('', 303, { location: '/' + rest, 'set-cookie': 'user=ada; Path=/' }) : send(login('/enter')),
  };
  (routes[route] ?? (() => send('port ' + process.env.PORT, 404)))();
}).listen(process.env.PORT, '127.0.0.1');`;

export const PRELUDE = `source "$WARDEN_LIB/browser.sh"; source "$WARDEN_LIB/api.sh"
path_of() { echo "/show/$(printf %s "$1" | base64 | tr -d '\\n')"; }
show() { warden_browser_open "$(path_of "$1")"; }
briefly() { WARDEN_BROWSER_TIMEOUT=1 "$@"; }
`;

/** The usual wait is long, so that a busy machine fails no case. A step that is meant to fail is run `briefly`. */
export function site(config = '') {
  return {
    '../server.cjs': SERVER,
    '../prelude.sh': PRELUDE,
    'warden.config.sh': `WARDEN_SERVER_START='node server.cjs'; WARDEN_AUTH_SIGNIN_URL=/sign-in
WARDEN_REUSE=1; WARDEN_BROWSER_TIMEOUT=40\n${config}\n`,
  };
}

export const pagePlan = (code) => ({ 'plans/a.md': plan(PRELUDE + code, 'needs-server') });
