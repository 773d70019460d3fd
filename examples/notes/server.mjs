// A small HTTP API for notes, on Postgres.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import pg from 'pg';

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
const rowsOf = async (sql, ...values) => (await pool.query(sql, values)).rows;
const found = (rows) => (rows[0] ? [200, rows[0]] : [404, { error: 'no such note' }]);

async function answer(request) {
  const { pathname, searchParams } = new URL(request.url, 'http://notes');
  const id = /^\/notes\/(\d{1,9})$/.exec(pathname)?.[1];
  switch (`${request.method} ${id ? '/notes/:id' : pathname}`) {
    case 'GET /health':
      return [200, (await rowsOf('select true as ok'))[0]];
    case 'GET /notes':
      return [
        200,
        await rowsOf(
          'select * from notes where strpos(lower(title), lower($1)) > 0 order by id',
          searchParams.get('q') ?? '',
        ),
      ];
    case 'POST /notes': {
      const title = (await json(request).catch(() => null))?.title;
      if (typeof title !== 'string' || !title.trim()) return [400, { error: 'a note needs a title' }];
      return [201, (await rowsOf('insert into notes (title) values ($1) returning *', title))[0]];
    }
    case 'GET /notes/:id':
      return found(await rowsOf('select * from notes where id = $1', id));
    case 'DELETE /notes/:id':
      return found(await rowsOf('delete from notes where id = $1 returning *', id));
    default:
      return [404, { error: 'no such route' }];
  }
}

createServer(async (request, response) => {
  const [status, body] = await answer(request).catch((error) => [500, { error: error.message }]);
  console.log(request.method, request.url, status);
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}).listen(process.env.PORT, '127.0.0.1');
