import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';
import { eitherWay, expectCases, reaching } from '../../manual/support.ts';
import { freePort } from '../../support/processes.ts';

const USER = '<input type="email" name="email">';
const PASSWORD = '<input type="password" name="password">';
const form = (attributes, fields = USER + PASSWORD) => `<form method="post" ${attributes}>${fields}</form>`;

const PAGES = {
  plain: form('action=/check'),
  moved: form('action="/check?else=/page/renamed"'),
  renamed: form('action=/check', '<input name=who><input type=password name=secret>'),
  silent: form('action=/silent'),
  guarded: form('action="/check?else=/guarded"'),
  'sign-up-first':
    form('action=/join', `${USER}<input type=password name=password autocomplete=new-password>`) +
    form('action=/check'),
  'register-first': form('action=/register') + form('action=/check'),
  'no-autofill': form('action=/check', `${USER}<input type=password name=password autocomplete=new-password>`),
  formaction: `<base href="/v2/">${form('action=/silent', `${USER + PASSWORD}<button formaction=check>Go</button>`)}`,
  outside: `${form('id=f action="/check?note=a%0D%0Ab&amp;team=red"', USER)}<input form=f type=password name=password>
    <textarea form=f name=note>\na\nb</textarea><select form=f name=team><option>blue<option selected>red</select>`,
  trap: form('action="/check?login="', `<div style="display: none"><input name=login></div>${USER + PASSWORD}`),
  multipart: form('action="/check?type=multipart/form-data" enctype=multipart/form-data'),
  'guest-cookie': form('action=/promote'),
  'guest-cookie-again': form('action="/promote?else=/again"'),
  'guest-cookie-and-notice': form('action="/promote?else=/silent"'),
  forbidden: form('action="/check?else=/forbidden"'),
  'drawn-by-a-script': form('action="/check?else=/app/login"'),
  misnested: `<div><form method=post action=/check>${USER}</div><div>${PASSWORD}</form></div>`,
};

/** `/check` takes the right password if each pair of its query was posted too. The second server plays a sign-in service. */
async function startServers() {
  const promoted = new Set();
  const closedPort = await freePort();
  const serve = async (request, response) => {
    const { pathname, searchParams, origin } = new URL(request.url, `http://${request.headers.host}`);
    const { 'content-type': type = '', 'x-team': team, cookie = '' } = request.headers;
    const body = Buffer.concat(await request.toArray());
    const posted = /form/.test(type)
      ? Object.fromEntries(await new Response(body, { headers: { 'content-type': type } }).formData())
      : JSON.parse(body.toString() || '{}');
    const fields = { ...posted, type: type.split(';')[0] };
    const { else: otherwise, ...wanted } = Object.fromEntries(searchParams);
    const isRight = fields.email === 'ada' && fields.password === 'right words';
    const send = (status, text, headers) =>
      response.writeHead(status, { 'content-type': 'text/html', ...headers }).end(text);
    const go = (location, sets) => send(302, '', { location, ...(sets && { 'set-cookie': `${sets}; Path=/` }) });
    const [, route, name] = pathname.replace('/v2', '').split('/');
    const routes = {
      page: () => send(200, PAGES[name], name.startsWith('guest-cookie') ? { 'set-cookie': 'visit=7; Path=/' } : {}),
      check: () =>
        isRight && Object.entries(wanted).every(([key, value]) => fields[key] === value)
          ? go('/me', 'sid=ada')
          : go(otherwise ?? '/page/plain', 'flash=wrong'),
      promote() {
        if (isRight && promoted.add('visit=7')) return go('/me');
        return otherwise ? go(otherwise) : send(200, 'Wrong password', { 'set-cookie': 'visit=7; Path=/' });
      },
      again: () => send(500, 'Broken', { 'set-cookie': 'visit=7; Path=/' }),
      forbidden: () => send(403, 'No'),
      app: () => send(200, '<div id=root></div>'),
      settings: () =>
        send(200, `<a href=/out>Sign out</a>${form('', '<input name=new_email><input type=password name=old>')}`),
      enter: () => go('/settings', 'sid=ada'),
      silent: () => send(200, 'Wrong password'),
      guarded: () => send(401, 'Who are you?'),
      away: () => go(`http://127.0.0.1:${closedPort}/`, 'sid=ada'),
      me: () => send(200, /sid=ada/.test(cookie) || promoted.has(cookie) ? 'ada' : 'guest'),
      company: () => go(`${service}/authorize/${name}`, 'state=1'),
      authorize() {
        if (team || (request.method === 'POST' && request.headers.origin !== origin)) return send(400, 'leaked');
        if (!isRight) return send(200, form(''), { 'set-cookie': 'tries=1' });
        const handover = form(`action=${app}/callback`, '<input type=hidden name=ticket value=1>');
        if (name === 'posts') return send(200, `${handover}<script>document.forms[0].submit()</script>`);
        go(`${app}/${name === 'breaks' ? 'broken' : 'callback'}`, 'service=ada');
      },
      callback: () => (team ? go('/me', 'sid=ada') : send(400, 'no team')),
    };
    (routes[route] ?? (() => send(500, 'Broken')))();
  };
  const start = async () => {
    const server = createServer(serve);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    return `http://127.0.0.1:${server.address().port}`;
  };
  const app = await start();
  const service = await start();
  return { app, service };
}

eitherWay(({ test, make }) => {
  async function run(WARDEN_AUTH_STRATEGY, cases) {
    const { app, service } = await startServers();
    const home = make({ 'warden.config.sh': reaching(app, service) }, { SERVER_URL: app, WARDEN_AUTH_STRATEGY });
    const first = 'source "$WARDEN_LIB/api.sh"; warden_set_header X-Team red\n';
    await expectCases(home, cases, { first, labels: ['needs-server'] });
  }
  const refused = (path, password = 'wrong words') =>
    `WARDEN_AUTH_SIGNIN_URL='${path}'; warden_check refused ! warden_signin ada '${password}'`;
  /** The wrong password is refused, and the right one signs in. */
  const signsIn = (path) => [
    `${refused(path)}; warden_signin ada 'right words'; warden_eq a ada "$(warden_api_get /me)"`,
    'pass refused',
    'pass a',
  ];

  test('a form is sent as a browser sends it, and only a real sign-in is accepted', () => {
    const { silent, renamed, ...pages } = PAGES;
    return run('form', {
      ...Object.fromEntries(Object.keys(pages).map((name) => [name, signsIn(`/page/${name}`)])),
      'an answer of 200 with no cookie': [refused('/page/silent', 'right words'), 'pass refused'],
      'a service that redirects': signsIn('/company/redirects'),
      'a service that posts': signsIn('/company/posts'),
      'a service whose way back is broken': [refused('/company/breaks', 'right words'), 'pass refused'],
    });
  });

  test('a sign-in by JSON that leads to a form is a rejection', () =>
    run('cookie-session', {
      'a form at another address': signsIn('/check'),
      'the last response is the answer to the credentials': [
        `WARDEN_AUTH_SIGNIN_URL=/check; warden_signin ada 'right words'; warden_status_eq a 302`,
      ],
      "a member's page that asks for the password": [
        'WARDEN_AUTH_SIGNIN_URL=/enter; warden_check a warden_signin ada words',
      ],
      'a front end that is not running': ['WARDEN_AUTH_SIGNIN_URL=/away; warden_check a warden_signin ada words'],
    }));
});
