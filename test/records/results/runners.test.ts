// These tests read reports from the real test runners, and not from samples.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, runPlan } from '../../support/project.ts';
import { testWith } from '../../support/tools.ts';

const wrap = (code, files) => runPlan(`source "$WARDEN_LIB/results.sh"\n${code}`, files);
const detailOf = (home, name) => home.asserts().find((record) => record.name === name).detail;

const NODE_TESTS = {
  '../cart.test.mjs': `import { describe, it } from 'node:test';
describe('cart', () => {
  it('adds # <one> é', () => console.log('not ok 9 - printed\\nBail out!'));
  describe('totals', () => {
    it('rounds', () => { throw new Error('\\x1b[31moff\\x1b[0m by\\n...\\nok 1 - a cent'); });
    it('same', () => {});
    it('same', () => {});
  });
  it('later', { skip: 'no stock' }, () => {});
  it('unfinished', { todo: true }, () => { throw new Error('not yet'); });
});`,
  '../unloadable.test.mjs': 'throw new Error()',
};

for (const format of ['junit', 'tap']) {
  test(`node --test as ${format}`, async () => {
    const home = await wrap(`warden_${format} <(node --test --test-reporter=${format})`, NODE_TESTS);
    expect([home.status, ...home.results()]).toEqual([
      1,
      'pass cart > adds # <one> é',
      'fail cart > totals > rounds',
      'pass cart > totals > same',
      'pass cart > totals > same (2)',
      'skip cart > later',
      'skip cart > unfinished',
      'fail unloadable.test.mjs',
    ]);
    expect(detailOf(home, 'cart > totals > rounds')).toContain('off by');
    expect([detailOf(home, 'cart > later'), detailOf(home, 'cart > unfinished')]).toEqual(['no stock', 'todo']);
  });
}

test('a node test that fails after its subtests pass fails the plan', async () => {
  const { results } = await wrap('for as in tap junit; do "warden_$as" <(node --test --test-reporter=$as); done', {
    '../a.test.mjs': `import { test } from 'node:test';
test('parent', async (t) => { await t.test('child', () => {}); throw new Error('late'); });`,
  });
  expect(results()).toEqual(['pass parent > child', 'fail parent', 'pass parent > child', 'fail _report']);
});

const VITEST_TESTS = {
  '../a.test.js': `let tries = 0;
describe('cart', () => {
  describe('totals', () => {
    it('rounds', () => { throw new Error('off by\\nnot ok 1 - a cent'); });
    it('same', () => {});
    it('same', () => {});
  });
  it.skip('later', () => {});
  it.todo('someday');
  it('flaky', { retry: 1 }, () => expect(tries++).toBe(1));
  it('never', { retry: 1 }, () => expect('a').toBe('b'));
});
describe('hooked', () => {
  afterAll(() => { throw new Error('hook'); });
  it('runs', () => {});
});`,
};

for (const format of ['junit', 'tap']) {
  test(`vitest as ${format}`, async () => {
    const vitest = `'${join(ROOT, 'node_modules', '.bin', 'vitest')}' run --globals --reporter=${format}`;
    const report = format === 'junit' ? `report.xml -- ${vitest} --outputFile=report.xml` : `-- ${vitest}`;
    const home = await wrap(`warden_${format} ${report}`, VITEST_TESTS);
    expect(home.results().map((result) => result.replace('a.test.js > ', '@'))).toEqual([
      'fail @cart > totals > rounds',
      'pass @cart > totals > same',
      'pass @cart > totals > same (2)',
      'skip @cart > later',
      'skip @cart > someday',
      'pass @cart > flaky',
      'fail @cart > never',
      'pass @hooked > runs',
      'fail @hooked',
    ]);
    expect(detailOf(home, 'a.test.js > cart > totals > rounds')).toMatch(/off by\s+not ok 1 - a cent/);
    expect(detailOf(home, 'a.test.js > cart > never')).toContain("expected 'a' to be 'b'");
  });
}

testWith('pytest-3')('pytest, and a run of it that is interrupted', async () => {
  const home = await wrap(
    'for name in cart stop; do pytest-3 --junitxml=$name.xml test_$name.py; done\nwarden_junit *.xml',
    {
      '../test_cart.py': `import pytest
tries = []
@pytest.fixture
def untidy():
    yield
    raise Exception('in teardown')
class TestTotals:
    @pytest.mark.parametrize('cents', [1, 2])
    def test_rounds(self, cents): assert cents == 1
@pytest.mark.skip(reason='no stock')
def test_later(): pass
@pytest.mark.xfail(reason='known')
def test_known(): assert False
def test_error(missing): pass
def test_both(untidy): raise Exception('in the test')
@pytest.mark.flaky(reruns=1)
def test_flaky():
    tries.append(1)
    assert len(tries) == 2
`,
      '../test_stop.py': 'def test_first(): pass\ndef test_second(): raise KeyboardInterrupt\n',
    },
  );
  expect(home.results()).toEqual([
    'pass test_cart.TestTotals > test_rounds[1]',
    'fail test_cart.TestTotals > test_rounds[2]',
    'skip test_cart > test_later',
    'skip test_cart > test_known',
    'fail test_cart > test_error',
    'fail test_cart > test_both',
    'pass test_cart > test_flaky',
    'pass test_stop > test_first',
    'fail _report',
  ]);
  expect(detailOf(home, 'test_cart > test_both')).toMatch(/in the test.*in teardown/s);
});
