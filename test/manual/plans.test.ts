import { expect } from 'vitest';
import { processesIn } from '../machine/sandbox/support.ts';
import { plan } from '../support/files.ts';
import { eitherWay, expectCases } from './support.ts';

const SEEN = {
  'the root and the home': [
    'warden_eq a "$HOME/project $HOME/project $HOME/project/.warden" "$PWD $PROJECT_ROOT $WARDEN_DIR"',
  ],
  'an empty stdin': ['warden_eq a "" "$(cat)"'],
  'the config': ['warden_eq a "one b c fn" "$PLAIN ${LIST[1]} $(helper)"'],
  "none of the config's options or traps": [
    'warden_lacks a from-config "$(trap -p; [[ -o noglob ]] && echo from-config; :)"',
  ],
  "the home's lib/": ['source "$WARDEN_LIB/mine.sh"; mine; warden_fail b', 'pass a', 'fail b'],
  'its own log': [
    'echo marker; warden_get_state sync; warden_eventually 30 warden_check a grep -q ^marker "$WARDEN_LOG"',
  ],
  'its names': ['warden_match a "/$WARDEN_PLAN_NAME-$WARDEN_RUN_ID.log$" "$WARDEN_LOG"'],
  'English messages': ['warden_eq a en "$LANGUAGE"'],
  'the programs': ['env warden_pass a; env warden_skip b; env warden_fail c', 'pass a', 'skip b', 'fail c'],
  'a printed result': [`node -e 'console.log("WARDEN_RESULT fail a why")'`, 'fail a'],
  'a child script': [`bash -c 'source "$WARDEN_LIB/assert.sh"; warden_eq a 1 2' >/dev/null`, 'fail a'],
  'a script in /tmp': [`f=$(mktemp); echo 'warden_eq a 1 2' >"$f"; source "$f"`, 'fail a'],
  'the summary': ['warden_summary && warden_fail a; warden_summary || warden_pass b', 'fail a', 'pass b'],
};

const VERDICTS = {
  'a substitution, a pipe and a job': [
    'x=$(warden_fail a); : | warden_fail b; warden_fail c & wait',
    'fail a',
    'fail b',
    'fail c',
  ],
  'a missing command': ['jqq .; warden_pass a', 'fail _error', 'pass a'],
  'a file that cannot be run': ['./plain; warden_pass a', 'fail _error', 'pass a'],
  'a failed redirection': ['cat <missing; warden_pass a', 'fail _syntax', 'pass a'],
  'a missing sourced file': ['source missing.sh; warden_pass a', 'fail _syntax', 'pass a'],
  'a missing .env': ['source .env; warden_pass a'],
  'handled errors': [
    'source missing.sh || true; if jqq; then :; fi; ! jqq; jqq; s=$?; jqq & wait $! || true; warden_pass a',
  ],
  '&& handles nothing': ['jqq && echo; warden_pass a', 'fail _error', 'pass a'],
  'a failed feeder': ['for x in $(cat missing); do warden_pass b; done; warden_pass a', 'fail _error', 'pass a'],
  'a failed value': [`warden_eq a '' "$(cat missing)"`, 'fail _error', 'pass a'],
  'a search that finds nothing': [`warden_eq a '' "$(grep none plain)"`],
  'a piped check': ['warden_check a echo x | cat', 'fail _usage', 'pass a'],
  'an unknown helper': ['warden_pass a; warden_fial b; true', 'pass a', 'fail _unknown_helper'],
  'no assertion': ['true', 'fail _no_assertions'],
  'a syntax error': ['if then', 'fail _syntax'],
  'an early end': ['warden_pass a; [[ -e plain ]] && exit 0\nwarden_pass b', 'pass a', 'fail _exit'],
  'an early end after a skip': ['warden_skip a; [[ -e plain ]] && exit 0\nwarden_pass b', 'skip a'],
  'a kill': ['warden_pass a; kill -9 $$', 'pass a', 'fail _exit'],
  'a halt': ['warden_halt why; warden_pass a', 'fail _halt'],
  'a halt in a subshell': ['(warden_halt why)\nwarden_pass a', 'fail _halt'],
  'a halt in a piped loop': ['seq 3 | while read -r; do x=$(warden_halt why); warden_pass a; done', 'fail _halt'],
  'a halt under traps': [
    `trap : INT TERM PIPE; trap 'warden_pass cleaned' EXIT; (warden_halt why); warden_pass a`,
    'fail _halt',
    'pass cleaned',
  ],
  'a must in nested functions': [
    'f() { x=$(warden_must warden_fail a); warden_pass b; }; y=$(f); warden_pass c',
    'fail a',
  ],
  'a must in a child script': [
    `bash -c 'source "$WARDEN_LIB/assert.sh"; x=$(warden_must warden_fail a); warden_pass b'; warden_pass c`,
    'fail a',
  ],
  'a halt in a substitution': ['x=$(warden_halt why)\nwarden_pass a', 'fail _halt'],
  'a try that hangs': ['warden_eventually 0.2 sleep 1000; warden_pass a', 'fail _eventually', 'pass a'],
  'a known failure': ['warden_xfail a why warden_eq b 1 2', 'skip a'],
};

const WAITS = plan(`trap 'warden_pass trapped' EXIT
setsid -f sleep 1000; sleep 1000 & warden_save_state k 1; warden_pass before; warden_get_state k; echo ready; wait`);

const expectNoProcess = (home) => expect.poll(() => processesIn(home), { timeout: 30_000 }).toEqual([]);

eitherWay(({ test, make, isSealed }) => {
  test('what a plan sees', async () => {
    const files = {
      'warden.config.sh': `PLAIN=one; LIST=(a "b c"); helper() { echo fn; }; set -f; trap ': from-config' USR1; cd /`,
      'lib/mine.sh': 'mine() { warden_pass a; }',
    };
    await expectCases(make(files, { LANG: 'de_DE.UTF-8' }), SEEN);
  });

  test('what fails a plan', async () => {
    await expectCases(make({ '../plain': 'text\n' }), VERDICTS);
  });

  for (const [signal, status, results] of [
    ['SIGHUP', 129, ['pass before', 'pass trapped', 'fail _interrupted']],
    ...(isSealed
      ? [
          ['SIGINT', 130, ['pass before', 'pass trapped', 'fail _interrupted']],
          ['SIGTERM', 143, ['pass before', 'pass trapped', 'fail _interrupted']],
          ['SIGKILL', null, ['pass before']],
        ]
      : []),
  ])
    test(`after ${signal} the records are saved, and not even a daemon is left`, async () => {
      const home = make({ 'plans/a.md': WAITS });
      const run = home.start('run -v');
      await run.until(/ready/);
      run.child.kill(signal);
      expect((await run.done).status).toBe(status);
      await expect
        .poll(() => [home.results(), home.state(), processesIn(home)], { timeout: 30_000 })
        .toEqual([results, { k: '1' }, []]);
    }, ['setsid']);

  if (!isSealed) return;

  test('a plan that ignores the signal is killed', async () => {
    const home = make({ 'plans/a.md': plan("trap '' INT TERM; echo ready; while :; do sleep 1000; done") });
    const run = home.start('run -v');
    await run.until(/ready/);
    run.child.kill('SIGTERM');
    expect([(await run.done).status, home.results()]).toEqual([143, ['fail _interrupted']]);
    await expectNoProcess(home);
  });

  test('a closed stdout ends the run', async () => {
    const home = make({ 'plans/a.md': plan('while :; do echo more; done') });
    const { stdout } = await home.shell('warden run -v | head -n 2 >/dev/null; echo "${PIPESTATUS[0]}"');
    expect(stdout).toBe('141\n');
    await expectNoProcess(home);
  });

  test("a plan's server lasts as long as its sandbox, and a job that may still assert fails its plan", async () => {
    const home = make({ 'warden.config.sh': "WARDEN_CHAINS=('0 1')" });
    const cases = {
      starts: ['sleep 1000 & echo $! >.warden/logs/pid; warden_pass a'],
      'in its chain': ['warden_eventually 30 warden_check a grep -q ^sleep "/proc/$(<.warden/logs/pid)/cmdline"'],
      'in another sandbox': [`warden_check a ! pgrep -x sleep`],
      unfinished: ['(sleep 1000; warden_pass b) &\nwarden_pass a', 'pass a', 'fail _unfinished'],
    };
    await expectCases(home, cases);
    await expectNoProcess(home);
  }, ['pgrep']);
});
