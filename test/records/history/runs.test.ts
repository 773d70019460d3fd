import { expect, test } from 'vitest';
import { FENCE, jsonLines, plan } from '../../support/files.ts';
import { checkout } from '../../support/git.ts';
import { project } from '../../support/project.ts';

const UNLESS_BROKEN = 'if [[ -e broken ]]; then warden_fail works; else warden_pass works; fi';
const reportOf = async (home) => (await home.warden('report --json')).json();

test('--failed remembers each plan from the last run that selected it', async () => {
  const home = project({
    'plans/a.md': plan('warden_fail a'),
    'plans/b.md': plan('warden_fail b'),
    'plans/c.md': plan('warden_fail c', 'destructive'),
  });
  await home.warden('run --destructive');
  await home.write({ 'plans/a.md': plan('warden_pass a') }).warden('run a');
  expect((await home.warden('run --failed')).status).toBe(1);
  expect(home.record().plans).toMatchObject([{ name: 'b' }, { name: 'c', outcome: 'withheld' }]);
  await home.write({ 'plans/b.md': plan('warden_pass b') }).warden('run');
  expect((await home.warden('run --failed --destructive')).status).toBe(1);
  expect(home.record().plans).toMatchObject([{ name: 'c' }]);
});

test('an assertion that a plan no longer makes has vanished', async () => {
  const home = project({
    'plans/a.md': plan('warden_pass kept; warden_pass lost; exit 3'),
    'plans/b.md': plan('warden_pass unselected'),
  });
  await home.warden('run');
  await home.write({ 'plans/a.md': plan('warden_pass kept') }).warden('run a');
  expect((await reportOf(home)).vanished).toMatchObject([{ plan: 'a', name: 'lost', previous: { status: 'pass' } }]);
  await home.warden('run');
  expect((await reportOf(home)).vanished).toEqual([]);
});

test('a regression names its commits and its place, and mending it is not flaky', async () => {
  const home = await checkout({
    'plans/a.md': `${plan('true')}\n## Checkout\n${FENCE}bash\n${UNLESS_BROKEN}\n${FENCE}\n`,
  });
  await home.warden('run');
  home.write({ '../broken': '' });
  const red = await home.commit();
  await home.warden('run');
  expect(await reportOf(home)).toMatchObject({
    flaky: [],
    regressions: [{ section: 'Checkout', line: 11, last_green: { commit: home.first }, first_red: { commit: red } }],
  });
  expect((await home.warden('report')).stdout).toContain(
    `at .warden/plans/a.md:11, under "Checkout"\n      last green at ${home.first.slice(0, 12)}, first red at ${red.slice(0, 12)}`,
  );
  await home.shell('rm broken');
  await home.commit();
  await home.warden('run');
  expect(await reportOf(home)).toMatchObject({ flaky: [], newly_green: [{ name: 'works' }] });
});

test('a change of result on the same code is flaky, though the trail was committed in between', async () => {
  const home = await checkout({
    'plans/a.md': plan('if [[ $LUCK ]]; then warden_pass works; else warden_fail works; fi'),
  });
  await home.warden('run', { env: { LUCK: '1' } });
  await home.commit();
  await home.warden('run');
  expect((await reportOf(home)).flaky).toMatchObject([{ name: 'works', recent: ['pass', 'fail'] }]);
});

test('no pass is invented for a halt', async () => {
  const home = project({ 'plans/a.md': plan('warden_pass a; [[ -z $DOWN ]] || warden_halt down') });
  const seen = [];
  for (const DOWN of ['', '1', '', '1', '1']) {
    await home.warden('run', { env: { DOWN } });
    const changes = Object.entries(await reportOf(home)).flatMap(([kind, list]) =>
      Array.isArray(list) ? list.map(({ recent }) => `${kind} ${recent}`) : [],
    );
    seen.push(changes.join());
  }
  expect(seen).toEqual(['', 'new_failures fail', '', 'new_failures fail', 'still_red fail,fail,fail']);
});

test('readings of different series are separate trends', async () => {
  const reading = (day, series, value) => ({
    run: `2026080${day}T100000`,
    plan: 'p',
    name: 'recall',
    value,
    note: '',
    series,
  });
  const home = project({
    'runs/observations.jsonl': jsonLines([
      reading(1, 'all', '0.5'),
      reading(2, 'smoke', '0.9'),
      reading(3, 'all', '0.6'),
    ]),
  });
  expect((await reportOf(home)).moved).toMatchObject([{ series: 'all', previous: { value: '0.5' } }]);
  expect((await home.warden('history recall --json')).json()).toMatchObject([
    { series: 'all', points: { length: 2 } },
    { series: 'smoke' },
  ]);
});
