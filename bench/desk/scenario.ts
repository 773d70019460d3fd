// This is a second suite, which nothing was tuned to. A quarter of its requests have a header, and a fifth of its
// filters need jq.
import { times } from '../inputs.ts';

export const SCHEMA = `
create table tickets (id serial primary key, author text, subject text, tags text[], state text default 'new');
create table comments (id serial primary key, ticket int references tickets on delete cascade, author text, text text);
create index on comments (ticket);
insert into tickets (author, subject, tags) select 'import', 'Printer ' || n || ' is out of toner', '{office}' from generate_series(1, 100) n;`;
export const RESET = "delete from tickets where author <> 'import'";

/** Each check in `json` holds a filter, its value and, if the filter is more than a path, the same in JavaScript. */
function step(request, status, json, { body, header, sql = [] } = {}) {
  const [method, path] = request.split(' ');
  return { method, path, status, json, header, sql, body: body && JSON.stringify(body) };
}

export const PLANS = times(40, (n) => {
  const user = `agent${n}@desk.test`;
  const subject = `Café order ${n} is late`;
  const page = 1 + (n % 5);
  const replies = 1 + (n % 7);
  const stored = (column, table) => `select ${column} from ${table} where author = '${user}'`;
  const closing = { body: { state: 'closed' } };
  const steps = [
    step(
      'POST /tickets',
      201,
      [
        ['.data.subject', subject],
        ['.data.state', 'new'],
        ['.data.tags | join(",")', 'billing,urgent', 'body.data.tags.join()'],
      ],
      { body: { subject, tags: ['billing', 'urgent'] }, header: ['Idempotency-Key', `ticket-${n}`] },
    ),
    step('POST /tickets', 422, [['.errors[0].field', 'subject']], { body: { tags: [] } }),
    ...times(replies, (at) =>
      step('POST /tickets/ID/comments', 201, [[`.data.comments[${at}].text`, `Reply ${at}`]], {
        body: { text: `Reply ${at}` },
      }),
    ),
    step(
      'GET /tickets/ID',
      200,
      [
        ['.meta.locale', 'fr'],
        ['.data.comments | length', replies, 'body.data.comments.length'],
      ],
      { header: ['Accept-Language', 'fr'], sql: [[stored('count(*)', 'comments'), replies]] },
    ),
    step('PATCH /tickets/ID', 403, [['.errors[0].code', 'agents_only']], closing),
    step('PATCH /tickets/ID', 200, [['.data.state', 'closed']], {
      ...closing,
      header: ['X-Role', 'agent'],
      sql: [[stored('state', 'tickets'), 'closed']],
    }),
    step(`GET /tickets?page=${page}`, 200, [
      ['.meta.next', page + 1],
      ['[.data[] | select(.state == "new")] | length', 20, 'body.data.filter(({ state }) => state === "new").length'],
    ]),
    step('GET /tickets/ID', 200, [['.data.author', user]]),
  ];
  return { signIn: JSON.stringify({ email: user, password: 'open-sesame' }), user, steps, id: '.data.id' };
});
