// An error fails its plan unless its status reaches a condition.
import { chmodSync } from 'node:fs';
import { expect, test } from 'vitest';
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

async function run(code) {
  const home = project({ ...FILES, 'plans/a.md': plan(`warden_pass first\n${code}\nwarden_pass last`) });
  chmodSync(home.path('../closed.sh'), 0o600);
  const { status } = await home.warden('run');
  return { status, failures: home.asserts().filter((record) => record.status === 'fail') };
}

for (const code of [
  'check_total() { warden_fail b; }; check_totl',
  "jqq . <<<'{}'",
  'jqq . 2>/dev/null',
  'if missing_tool x | grep -q bad; then warden_fail b; else warden_pass b; fi',
  'set -o pipefail; if missing_tool x | grep -q bad; then warden_fail b; else warden_pass b; fi',
  'if [ -z "$(missing_tool x)" ]; then warden_pass b; else warden_fail b; fi',
  'if [[ -z `./missing x` ]]; then warden_pass b; fi',
  'f() { local x=$(missing_tool); }; f || true',
  'f() { missing_tool; true; }; if f; then :; fi',
  'f() { missing_tool; return $?; }; f',
  'f() { missing_tool; }; f || true; f',
  'f() { source "$1"; }; f missing.sh; f missing.sh || true',
  'source ./lib.sh; sloppy || true',
  'run() { "$@"; }; run missing_tool || true; run missing_tool',
  'code="missing_tool; true"; eval "$code" || true',
  'code="cat <missing"; eval "$code" 2>/dev/null',
  "eval 'if then' 2>/dev/null",
  'timeout 5 missing_tool',
  'PATH=$PWD/bin:$PATH; closed',
  'if ./missing 2>/dev/null | cat; then :; fi',
  'missing_tool & wait',
  './missing & wait',
  'while read -r x; do warden_fail "$x"; done < <(jq -r \'.[]\' missing.json)',
  'while read -r x; do warden_fail "$x"; done < <(cat missing | sort)',
  'while read -r x; do warden_fail "$x"; done < <(grep x missing)',
  'while read -r x; do [[ -z $x ]] || warden_fail "$x"; done <<<"$(cat missing)"',
  'cat missing | while read -r x; do warden_fail "$x"; done',
  'rows() { cat missing; }; each() { while read -r x; do warden_fail "$x"; done; }; rows | each',
  'for x in $(cat missing); do warden_fail "$x"; done',
  'for x in $(<missing); do warden_fail "$x"; done',
  'mapfile -t rows < <(cat missing); for x in "${rows[@]}"; do warden_fail "$x"; done',
  'bash dies.sh',
  'bash dies.sh >/dev/null 2>&1',
  'bash dies.sh | cat',
  'bash dies.sh & wait',
  'for script in dies; do bash "$script.sh"; done',
  'bash -c "set -e; warden_pass one; false; warden_fail two"',
  '(set -e; warden_pass one; cd missing; warden_fail two)',
  'node dies.cjs',
  'bash missing.sh',
  'bash typo.sh 2>/dev/null',
  'bash unread.sh',
  './closed.sh',
  'check_b() { warden_fail b; }; for c in b; do "check_$c" <missing.txt; done',
  'cat <missing.txt',
  'echo a 2>/dev/null >no/such/file',
  'cat <"$(echo missing)"',
  'while read -r x; do :; done <"$(echo missing)"',
  'cat <missing.txt & wait',
  'file=; cat <$file',
  'missing_tool && warden_fail b',
  'set -e; missing_tool && echo a && echo b',
  'f() { missing_tool && echo a; }; f',
  "jqq .; warden_match b '^\\$?5' 5",
  'jqq .; echo "\\$?" PIPESTATUS',
  'jqq .; echo "$(true; echo $?)"',
  "f() { echo '$?'; }; jqq .; f",
  "jqq . | cat; echo '${PIPESTATUS[0]}'",
  'true & other=$!; missing_tool & wait "$other" || true',
  'missing_tool & true & wait $! || true',
  'missing_tool & p=$!; true & p=$!; wait $p || true; wait',
  'for t in missing_tool true; do $t & pids+=($!); done; wait "${pids[@]}" || true',
  'for t in missing_tool true; do $t & p=$!; done; wait $p || true; wait',
  'rows=$(cat missing); for x in $rows; do warden_fail "$x"; done',
  'rows=($(cat missing | sort)); for x in "${rows[@]}"; do warden_fail "$x"; done',
  'f() { local rows=$(cat missing); while read -r x; do [[ -z $x ]] || warden_fail "$x"; done <<<"$rows"; }; f',
  'a=$(cat missing); b=$(sort <<<"$a"); printf %s "$b" | while read -r x; do warden_fail "$x"; done',
  'warden_eq b "" "$(cat missing)"',
  'warden_eq b "`cat missing`" ""',
  'warden_match b ^x "x$(grep a missing)"',
  'x=$(cat missing); warden_eq b "" "$x"',
  'f() { local x="$(cat missing)"; if warden_eq b "${x}" ""; then :; fi; }; f',
  'warden_check b test -z "$(cat missing)"',
  'warden_eventually 1 warden_eq b "" "$(cat missing)"',
  'warden_eq b "" "$(cat missing | sort)"',
  'x=$(cat missing | sort | uniq); warden_lacks b word "$x"',
  'warden_eq b "" "$(ls missing | grep x)"',
  'x=$(cat missing); y=$x; warden_eq b "" "$y"',
  'same() { warden_eq "$1" "$2" "$3"; }; same b "" "$(cat missing)"',
  'is() { local id=$1; shift; warden_eq "$id" "$@"; }; empty() { local got="$2"; is "$1" "" "$got"; }; empty b "$(cat missing)"',
  'n=$(jq length missing); for ((i = 0; i < n; i++)); do warden_fail "$i"; done',
  'n=$(jq length missing); for i in $(seq 1 "${n:-0}"); do warden_fail "$i"; done',
  'check() { warden_check "$@"; }; check b true | grep -q done',
  'warden_check b true | grep -q done',
  'warden_eq b 1 1 2>&1 | cat',
])
  testWith('jq')(`fails, once and with its line: ${code}`, async () => {
    const { status, failures } = await run(code);
    expect([status, failures]).toEqual([
      1,
      [expect.objectContaining({ line: '7', name: expect.stringMatching(/^_/) })],
    ]);
  });

test.each([
  'load() { source "$1"; }; load missing.sh || true',
  'load() { source "$1"; }; load lib.sh; load missing.sh || true; load lib.sh',
  'parse() { while read -r l; do echo "$l"; done <"$1"; }; if parse missing.conf; then warden_fail a; fi',
  'connect() { exec 3<missing.txt; }; if (connect); then warden_fail a; fi',
  'a() { missing_tool; }; b() { if true; then a; fi; }; c() { x=$(b); }; ! c; c && : || :; until ! c; do :; done',
  'command -v missing_tool; type missing_tool; hash missing_tool',
  'if missing_tool --version; then :; fi',
  'x=$(missing_tool || echo none); echo "$(missing_tool || echo none)"',
  'x=$(\n  true\n  if true; then missing_tool || true; fi\n)',
  'missing_tool\nrc=$?',
  'missing_tool; if [ $? -ne 0 ]; then :; fi; missing_tool; case $? in *) ;; esac',
  'report() { local rc=$?; echo $rc; }; missing_tool; report',
  'missing_tool | cat; echo "${PIPESTATUS[0]}"',
  'set -o pipefail; missing_tool --version | head -1 || true',
  '(set -e; missing_tool; echo no); rc=$?',
  'source ./lib.sh; probe || true',
  'code="missing_tool || true"; eval "$code"; code=missing_tool; eval "$code" || true',
  "trap 'missing_tool || true' EXIT",
  'f() { missing_tool || true; }; export -f f; bash -c "f; warden_pass b"',
  'missing_tool & wait $! || true',
  'while read -r x; do warden_fail "$x"; done < <(grep nothing rows.txt)',
  'grep nothing rows.txt | sort | while read -r x; do warden_fail "$x"; done',
  'find_bad() { grep nothing rows.txt; }; for x in $(find_bad); do warden_fail "$x"; done',
  'while read -r x; do warden_pass b; break; done < <(yes)',
  'yes | head -1 | while read -r x; do warden_pass b; done',
  'diff rows.txt lib.sh | while read -r x; do warden_pass b; done',
  'bash dies.sh; [ $? -eq 1 ] && warden_pass b',
  'mkfifo up; bash slow.sh & read -r <up; kill $!; wait',
  'bash careful.sh',
  'bash build.sh',
  'source .env',
  'grep -q nothing <rows.txt; false >out.txt',
  'mkdir d; while read -r x; do cd d; false; done <rows.txt',
  'warden_xfail b why bash build.sh',
  'for t in missing_tool true; do $t && break; done; for t in missing_tool; do $t && { :; continue; }; done',
  'f() { missing_tool && return; true; }; f; if missing_tool && true; then :; fi; missing_tool && true; rc=$?',
  'missing_tool; ((${?} > 0)); missing_tool; echo "$(echo $?)"; missing_tool | cat; ((PIPESTATUS[0]))',
  'missing_tool & p=$!; true & wait "$p" || true',
  'for t in missing_tool true; do $t & pids+=($!); done; for p in "${pids[@]}"; do wait "$p" || true; done',
  'rows=$(grep nothing rows.txt); for x in $rows; do warden_fail "$x"; done',
  'rows=$(cat missing) || true; for x in $rows; do warden_fail "$x"; done',
  'rows=$(cat missing); rows=a; for x in $rows; do warden_pass "$x"; done',
  'warden_eq b "" "$(grep nothing rows.txt)"; warden_eq c 0 "$(grep -c x /dev/null)"; warden_eq d "" "$(true)"',
  'warden_match b "No such" "$(cat missing 2>&1)"; warden_pass c "$(cat missing)"; warden_eq d "" "$(cat missing || true)"',
  'for f in missing /dev/null; do x=$(cat $f); done; warden_eq b "" "$x"; y=$(false); y=; warden_eq c "" "$y"',
  'warden_eq b "" "$(grep nothing rows.txt | sort)"; warden_eq c "" "$(yes | head -n 0)"; warden_eq d 0 "$(cat missing | wc -l)"',
  'for f in missing /dev/null; do x=$(cat $f | sort); done; warden_eq b "" "$x"',
  'noted() { warden_eq "$1" 1 1; echo "$2"; }; noted b "$(cat missing)" | cat',
  'warden_eq b "" "$(ls *.tmp 2>/dev/null | head -1)"; warden_eq c "" "$(echo rows.txt | xargs grep -l nothing | sort)"',
  'all() { for i in b c; do warden_eq $i 1 1; done; }; all | tee out',
  'eq() { [[ $2 ]] || { warden_skip "$1"; return; }; warden_eq "$1" 1 "$2"; }; eq b "$(cat missing)"',
  'x=$(cat missing); rc=$?; warden_eq b "" "$x"; y=$(echo a; false); warden_eq c a "$y"',
  'set -eu; warden_eq b a3 "$(echo a; exit 3)$?"; warden_pass c | cat',
])('stays green: %s', async (code) => {
  expect(await run(code)).toEqual({ status: 0, failures: [] });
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
