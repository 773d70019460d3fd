// A small HTTP API for notes, with one page. It has its rows in Postgres, a queue in Redis and pictures on disk.
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { buffer, json } from 'node:stream/consumers';
import { rowsOf, settings } from './database.mjs';
import { enqueue } from './queue.mjs';
import { upgrade } from './upgrade.mjs';

const EXPORT_LIFE_MS = 30 * 24 * 3600 * 1000;

const found = (rows) => (rows[0] ? [200, rows[0]] : [404, { error: 'not found' }]);

async function answer(request) {
  const { pathname, searchParams } = new URL(request.url, 'http://notes');
  const id = /\/(\d{1,9})$/.exec(pathname)?.[1];
  switch (`${request.method} ${pathname.replace(/\d+$/, ':id')}`) {
    case 'GET /':
      return [200, readFileSync('page.html', 'utf8')];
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
    case 'PUT /pictures/:id':
      writeFileSync(`uploads/picture-${id}`, await buffer(request));
      return [201, { path: `uploads/picture-${id}` }];
    case 'POST /upgrades':
      return upgrade((await json(request)).email);
    case 'POST /exports': {
      const webhook = (await json(request).catch(() => null))?.webhook;
      const [made] = await rowsOf('insert into exports (webhook) values ($1) returning *', webhook);
      await enqueue(made.id);
      return [202, made];
    }
    case 'GET /exports/:id': {
      const rows = await rowsOf('select * from exports where id = $1', id);
      return Date.now() - rows[0]?.created_at > EXPORT_LIFE_MS ? [410, { error: 'expired' }] : found(rows);
    }
    default:
      return [404, { error: 'no such route' }];
  }
}

createServer(async (request, response) => {
  const [status, body] = await answer(request).catch((error) => {
    console.error(error);
    return [500, { error: 'something went wrong' }];
  });
  console.log(request.method, request.url, status);
  if (typeof body === 'string') response.writeHead(status, { 'content-type': 'text/html' }).end(body);
  else response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}).listen(new URL(settings.SERVER_URL).port, '127.0.0.1');
