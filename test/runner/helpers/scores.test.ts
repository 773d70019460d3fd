import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test as plainTest } from 'vitest';
import { eitherWay, expectCases } from '../../manual/support.ts';
import { plan } from '../../support/files.ts';
import { project, ROOT } from '../../support/project.ts';
import { failureRate } from './score-simulation.ts';

const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const lines = (items) => items.map((item) => `${JSON.stringify(item)}\n`).join('');
/** Four items in five are good. Then the first `broke` go wrong, and the last `mended` go right. */
const items = ({ count = 200, broke = 0, mended = 0, groups = count } = {}) =>
  times(count, (n) => ({
    id: `i${n}`,
    group: n % groups,
    score: (n >= broke && n < 0.8 * count) || n >= count - mended,
  }));
/** The classifier is wrong where `isWrong` says so. */
const labelled = (isWrong) =>
  times(300, (n) => ({ id: n, expected: `topic${n % 3}`, got: `topic${(n + Number(isWrong(n))) % 3}` }));

function scoring(make = project, flags = '') {
  const home = make({ 'plans/a.md': plan(`warden_scores quality items.jsonl ${flags}`) });
  const run = async (given, words = 'run', env = {}) => {
    home.write({ '../items.jsonl': typeof given === 'string' ? given : lines(given) });
    const { stdout } = await home.warden(words, { env });
    const last = home.asserts().at(-1);
    return last ? `${last.status}: ${last.detail}` : stdout;
  };
  return { home, run };
}

eitherWay(({ test, make }) => {
  test('the first run binds the items, and later runs are compared with them', async () => {
    const { home, run } = scoring(make);
    expect(await run(items().map((item) => ({ ...item, text: 'private words' })))).toMatch(/^pass: 0.8000 is bound/);
    expect(home.records('runs/observations.jsonl')).toMatchObject([
      {
        name: 'quality',
        value: '0.8000',
        note: expect.stringMatching(/^95% interval 0.73.. to 0.8[56]..; mean of 200 items/),
      },
    ]);
    expect(home.records(`runs/${home.state().quality_floor_scores}`).slice(0, 2)).toEqual([
      { name: 'quality', metric: 'mean', judge: null, items: 200 },
      { id: 'i0', group: '0', score: 1 },
    ]);
    expect(await run(`\ufeff${lines(items().toReversed()).replaceAll('\n', '\r\n\r\n')}`)).toMatch(
      /^pass: 0.8000 is at/,
    );
    expect(await run(items({ broke: 1 }))).toMatch(/^fail: .*no item rose\nBroke \(1\): i0\n.*--rebind quality/);
    expect(await run(items({ broke: 7, mended: 6 }))).toMatch(
      /^pass: .*within the noise.*up to 0.03.. is not ruled out/,
    );
    expect(await run(items({ broke: 9, mended: 1 }))).toMatch(/^fail: .*more than noise.*\nMended \(1\): i199/s);
    expect(await run(items({ broke: 51, mended: 40 }))).toMatch(/^fail: .*by over 0.05/);
    expect(await run(items().slice(0, 198))).toMatch(/^fail: 2 items of the floor went missing: i198, i199/);
    expect(await run([...items(), { id: 'late', score: 0 }])).toMatch(
      /^pass: 0.8000.*\nNew, and not compared \(1\): late/,
    );
    expect(await run(items().map((item) => ({ ...item, model: 'm' })))).toMatch(/^fail: .*no named judge.*the judge m/);
    expect(await run(items({ broke: 60 }), 'run --rebind quality')).toMatch(
      /^pass: 0.5000 is bound.*in place of 0.8000/,
    );
    expect(await run(items({ broke: 60 }))).toMatch(/^pass: 0.5000 is at/);
  });

  test('items may come from a pipe, and a bad file binds nothing', async () => {
    const home = make({ '../good': lines(items()) });
    const bad = (text, name) => [
      `printf '%s\\n' ${text} >bad; warden_scores ${name} bad`,
      `fail ${name} holds its floor`,
    ];
    const { stdout } = await expectCases(home, {
      piped: [
        'cat good | warden_scores a -; warden_scores b <(cat good)',
        'pass a holds its floor',
        'pass b holds its floor',
      ],
      repeated: bad(`'{"id":1,"score":1}' '{"id":"1","score":0}'`, 'c'),
      unscored: bad(`'{"id":1,"verdict":"ERROR"}'`, 'd'),
      large: bad(`'{"id":1,"score":7}'`, 'e'),
      empty: bad("''", 'f'),
      mixed: bad(`'{"id":1,"score":1,"model":"x"}' '{"id":2,"score":1,"model":"y"}'`, 'g'),
      secret: [
        `API_KEY=key-$RANDOM$RANDOM$RANDOM; ${bad('"{\\"id\\":\\"$API_KEY\\",\\"score\\":1}"', 'h')[0]}`,
        'fail h holds its floor',
      ],
      missing: ['warden_scores i nowhere', 'fail i holds its floor'],
      unlabelled: ['warden_scores j good --metric macro-f1', 'fail j holds its floor'],
      options: [
        'warden_scores k good --above 80\nwarden_scores k good --above .5 --margin .1',
        'fail _usage',
        'fail _usage',
      ],
    });
    expect(stdout).toMatch(
      /1 is repeated.*is ERROR.*wrong "score".*is empty.*judge y.*a secret.*cannot read.*needs "exp/s,
    );
    expect(Object.keys(home.state()).sort()).toEqual(['a_floor', 'a_floor_scores', 'b_floor', 'b_floor_scores']);
    expect(home.list('runs').filter((name) => name.startsWith('scores-'))).toHaveLength(2);
  });

  test('the example binds its floors, and names a note that goes wrong', async () => {
    const home = make();
    cpSync(join(ROOT, 'examples/scores'), home.root, {
      recursive: true,
      filter: (path) => !/\/(runs|logs)$/.test(path),
    });
    expect((await home.warden('run')).status).toBe(0);
    expect(home.state()).toMatchObject({ routing_floor: '0.8320', completeness_floor: '0.7000' });
    expect(home.records(`runs/${home.state().completeness_floor_scores}`).slice(0, 2)).toMatchObject([
      { judge: 'lexical' },
      { group: 'ferry' },
    ]);
    home.write({ '../classify.sh': home.read('../classify.sh').replace(' | *paid*', '') });
    expect((await home.warden('run')).stdout).toMatch(/Broke \(1\): n03.*PASS 02/s);
  });
});

plainTest('noise explains nothing with fewer than ten groups, and the groups are those of the floor', async () => {
  const { run } = scoring();
  await run(items({ groups: 9 }));
  expect(await run(items({ broke: 7, mended: 6 }))).toMatch(/^fail: .*fewer than 10 groups/);
});

plainTest('--margin asks for proof that the drop is small', async () => {
  const { run } = scoring(project, '--margin 0.02');
  await run(items());
  expect(await run(items({ broke: 1 }))).toMatch(/^pass: .*within the margin/);
  expect(await run(items({ broke: 7, mended: 7 }))).toMatch(/^fail: .*outside the margin/);
});

plainTest('--above asks for proof, and binds nothing', async () => {
  const { home, run } = scoring(project, '--above 0.75');
  const perfect = (count, group) => times(count, (id) => ({ id, group, score: 1 }));
  expect(await run(perfect(2))).toMatch(/^fail: 1.0000 has a one-sided 95% lower bound of 0.42/);
  expect(await run(perfect(50, 'one'))).toMatch(/^fail: .*single item or group/);
  expect(await run(items({ count: 50 }))).toMatch(/^fail/);
  expect(await run(items({ count: 5000 }), 'run', { CI: 'true' })).toMatch(/^pass: .* of 0.7(89|90)/);
  expect(home.state()).toEqual({});
});

plainTest('macro-F1 takes sets of labels, and has a paired test', async () => {
  const { home, run } = scoring(project, '--metric macro-f1');
  const sets = [
    { id: 1, expected: ['a', 'b'], got: ['b', 'a', 'a'] },
    { id: 2, expected: ['a', 'c'], got: 'a' },
    { id: 3, expected: 'b', got: null },
  ];
  await run(sets);
  expect(home.state().quality_floor).toBe('0.5556');
  expect(await run(sets.with(2, { id: 3, expected: [], got: null }))).toMatch(/^fail: "expected" has changed.*: 3/);
  await run(
    labelled((n) => n < 60),
    'run --rebind quality',
  );
  expect(await run(labelled((n) => n >= 8 && n < 70))).toMatch(/^pass: .*within the noise \(10 broke, 8 mended\)/);
  expect(await run(labelled((n) => n >= 1 && n < 72))).toMatch(/^fail: .*more than noise/);
});

plainTest('CI and a run without a trail bind nothing, and a floor without its items is refused', async () => {
  const { home, run } = scoring();
  expect(await run(items(), 'run --no-trail')).toContain('is not bound');
  expect(await run(items(), 'run', { CI: 'true' })).toMatch(/^fail: .*CI binds none/);
  expect(home.list('runs').filter((name) => name.startsWith('scores-'))).toEqual([]);
  await run(items());
  await home.warden('state set quality_floor 0.5');
  expect(await run(items())).toMatch(/^fail: state has a floor of 0.5, and its items give 0.8000/);
  rmSync(home.path(`runs/${home.state().quality_floor_scores}`));
  expect(await run(items())).toMatch(/^fail: .*is gone or damaged.*--rebind quality/);
});

plainTest('an attempt that a retry replaces binds no items', async () => {
  const code = `[[ -e tried ]] || { touch tried; warden_fail first; echo '{"id":"x","score":0}' >items; }
warden_scores quality items; echo '{"id":"x","score":1}' >items`;
  const home = project({ 'plans/a.md': plan(code) });
  await home.warden('run --retries 1');
  expect(home.state().quality_floor).toBe('1.0000');
  expect(home.list('runs').filter((name) => name.startsWith('scores-'))).toEqual([home.state().quality_floor_scores]);
});

plainTest('with 200 items, false alarms are rare and a broken tenth is caught', () => {
  const rate = (broken) => failureRate({ size: 200, flipRate: 0.03, broken, trials: 200 });
  expect(rate(0)).toBeLessThan(0.1);
  expect(rate(0.1)).toBeGreaterThan(0.97);
});
