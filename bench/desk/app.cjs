// A help desk. Its answers are nested, and its lists are pages of twenty.
const { randomUUID } = require('node:crypto');
const { createServer } = require('node:http');
const { json } = require('node:stream/consumers');
const { Pool } = require('pg');

const pool = new Pool({ connectionString: process.env.DATABASE_URL });
const rows = async (sql, ...values) => (await pool.query(sql, values)).rows;
const TICKETS = `select t.*, coalesce((select json_agg(c order by c.id) from comments c where ticket = t.id), '[]') as comments
  from tickets t`;
const users = new Map();

async function answer(request, reply) {
  const { pathname, searchParams } = new URL(request.url, 'http://desk');
  const [, , id, part = ''] = pathname.split('/');
  const body = /^(POST|PATCH)$/.test(request.method) ? await json(request) : {};
  if (pathname === '/sign-in') {
    const token = randomUUID();
    users.set(`desk=${token}`, body.email);
    reply.setHeader('set-cookie', `desk=${token}; Path=/; HttpOnly; SameSite=Lax`);
    return [200, { user: { email: body.email } }];
  }
  const user = users.get(request.headers.cookie);
  if (!user) return [401, { errors: [{ code: 'signed_out' }] }];
  const ticket = async (status, wanted) => {
    const [data] = await rows(`${TICKETS} where id = $1`, wanted);
    return [status, { data, meta: { locale: request.headers['accept-language'] } }];
  };
  const routes = {
    async 'POST tickets'() {
      if (!body.subject) return [422, { errors: [{ code: 'blank', field: 'subject' }] }];
      const sql = 'insert into tickets (author, subject, tags) values ($1, $2, $3) returning id';
      return ticket(201, (await rows(sql, user, body.subject, body.tags))[0].id);
    },
    async 'GET tickets'() {
      const page = Number(searchParams.get('page'));
      const data = await rows(`${TICKETS} where author = 'import' order by id limit 20 offset $1`, 20 * (page - 1));
      return [200, { data, meta: { page, next: page + 1 } }];
    },
    'GET ticket': () => ticket(200, id),
    async 'PATCH ticket'() {
      if (request.headers['x-role'] !== 'agent') return [403, { errors: [{ code: 'agents_only' }] }];
      await rows('update tickets set state = $2 where id = $1', id, body.state);
      return ticket(200, id);
    },
    async 'POST ticket comments'() {
      await rows('insert into comments values (default, $1, $2, $3)', id, user, body.text);
      return ticket(201, id);
    },
  };
  return routes[`${request.method} ${id ? 'ticket' : 'tickets'} ${part}`.trim()]();
}

createServer(async (request, reply) => {
  const [status, body] = await answer(request, reply);
  reply.writeHead(status, { 'content-type': 'application/json; charset=utf-8' }).end(JSON.stringify(body));
}).listen(process.env.PORT, '127.0.0.1');
