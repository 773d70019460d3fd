// Tests what every store promises, sealed and unsealed. A new store adds its row to CLIENTS.
import { describe, expect, test } from 'vitest';
import { STORES } from '../../../src/machine/stores/stores.ts';
import { plan } from '../../support/files.ts';
import { testWith } from '../../support/tools.ts';
import { listener, numbered, processesIn, sealed, withoutSealing } from '../sandbox/support.ts';

/** Each row has the bash by which a user of that store sets a counter to 5, raises it and reads it. */
const CLIENTS = {
  postgres: {
    tools: ['postgres', 'psql'],
    fill: 'psql "$DATABASE_URL" -qc "create table counter as select 5 as n"',
    raise: 'psql "$DATABASE_URL" -qc "update counter set n = n + 1"',
    read: 'psql "$DATABASE_URL" -Atc "select n from counter"',
    urlAt: (port) => `postgres://ada:open-sesame@127.0.0.1:${port}/shop`,
  },
  redis: {
    tools: ['redis-server', 'redis-cli'],
    fill: 'redis-cli -u "$REDIS_URL" set n 5',
    raise: 'redis-cli -u "$REDIS_URL" incr n',
    read: 'redis-cli -u "$REDIS_URL" get n',
    urlAt: (port) => `redis://default:open-sesame@127.0.0.1:${port}/2`,
  },
};

test('every store has its row here', () => {
  expect(Object.keys(CLIENTS).sort()).toEqual(STORES.map(({ name }) => name).sort());
});

for (const { name, label, address, setUp = 'WARDEN_SETUP' } of STORES)
  for (const isSealed of [true, false])
    describe(`${name}, ${isSealed ? 'sealed' : 'unsealed'}`, () => {
      const { tools, fill, raise, read, urlAt } = CLIENTS[name];
      const withStore = testWith('bwrap', ...tools);
      const holds = (count) => `warden_eq counter ${count} "$(${read})"`;
      const homeWith = (files, config = '', env = {}) => {
        const home = sealed(`${setUp}='${fill}'\n${config}`, files, env);
        return isSealed ? home : withoutSealing(home);
      };
      const expectPasses = async (home, count, flags = '') => {
        const { output } = await home.warden(`run ${flags}`.trim());
        expect(home.results(), output).toEqual(Array(count).fill('pass counter'));
      };

      withStore("each plan starts with the set-up's data, and no server outlives the run", async () => {
        const home = homeWith(numbered(3, plan(`${raise}; ${holds(6)}`, label)));
        await expectPasses(home, 3, '--jobs 2');
        expect(processesIn(home)).toEqual([]);
      });

      withStore('a restart keeps the data', async () => {
        await expectPasses(
          homeWith(numbered(1, plan(`${raise}; warden_service restart ${name}; ${holds(6)}`, label))),
          1,
        );
      });

      withStore('the plans of a chain share the data', async () => {
        const files = { 'plans/a.md': plan(`${raise}; ${holds(6)}`, label), 'plans/b.md': plan(holds(6), label) };
        await expectPasses(homeWith(files, "WARDEN_CHAINS=('a b')"), 2);
      });

      withStore("the user's address works with its password, whatever listens there outside", async () => {
        const { port, requests } = await listener();
        await expectPasses(homeWith(numbered(1, plan(holds(5), label)), '', { [address]: urlAt(port) }), 1);
        expect(requests).toEqual([]);
      });

      withStore('a failed set-up stops the run before any plan', async () => {
        const home = homeWith(numbered(1, plan(holds(5), label)), `${setUp}='echo no such table; exit 3'`);
        const { status, output } = await home.warden('run');
        expect([status, output]).toEqual([2, expect.stringContaining('no such table')]);
        // The janitor leaves only once warden has gone.
        await expect.poll(() => processesIn(home)).toEqual([]);
      });
    });
