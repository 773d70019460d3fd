// An error fails its plan unless its status reaches a condition.
import { chmodSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { readCases, runCases } from '../../support/cases.ts';
import { plan } from '../../support/files.ts';
import { project } from '../../support/project.ts';
import { testWith } from '../../support/tools.ts';

const FILES = {
  '../dies.sh': 'set -e; warden_pass one; cd missing; warden_fail two',
  '../dies.cjs': 'console.log("WARDEN_RESULT pass one"); throw new Error("no")',
  '../closed.sh': '#!/bin/bash\nwarden_pass one',
  '../bin/closed': '#!/bin/bash\n',
  '../typo.sh': 'warden_pass one\njqq .\nwarden_pass two',
  '../careful.sh': 'jqq . || true\nif cat <missing; then :; fi\nwarden_pass one',
  '../unread.sh': 'while read -r x; do warden_fail "$x"; done <missing.txt\nwarden_pass one',
  '../slow.sh': 'trap "exit 1" TERM; echo up >up; while :; do sleep 0.05; done; warden_fail late',
  '../build.sh': 'optional_tool; exit 3',
  '../lib.sh': 'probe() { missing_tool; }\nsloppy() { missing_tool; true; }',
  '../rows.txt': 'a\n',
};

async function run(one) {
  const home = project(FILES);
  chmodSync(home.path('../closed.sh'), 0o600);
  await runCases(home, [one], { anyOrder: true });
}

describe('an unhandled error fails its plan, once and with its line', () => {
  for (const one of readCases('runner/run/cases/unhandled-errors.md')) test(one.name, () => run(one));
  for (const one of readCases('runner/run/cases/failed-feeds.md')) testWith('jq')(one.name, () => run(one));
});

describe('a plan stays green with', () => {
  for (const one of readCases('runner/run/cases/handled-errors.md')) test(one.name, () => run(one));
});

test('a copy of the old library that is sourced by its path says what to write', async () => {
  const home = project({
    'lib/assert.sh': 'warden_fail() { :; }',
    'plans/a.md': plan('source "$WARDEN_DIR/lib/assert.sh"; warden_fail lost; warden_pass a'),
    'plans/b.md': plan('bash b.sh >/dev/null; warden_pass b'),
    'plans/c.md': plan('source "$WARDEN_LIB/assert.sh"; warden_fail kept'),
    '../b.sh': 'source .warden/lib/assert.sh; warden_fail lost',
  });
  await home.warden('run');
  const details = home.asserts().flatMap(({ status, detail, name }) => (status === 'fail' ? detail || name : []));
  const advice = expect.stringContaining('source "$WARDEN_LIB/assert.sh"');
  expect(details).toEqual([advice, advice, 'kept']);
});

test('a failure in a function has the calling line in every report, and the rerun has the flags', async () => {
  const home = project({ 'plans/a.md': plan('f() {\n  warden_fail b\n}\nf') });
  const { json, stderr } = await home.warden('run --junit out.xml --reporter json --no-isolate --timeout 50');
  expect([home.asserts()[0].line, json().plans[0].assertions[0].line]).toEqual(['9', 9]);
  expect(home.read('../out.xml')).toContain('line="9"');
  expect(stderr).toContain('Rerun: warden run --no-isolate --timeout 50 a');
});

test('check-tiers finds one drop among many statements', async () => {
  const inserts = Array.from({ length: 600 }, (_, row) => `q "insert into some_table values (${row}, 'row ${row}')"`);
  const code = `q() { psql "$DATABASE_URL" -c "$1"; }\n${inserts.join('\n')}\nq "drop schema public cascade"`;
  const { status, output } = await project({ 'plans/a.md': plan(code, 'needs-postgres') }).warden(
    'check-tiers --strict',
  );
  expect([status, output]).toEqual([1, expect.stringContaining('drops or creates a schema')]);
});
