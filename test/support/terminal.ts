import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { CLI } from './project.ts';

/** Starts warden in an 80 by 24 terminal, on a tmux server of the test's own. It prints `exit N` at its end. */
export function inTerminal(home, args, name = 'tmux') {
  const socket = ['-u', '-S', join(home.scratch, name), '-f', '/dev/null'];
  const tmux = (...words) =>
    execFileSync('tmux', [...socket, ...words], {
      cwd: home.root,
      env: { ...home.env, SHELL: '/bin/sh' },
      encoding: 'utf8',
    });
  tmux(
    'new-session',
    '-d',
    '-x',
    '80',
    '-y',
    '24',
    `trap : INT; node ${JSON.stringify(CLI)} ${args}; echo "exit $?"; cat`,
  );
  onTestFinished(() => spawnSync('tmux', [...socket, 'kill-server']));
  const screen = () => tmux('capture-pane', '-p');
  return {
    screen,
    press: (...keys) => tmux('send-keys', ...keys),
    shows: (pattern) => expect.poll(screen, { timeout: 60_000 }).toMatch(pattern),
  };
}
