import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';

export const PASSWORD = 'p"a\\ss wörd';
export const TOKEN = 'issued-token-0123456789';

const LOGIN_PAGE = `<form action="/welcome" method="post"><input type="email" name="email"><input type="password" name="password"><button type="submit">Go</button></form>`;

/** Starts a small web app on loopback. Its `/me` says which credentials it was given. */
export async function startApp() {
  const server = createServer(async (request, response) => {
    let body = '';
    for await (const chunk of request.setEncoding('utf8')) body += chunk;
    const { url, headers } = request;
    const send = (status, value, more = {}) =>
      response
        .writeHead(status, {
          'content-type': typeof value === 'string' ? 'text/html; charset=utf-8' : 'application/json',
          ...more,
        })
        .end(typeof value === 'string' ? value : JSON.stringify(value));
    const basic = `Basic ${Buffer.from(`ann:${PASSWORD}`).toString('base64')}`;
    const accepted = {
      cookie: headers.cookie === `sid=${TOKEN}`,
      bearer: headers.authorization === `Bearer ${TOKEN}`,
      key: headers['x-api-key'] === TOKEN,
      token: headers.authorization === `Token ${TOKEN}`,
      basic: headers.authorization === basic,
    };
    const by = Object.keys(accepted).findLast((way) => accepted[way]);
    if (url === '/signin') {
      const { email, password } = JSON.parse(body);
      const isKnown = email === 'ann' && password === PASSWORD && headers.origin === `http://${headers.host}`;
      send(
        isKnown ? 200 : 401,
        { token: isKnown ? TOKEN : 'rejected' },
        { 'set-cookie': `sid=${isKnown ? TOKEN : 'rejected'}` },
      );
    } else if (url === '/me')
      send(by ? 200 : 401, { by: by ?? (headers.cookie || headers.authorization ? 'stale' : 'nobody'), admin: false });
    else if (url === '/token') send(new URLSearchParams(body).get('password') === PASSWORD ? 200 : 401, TOKEN);
    else if (url === '/echo') send(201, { got: JSON.parse(body) });
    else if (url === '/login') send(200, LOGIN_PAGE);
    else if (url === '/login-by-name') send(200, LOGIN_PAGE.replace('type="email" name="email"', 'name="username"'));
    else if (url === '/welcome')
      send(200, new URLSearchParams(body).get('password') === PASSWORD ? `<h1 id="hi">It's "Ann"</h1>` : LOGIN_PAGE);
    else if (url !== '/hang') send(404, {});
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address();
  return { PORT: String(port), URL: `http://127.0.0.1:${port}`, GOOD: PASSWORD };
}
