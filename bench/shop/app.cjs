// The shop that the suite tests. `node app.cjs worker` is its worker.
const { pbkdf2Sync, randomUUID } = require('node:crypto');
const { createServer } = require('node:http');
const { json } = require('node:stream/consumers');
const { setTimeout: sleep } = require('node:timers/promises');
const { Pool } = require('pg');

const BOOT_CPU_MS = 2000;
const EXPORT_MS = 500;
const pool = new Pool({ connectionString: process.env.DATABASE_URL });
const rows = async (sql, ...values) => (await pool.query(sql, values)).rows;

async function answer(request, reply) {
  const [, table, id] = request.url.split('/');
  const body = request.method === 'POST' || request.method === 'PUT' ? await json(request) : {};
  if (table === 'sign-in') {
    const token = randomUUID();
    await rows('insert into sessions values ($1, $2)', token, body.email);
    reply.setHeader('set-cookie', `session=${token}; Path=/`);
    return [200, {}];
  }
  const [user] = await rows('select email from sessions where token = $1', request.headers.cookie?.slice(8));
  if (!user) return [401, { error: 'sign in first' }];
  const one = (status, [row]) => (row ? [status, row] : [404, { error: 'not found', id: Number(id) }]);
  const routes = {
    'POST orders': async () =>
      body.cents > 0
        ? one(
            201,
            await rows(
              'insert into orders values (default, $1, $2, $3) returning *',
              user.email,
              body.item,
              body.cents,
            ),
          )
        : [400, { error: 'cents must be positive', field: 'cents' }],
    'GET orders': async () =>
      id
        ? one(200, await rows('select * from orders where id = $1', id))
        : [200, await rows('select * from orders where owner = $1 order by id', user.email)],
    'PUT orders': async () =>
      one(200, await rows('update orders set cents = $2 where id = $1 returning *', id, body.cents)),
    'DELETE orders': async () => one(200, await rows('delete from orders where id = $1 returning *', id)),
    'POST exports': async () => one(202, await rows('insert into exports (owner) values ($1) returning *', user.email)),
    'GET exports': async () => one(200, await rows('select * from exports where owner = $1', user.email)),
  };
  return (await routes[`${request.method} ${table}`]?.()) ?? [404, {}];
}

async function work() {
  for (; ; await sleep(100))
    for (const { id } of await rows("update exports set state = 'running' where state = 'queued' returning id"))
      sleep(EXPORT_MS).then(() => rows("update exports set state = 'done' where id = $1", id));
}

if (process.argv[2] === 'worker') work();
else {
  while (process.cpuUsage().user < BOOT_CPU_MS * 1000) pbkdf2Sync('boot', '', 10_000, 32, 'sha256');
  createServer(async (request, reply) => {
    const [status, body] = await answer(request, reply);
    reply.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  }).listen(process.env.PORT, '127.0.0.1');
}
