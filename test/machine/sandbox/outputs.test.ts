import { existsSync, readdirSync, symlinkSync } from 'node:fs';
import { expect } from 'vitest';
import { plan } from '../../support/files.ts';
import { elsewhere, forEachUser, numbered, sealed, withBox, withBwrap } from './support.ts';

const GIT = 'git -c user.name=a -c user.email=a@example.org';
const COMMIT = `git init -q -b main; git add .; ${GIT} commit -qm first`;
const NO_OVERLAYS = '[[ $* != *overlay* ]] || exit 1; exec $real "$@"';
const FLOOR = plan('warden_floor score "$SCORE"');

/** Returns bash that prints a word, and waits until the test has made a file of that name in `marks`. */
const waitFor = (marks, word) => `echo ${word}; until [[ -e ${marks}/${word} ]]; do sleep 0.02; done`;

forEachUser((home) => {
  for (const loss of ['git reset -q --hard', `${GIT} stash -uq`, 'git clean -fdxq', 'rm -rf .git .warden/{runs,logs}'])
    withBox(`the trail and the logs outlast a plan's ${loss}`, async () => {
      const code = `${loss}; warden_eq helper 100 "$(warden_get_state score_floor)"
warden_eq command 100 "$(warden state --json | grep -o 100)"`;
      const project = home('', { 'plans/a.md': FLOOR, 'plans/b.md': plan(code), 'runs/state': 'committed=1\n' });
      await project.shell(COMMIT);
      await project.warden('run a', { env: { SCORE: '100' } });
      const runs = project.list('runs');
      const logs = project.list('logs');
      const { output } = await project.warden('run b a', { env: { SCORE: '1' } });
      expect(project.results().slice(1), output).toEqual(['pass helper', 'pass command', 'fail score holds its floor']);
      expect(project.list('runs')).toEqual(expect.arrayContaining(runs));
      expect(project.list('logs')).toEqual(expect.arrayContaining(logs));
    });

  for (const [how, bwrap] of [
    ['with overlays', 'exec $real "$@"'],
    ['without overlays', NO_OVERLAYS],
  ])
    withBox(`outputs are copied out, later plans see them, and no real file is deleted (${how})`, async () => {
      const project = home('WARDEN_WRITABLE=(coverage report.txt)', {
        'plans/a.md': plan(`warden_eq a "old old" "$(cat coverage/old) $(cat report.txt)"; rm coverage/old
mkdir coverage/in; echo 1 >coverage/in/total; ln -s in/total coverage/latest; echo new >report.txt
echo 2 >"$WARDEN_DIR/runs/mine"; echo 3 >"$WARDEN_DIR/logs/page"; warden state set key 4`),
        'plans/b.md': plan(
          `cd "$WARDEN_DIR"; warden_eq b "1 new 2 3 key=4" "$(cat ../coverage/latest ../report.txt runs/mine logs/page runs/state | xargs)"`,
        ),
        '../coverage/old': 'old',
        '../report.txt': 'old',
      });
      const { output } = await withBwrap(project, bwrap).warden('run');
      expect(project.results(), output).toEqual(['pass a', 'pass b']);
      const kept = ['../coverage/old', '../coverage/latest', '../report.txt', 'runs/mine', 'logs/page'];
      expect(kept.map(project.read)).toEqual(['old', '1\n', 'new\n', '2\n', '3\n']);
    });
});

withBox("a set-up's git reset costs no floor, and hides none from a plan", async () => {
  const reader = plan('warden_contains file score_floor=90 "$(cat .warden/runs/state)"');
  const home = sealed('', { 'plans/a.md': FLOOR, 'plans/b.md': reader, 'runs/state': 'committed=1\n' });
  await home.shell(COMMIT);
  await home.warden('run a', { env: { SCORE: '90' } });
  await home.warden('run', { env: { SCORE: '50', WARDEN_SETUP: 'git reset -q --hard' } });
  expect(home.results().slice(1)).toEqual(['fail score holds its floor', 'pass file']);
});

withBox("the records of another branch's runs stay in the sandbox", async () => {
  const home = sealed('', {
    '.gitignore': 'logs/\n',
    'plans/a.md': plan('echo >".warden/runs/mine-$WARDEN_RUN_ID.txt"; warden_save_state other 1; warden_pass a'),
    'plans/b.md': plan('git checkout -q other; warden_eq b "" "$(warden state)"'),
  });
  await home.shell(
    `${COMMIT}; git checkout -qb other; warden run a; git add .; ${GIT} commit -qm run; git checkout -q main`,
  );
  // A run of the same second would take the other branch's id.
  await home.shell('second=$(date +%s); while [[ $(date +%s) == "$second" ]]; do sleep 0.05; done');
  const { output } = await home.warden('run b');
  const { run } = home.record();
  expect([home.results(), home.list('runs')], output).toEqual([
    ['pass b'],
    [`${run}.json`, `${run}.md`, 'asserts.jsonl'],
  ]);
});

withBox("a change to a file that was in runs/ is dropped, and the run names it unless it is warden's", async () => {
  const home = sealed('', {
    'plans/a.md': plan('cd .warden/runs; echo more >>notes.txt; sed -i s/1/2/ state; touch same.txt; warden_pass a'),
    'runs/notes.txt': 'mine',
    'runs/same.txt': 'mine',
    'runs/state': 'k=1\n',
  });
  const { stdout } = await home.warden('run');
  expect([home.read('runs/notes.txt'), home.state()]).toEqual(['mine', { k: '1' }]);
  expect(stdout).toContain('a changed .warden/runs/notes.txt, and the change was dropped');
});

withBox('a tool may make its folder anew, and what a service writes as it stops is kept', async () => {
  const config = `WARDEN_WRITABLE=(coverage); WARDEN_SERVICES=(worker); WARDEN_WORKER_FOR=hermetic
WARDEN_WORKER_START='trap "echo stopped >coverage/worker; exit" TERM; touch /tmp/up; sleep 1000 & wait'; WARDEN_WORKER_READY='test -e /tmp/up'`;
  const home = sealed(config, {
    'plans/a.md': plan('warden_check a sh -ec "rm -r coverage; mkdir coverage; echo 97 >coverage/total"'),
  });
  await home.warden('run');
  expect([home.results(), home.read('../coverage/total'), home.read('../coverage/worker')]).toEqual([
    ['pass a'],
    '97\n',
    'stopped\n',
  ]);
});

withBox('plans that run in turn add to one file, though their sandboxes were made early', async () => {
  const home = sealed(
    "WARDEN_SETUP='echo set-up >>.warden/logs/all'",
    numbered(4, plan('echo plan >>.warden/logs/all; warden_pass a')),
  );
  await home.warden('run');
  expect(home.read('logs/all')).toBe(`set-up\n${'plan\n'.repeat(4)}`);
});

withBox('two sandboxes that write one file at once lose neither version', async () => {
  const marks = elsewhere();
  const meets = (own, other) =>
    plan(`echo ${own} >.warden/logs/page; touch ${marks}/${own}; ${waitFor(marks, other)}; warden_pass a`);
  const home = sealed(`WARDEN_WRITABLE=(${marks})`, { 'plans/a.md': meets('a', 'b'), 'plans/b.md': meets('b', 'a') });
  const { stdout } = await home.warden('run --jobs 2');
  const versions = home.list('logs').filter((name) => name.startsWith('page'));
  expect(versions.map((name) => home.read(`logs/${name}`)).sort()).toEqual(['a\n', 'b\n']);
  expect(stdout).toContain('Several sandboxes wrote .warden/logs/page at once');
});

withBox('a writable folder around the checkout is real, and the checkout is not', async () => {
  const home = sealed('WARDEN_WRITABLE=(..)', { 'plans/a.md': plan('touch ../real inside; warden_pass a') });
  await home.warden('run');
  expect([home.results(), home.exists('../../real'), home.exists('../inside')]).toEqual([['pass a'], true, false]);
});

withBox('a trail that is a link to another folder is no more real', async () => {
  const trail = elsewhere();
  const home = sealed('', { 'plans/a.md': plan('rm -f .warden/runs/*; echo 1 >.warden/runs/new; warden_pass a') });
  symlinkSync(trail, home.path('runs'));
  await home.warden('state set k 1');
  await home.warden('run');
  expect([home.state(), home.read('runs/new')]).toEqual([{ k: '1' }, '1\n']);
});

withBox("the user's git stash during a run is left alone", async () => {
  const marks = elsewhere();
  const home = sealed(`WARDEN_WRITABLE=(${marks})`, {
    '.gitignore': 'logs/\n',
    'plans/a.md': plan(`${waitFor(marks, 'first')}; warden_pass a`),
    'plans/b.md': plan(`${waitFor(marks, 'second')}; warden_pass b`),
    'runs/state': 'committed=1\n',
  });
  await home.shell(`${COMMIT}; warden state set mine 1`);
  const run = home.start('run -v');
  await run.until(/first/);
  await home.shell(`${GIT} stash -q; touch ${marks}/first`);
  await run.until(/second/);
  const popped = await home.shell(`git stash pop -q && touch ${marks}/second`);
  expect([popped.status, (await run.done).status, home.state()]).toEqual([0, 0, { committed: '1', mine: '1' }]);
});

withBox('the records of warden commands in sandboxes reach the trail, each under a name of its own', async () => {
  const judges = plan(`warden_check a warden judge --record <<<'{"premise":"It rained.","hypothesis":"It rained."}'`);
  const home = sealed('WARDEN_NLI_MODEL=lexical', {
    ...numbered(3, judges),
    'plans/outer.md': plan('warden_check outer warden run --no-isolate inner.md'),
    '../inner.md': plan('warden_pass inner'),
  });
  const { output } = await home.warden('run --jobs 4');
  expect(
    home.list('runs').filter((name) => name.startsWith('judge-')),
    output,
  ).toHaveLength(3);
  expect(home.results()).toEqual(expect.arrayContaining(['pass inner', 'pass outer']));
});

withBox('under --reuse a plan without services gets fresh files', async () => {
  const home = sealed('', numbered(3, plan('warden_check a test ! -e left; touch left')));
  expect((await home.warden('run --reuse')).status).toBe(0);
});

withBox('in warden up, a restarted service serves a file that was saved by renaming', async () => {
  const app = (word) => `require('http').createServer((_, reply) => reply.end('${word}')).listen(process.env.PORT)`;
  const home = sealed("WARDEN_SERVER_START='node app.cjs'", {
    'plans/a.md': plan('warden_pass a', 'needs-server'),
    '../app.cjs': app('before'),
  });
  const up = home.start('up a', { input: null });
  up.child.stdin.write('curl -s "$SERVER_URL"\n');
  await up.until(/before/);
  await home.shell('sed -i s/before/after/ app.cjs');
  up.child.stdin.end('warden_service restart server; curl -s "$SERVER_URL"\n');
  expect(await up.done).toMatchObject({
    stdout: 'beforeafter',
    stderr: expect.stringContaining('your changes to app.cjs'),
  });
});

withBox('the next run clears what a crash has left, and not a sandbox that was kept', async () => {
  const temporary = elsewhere();
  const home = sealed(
    '',
    { 'plans/a.md': plan('echo begun; sleep 1000'), 'plans/b.md': plan('warden_fail b') },
    { TMPDIR: temporary },
  );
  await home.warden('run --keep b');
  const kept = readdirSync(temporary);
  const run = home.start('run -v a');
  await run.until(/begun/);
  await home.shell(`pkill -KILL -P ${run.child.pid} -f janitor.sh; kill -KILL ${run.child.pid}`);
  await run.done;
  expect(readdirSync(temporary).length).toBeGreaterThan(kept.length);
  await home.warden('run b');
  expect(readdirSync(temporary)).toEqual(kept);
});

forEachUser((home) => {
  withBox("Ctrl-C does not reach warden's own clean-up", async () => {
    const temporary = elsewhere();
    const marks = elsewhere();
    const project = home('', { 'plans/a.md': plan('warden_pass a') }, { TMPDIR: temporary });
    // This rm presses Ctrl-C as it starts on the snapshot.
    const rm = `#!/bin/sh\ncase $2 in */.warden-??????) [ -e ${marks}/pressed ] || { : >${marks}/pressed; kill -INT -"$(cat ${marks}/group)"; } ;; esac\nexec /bin/rm "$@"`;
    project.write({ '../../bin/rm': rm });
    await project.shell('chmod 755 ../bin/rm');
    const through = ['setsid', '--wait', 'sh', '-c', `echo $$ >${marks}/group; exec "$@"`, 'sh', ...project.command];
    const { output } = await project.warden('run', {
      through,
      env: { PATH: `${project.scratch}/bin:${project.env.PATH}` },
    });
    expect([existsSync(`${marks}/pressed`), readdirSync(temporary)], output).toEqual([true, []]);
  });
});

withBox("a file of the plan's own in runs/ is copied out, although its name begins with the run's id", async () => {
  const home = sealed('', {
    'plans/a.md': plan('echo 7 >"$WARDEN_DIR/runs/$WARDEN_RUN_ID-perf.json"; warden_pass a'),
  });
  await home.warden('run');
  expect(home.read(`runs/${home.asserts()[0].run}-perf.json`)).toBe('7\n');
});

withBox('nothing is copied out through a link of the real folder', async () => {
  const outside = elsewhere();
  const code = 'rm coverage/in; mkdir coverage/in; echo 1 >coverage/in/total; warden_pass a';
  const home = sealed('WARDEN_WRITABLE=(coverage)', { 'plans/a.md': plan(code), '../coverage/.keep': '' });
  symlinkSync(outside, `${home.root}/coverage/in`);
  const { output } = await home.warden('run');
  expect([home.results()[0], readdirSync(outside)], output).toEqual(['pass a', []]);
});
