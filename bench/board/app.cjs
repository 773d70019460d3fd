// A board of notes with a sign-in form and a front end that draws itself from an API.
const { randomUUID } = require('node:crypto');
const { createServer } = require('node:http');
const { text } = require('node:stream/consumers');

const LOGIN = `<form method="post" action="/login">
  <label>Email <input type="email" name="email"></label>
  <label>Password <input type="password" name="password"></label>
  <button>Sign in</button>
</form>`;

const BOARD = `<nav>${'<a href="/board">A link</a> '.repeat(20)}</nav>
<h1>Notes</h1>
<form id="adding">
  <label>Title <input name="title"></label>
  <label>Colour <select name="colour"><option>yellow<option>green</select></label>
  <button>Add</button>
</form>
<ul id="notes"></ul>
<script>
  async function call(method, path, body) {
    const list = await (await fetch(path, { method, body })).json();
    notes.innerHTML = list.map((note) => '<li>' + note + ' <button>Delete</button>').join('');
  }
  adding.onsubmit = (event) => {
    event.preventDefault();
    const { title, colour } = Object.fromEntries(new FormData(adding));
    adding.reset();
    call('POST', '/notes', title + ' in ' + colour);
  };
  notes.onclick = ({ target }) => call('DELETE', '/notes', [...notes.children].indexOf(target.parentNode));
  call('GET', '/notes');
</script>`;

const notesBySession = new Map();

createServer(async (request, response) => {
  const { method, url, headers } = request;
  const body = await text(request);
  const notes = notesBySession.get(headers.cookie);
  if (method === 'POST' && url === '/login') {
    const cookie = `sid=${randomUUID()}`;
    notesBySession.set(cookie, []);
    return response.writeHead(303, { location: '/board', 'set-cookie': cookie }).end();
  }
  if (!notes || url !== '/notes') return response.setHeader('content-type', 'text/html').end(notes ? BOARD : LOGIN);
  if (method === 'POST') notes.push(body);
  if (method === 'DELETE') notes.splice(Number(body), 1);
  response.end(JSON.stringify(notes));
}).listen(process.env.PORT, '127.0.0.1');
