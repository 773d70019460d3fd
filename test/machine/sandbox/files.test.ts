import { spawn } from 'node:child_process';
import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { plan } from '../../support/files.ts';
import { untilOutput } from '../../support/processes.ts';
import { ROOT } from '../../support/project.ts';
import { elsewhere, forEachUser, listener, numbered, openKept, sealed, withBox, withBwrap } from './support.ts';

const GIT = 'git -c user.name=a -c user.email=a@example.org';
const WITHOUT_OVERLAYS =
  '[[ " $* " != *" --overlay "* ]] || { echo "bwrap: Unknown option" >&2; exit 1; }; exec $real "$@"';
const WITHOUT_NESTING = '[[ " $* " != *" bwrap "* ]] || { echo "bwrap: No permissions" >&2; exit 1; }; exec $real "$@"';

forEachUser((home) => {
  for (const [which, bwrap] of [
    ['its own overlays, and may not nest', WITHOUT_NESTING],
    ['no overlays', WITHOUT_OVERLAYS],
  ])
    withBox(`each plan starts from what the set-up wrote, and changes nothing (bwrap has ${which})`, async () => {
      const code = `warden_eq start "old built set-up 1" "$(cat a.txt) $(cat dist/app) $(cat /tmp/left) $(git rev-list --count HEAD)"
warden_check untouched test -e ~/keep/me -a ! -e made -a ! -e /var/tmp/made -a ! -e "$TMPDIR/made" -a ! -e /dev/shm/made -a ! -e old/file
echo new >a.txt; rm -r dist ~/keep; mkdir dist; touch made {/var/tmp,"$TMPDIR",/dev/shm,/run}/made; ${GIT} commit -qam more
mkdir -p ~/locked/in; chmod -R a-w ~/locked
warden_eq changed "new 0 2" "$(cat a.txt) $(ls dist | wc -l) $(git rev-list --count HEAD)"`;
      const project = home(
        "WARDEN_SETUP='mkdir dist; echo built >dist/app; echo set-up >/tmp/left; rm -r old; echo >>.warden/logs/once'",
        {
          ...numbered(3, plan(code)),
          '../a.txt': 'old',
          '../old/file': '',
          '../../keep/me': '',
        },
      );
      project.env.TMPDIR = elsewhere();
      await project.shell(`git init -q; git add a.txt; ${GIT} commit -qm first`);
      const { output } = await withBwrap(project, bwrap).warden('run --jobs 2');
      expect(
        project.results().filter((one) => one.startsWith('pass')),
        output,
      ).toHaveLength(9);
      expect([
        project.read('../a.txt'),
        project.list('..'),
        project.list('../../keep'),
        project.read('logs/once'),
      ]).toEqual(['old', ['.git', '.warden', 'a.txt', 'old', 'server.cjs'], ['me'], '\n']);
      expect(readdirSync(project.env.TMPDIR)).toEqual([]);
    });

  withBox('an empty folder that a set-up makes in /tmp is kept, and an untouched /var/tmp is not shared', async () => {
    const code = `warden_check kept test -d /tmp/spool/new
warden_check own test ! -e /var/tmp/made
touch /var/tmp/made; rm -r /tmp/spool`;
    const project = home("WARDEN_SETUP='mkdir -p /tmp/spool/new'", numbered(2, plan(code)));
    const { output } = await project.warden('run');
    expect(
      project.results().filter((one) => one.startsWith('pass')),
      output,
    ).toHaveLength(4);
  });

  if (home !== sealed)
    withBox("a failure on a file of another group's names the cause", async () => {
      const project = home('', {
        'plans/a.md': plan('echo new >shared; warden_eq a new "$(<shared)"'),
        '../shared': 'old',
      });
      project.command[2] = project.command[2].replace('; exec', '; chgrp 100 shared; exec');
      expect((await project.warden('run')).stdout).toContain('another owner or group');
    });

  withBox(
    'only runs/, logs/ and WARDEN_WRITABLE are copied out, and the rest of the machine is read-only',
    async () => {
      const code = `touch coverage/a "$WARDEN_DIR"/{runs,logs,plans}/a; echo new >report.txt; warden_save_state a 1; warden state set b 2
if touch /etc/warden-was-here; then warden_fail closed; else warden_pass closed; fi`;
      const project = home('WARDEN_WRITABLE=(coverage report.txt)', {
        'plans/a.md': plan(code),
        '../report.txt': 'old',
      });
      await project.shell('git init -q');
      await project.warden('run');
      expect([project.results(), project.state(), project.read('../report.txt')]).toEqual([
        ['pass closed'],
        { a: '1', b: '2' },
        'new\n',
      ]);
      expect(['../coverage', 'runs', 'logs', 'plans'].map((folder) => project.exists(`${folder}/a`))).toEqual([
        true,
        true,
        true,
        false,
      ]);
    },
  );

  withBox('--keep keeps the files of the failed plan, which no later plan gets', async () => {
    const project = home('WARDEN_REUSE=1', {
      'plans/a.md': plan('echo one >left; echo two >/tmp/left; warden_fail a'),
      'plans/b.md': plan('warden_check b test ! -e left'),
    });
    const { stdout } = await project.warden('run --keep');
    expect(project.results()).toEqual(['fail a', 'pass b']);
    for (const _ of [1, 2])
      expect((await openKept(project, stdout, 'cat left /tmp/left; rm left')).stdout).toBe('one\ntwo\n');
  });
});

withBox('a folder with a mount inside is read-only, and the run says so', async () => {
  const code = 'warden_check a test -e modules/mounted; if touch made; then warden_fail b; else warden_pass b; fi';
  const home = sealed('', { 'plans/a.md': plan(code), '../modules/.keep': '' });
  const mounted = [
    '--dev-bind',
    '/',
    '/',
    '--tmpfs',
    `${home.root}/modules`,
    'sh',
    '-c',
    'touch modules/mounted; exec "$@"',
    'sh',
  ];
  const { stdout } = await home.warden('run', { through: ['bwrap', ...mounted, ...home.command] });
  expect([home.results(), stdout]).toEqual([
    ['pass a', 'pass b'],
    expect.stringMatching(/project is read-only.*modules is mounted/),
  ]);
});

withBox('where there are no overlays at all, the set-up still reaches each /tmp', async () => {
  const home = sealed(
    "WARDEN_SETUP='echo 1 >/tmp/n'",
    numbered(2, plan('warden_eq a 1 "$(cat /tmp/n)"; echo 2 >/tmp/n')),
  );
  const { stdout } = await withBwrap(home, '[[ $* != *overlay* ]] || exit 1; exec $real "$@"').warden('run');
  expect([home.results(), stdout]).toEqual([['pass a', 'pass a'], expect.stringContaining('refuses an overlay')]);
});

withBox('links lead out of the folders that a box empties, and a helper follows them inside', async () => {
  const secrets = elsewhere('/dev/shm');
  const store = elsewhere();
  const profile = elsewhere();
  const repository = elsewhere();
  const code = `warden_eq secret A=1 "$(cat .env)"; warden_eq tool hello "$(greet)"; warden_check git git log
echo inside >a.txt; ln -s "$PWD/a.txt" /tmp/latest.txt; warden_attach /tmp/latest.txt`;
  const home = sealed('ENV_FILES=(.env)', { 'plans/a.md': plan(code), '../a.txt': 'outside' });
  for (const folder of [`${secrets}/1`, `${store}/bin`, `${store}/lib`]) mkdirSync(folder);
  writeFileSync(`${secrets}/1/env`, 'A=1');
  writeFileSync(`${store}/lib/word`, 'hello');
  writeFileSync(`${store}/bin/greet`, `#!/bin/sh\ncat ${store}/lib/word`, { mode: 0o755 });
  symlinkSync('1', `${secrets}/current`);
  symlinkSync(`${secrets}/current/env`, `${home.root}/.env`);
  symlinkSync(`${store}/bin/greet`, `${profile}/greet`);
  await home.shell(
    `cd ${repository}; git init -q; ${GIT} commit -q --allow-empty -m first; git worktree add -q tree; mv tree/.git ${home.root}`,
  );
  await home.warden('run', { env: { PATH: `${profile}:${home.env.PATH}` } });
  expect(home.results()).toEqual(['pass secret', 'pass tool', 'pass git']);
  expect(home.read(`logs/${home.list('logs').find((name) => name.includes('attached'))}`)).toBe('inside\n');
});

withBox("no socket of the user's takes a connection, wherever it is", async () => {
  const home = sealed('WARDEN_WRITABLE=(out)', { '../out/.keep': '' });
  const paths = [`${home.root}/a.sock`, `${home.root}/out/a.sock`, `${elsewhere(`${ROOT}/node_modules`)}/a.sock`];
  const servers = await Promise.all(paths.map((path) => listener({ path })));
  const relative = spawn(
    'node',
    ['-e', 'http.createServer((_, reply) => reply.end()).listen("b.sock", () => console.log("up"))'],
    { cwd: dirname(paths[2]) },
  );
  onTestFinished(() => void relative.kill());
  await untilOutput(relative.stdout, /up/);
  paths.push(paths[2].replace('a.sock', 'b.sock'));
  home.write({
    'plans/a.md': plan(
      paths.map((path) => `curl -s --unix-socket ${path} http://a/ || warden_pass refused`).join('\n'),
    ),
  });
  await home.warden('run');
  expect([home.results().length, servers.flatMap(({ requests }) => requests)]).toEqual([4, []]);
});

withBox("a plan's cookie jar is removed in its sandbox, and not in the checkout", async () => {
  const { port } = await listener();
  const code = `source "$WARDEN_LIB/auth.sh"; WARDEN_AUTH_COOKIE_JAR=jar; WARDEN_AUTH_SIGNIN_URL=http://127.0.0.1:${port}/
warden_signin ada words || warden_pass a`;
  const home = sealed(`WARDEN_REACH=(127.0.0.1:${port})`, { 'plans/a.md': plan(code), '../jar': 'mine' });
  await home.warden('run');
  expect([home.results(), home.read('../jar')]).toEqual([['pass a'], 'mine']);
});

withBox('a set-up that fails stops the run, and none runs without sandboxes', async () => {
  const home = sealed("WARDEN_SETUP='echo no compiler; touch built; false'", { 'plans/a.md': plan('warden_pass a') });
  expect(await home.warden('run')).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/WARDEN_SETUP failed.*logs\/.*\n.*no compiler/),
  });
  expect([(await home.warden('run --no-isolate')).status, home.exists('../built')]).toEqual([0, false]);
});

withBox('a set-up that does not end is named, and its log can be read meanwhile', async () => {
  const home = sealed("WARDEN_SETUP='echo migrating; sleep 1000'", { 'plans/a.md': plan('warden_pass a') });
  const run = home.start('run');
  const [, log] = await run.until(/WARDEN_SETUP is still running. Its log: (\S+)/);
  expect(home.read(`../${log}`)).toBe('migrating\n');
  run.child.kill('SIGINT');
  expect((await run.done).status).toBe(130);
});

/** Saves each set of files once the run before it has ended. */
async function watchSaving(home, ...saves) {
  const run = home.start('run --watch');
  await run.until(/Watching/);
  for (const [at, files] of saves.entries()) {
    home.write(files);
    await run.until(new RegExp(`(Watching[\\s\\S]*){${at + 2}}`));
  }
  run.child.kill('SIGINT');
  await run.done;
}

withBox('--watch takes the snapshot again for a new file, and not for a saved plan', async () => {
  const sees = (word) => plan(`echo "${word} $(cat all)" >>.warden/logs/seen; warden_pass a`);
  const home = sealed("WARDEN_SETUP='cat parts/* >all; echo >>.warden/logs/set-ups'", {
    'plans/a.md': sees('a'),
    '../parts/1': '1',
  });
  await home.shell('git init -q; git add parts');
  await watchSaving(home, { '../parts/2': '2' }, { 'plans/a.md': sees('b') });
  expect([home.read('logs/seen'), home.read('logs/set-ups')]).toEqual(['a 1\na 12\nb 12\n', '\n\n']);
});

withBox('a setting that would silently do nothing is refused', async () => {
  for (const [config, cause] of [
    ['WARDEN_WEB_FAIL_ON=ERROR', 'names no service'],
    ['WARDEN_WRITABLE=("~/out")', 'has not expanded'],
    ['WARDEN_WRITABLE=(packages/*/coverage)', 'has not expanded'],
  ]) {
    const { status, output } = await sealed(config, { 'plans/a.md': plan('warden_pass a') }).warden('run');
    expect([status, output]).toEqual([2, expect.stringContaining(cause)]);
  }
});

withBox('--watch follows a dotenv file that git ignores', async () => {
  const home = sealed('ENV_FILES=(.env)', {
    'plans/a.md': plan('cat .env >>.warden/logs/seen; warden_pass a'),
    '../.env': 'A=1\n',
    '../.gitignore': '.env\n',
  });
  await home.shell('git init -q');
  await watchSaving(home, { '../.env': 'A=22\n' });
  expect(home.read('logs/seen')).toBe('A=1\nA=22\n');
});
