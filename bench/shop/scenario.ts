// What one plan of the suite checks: eight requests, twenty JSON checks and seven queries.
import { times } from '../inputs.ts';

export const SCHEMA = `
create table sessions (token text primary key, email text);
create table orders (id serial primary key, owner text, item text, cents int, state text default 'open');
create table exports (id serial primary key, owner text, state text default 'queued');`;
export const RESET = 'truncate sessions, orders, exports';

/** `ID` in a path is the id of the first order. Every fifth plan waits for the worker. */
export const PLANS = times(40, (n) => {
  const user = `user${n}@shop.test`;
  const item = `item-${n}`;
  const cents = 100 + n;
  const ofUser = (column) => `select ${column} from orders where owner = '${user}'`;
  const order = { '.item': item, '.cents': cents, '.owner': user, '.state': 'open' };
  const steps = [
    ['POST /orders', { item, cents }, 201, order, { [ofUser('count(*)')]: 1, [ofUser('item')]: item }],
    ['GET /orders/ID', null, 200, order, {}],
    ['PUT /orders/ID', { cents: 5 }, 200, { '.cents': 5, '.item': item }, { [ofUser('cents')]: 5 }],
    [
      'POST /orders',
      { item, cents: 0 },
      400,
      { '.field': 'cents', '.error': 'cents must be positive' },
      { [ofUser('count(*)')]: 1 },
    ],
    [
      'POST /orders',
      { item: 'tea', cents },
      201,
      { '.item': 'tea', '.cents': cents },
      { [ofUser('sum(cents)')]: cents + 5 },
    ],
    ['GET /orders', null, 200, { '.[0].item': item, '.[0].cents': 5, '.[1].item': 'tea', '.[1].owner': user }, {}],
    ['DELETE /orders/ID', null, 200, { '.item': item }, { [ofUser('count(*)')]: 1, [ofUser('item')]: 'tea' }],
    ['GET /orders/ID', null, 404, { '.error': 'not found' }, {}],
  ].map(([request, body, status, json, sql]) => {
    const [method, path] = request.split(' ');
    return {
      method,
      path,
      body: body && JSON.stringify(body),
      status,
      json: Object.entries(json),
      sql: Object.entries(sql),
    };
  });
  return {
    signIn: JSON.stringify({ email: user, password: 'open-sesame' }),
    user,
    steps,
    id: '.id',
    waits: n % 5 === 2,
  };
});
