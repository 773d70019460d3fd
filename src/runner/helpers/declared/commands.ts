// These helpers run a command of the plan's, and judge it. internal/commands.ts has the runner's half.
import type { Trait } from '../../../project/vocabulary/helpers.ts';
import type { Declaration } from '../core/declare.ts';
import { inBash } from '../core/declare.ts';
import { afterDashes, optional, rest, SECONDS, shownAs, TEXT } from '../core/parameters.ts';

const RUNS_A_CHECK: Trait[] = ['asserts', 'checks', 'tests'];

export const COMMAND_CHECKS: Declaration[] = [
  inBash({
    name: 'warden_must',
    parameters: { check: rest(TEXT, 1) },
    summary:
      'If the check fails, the plan ends there, even from a subshell. In `warden_eventually`, only that try ends',
    traits: RUNS_A_CHECK,
    // The plan must end even if the check is missing.
    isBare: true,
  }),
  inBash({
    name: 'warden_check',
    parameters: { id: TEXT, command: rest(TEXT, 1) },
    summary: 'The command succeeds. It may start with `!` and `NAME=value`',
    traits: RUNS_A_CHECK,
  }),
  inBash({
    name: 'warden_eventually',
    parameters: { seconds: SECONDS, command: rest(TEXT, 1) },
    summary: 'Tries until the command succeeds and none of its assertions fails. Only the last try is recorded',
    traits: RUNS_A_CHECK,
  }),
  inBash({
    name: 'warden_xfail',
    parameters: { id: TEXT, reason: TEXT, command: rest(TEXT, 1) },
    summary:
      'Marks a known bug. Records a skip while the command or an assertion in it fails, and a failure once the command succeeds',
    traits: RUNS_A_CHECK,
  }),
];

export const REPORT_READERS: Declaration[] = [
  inBash({
    name: 'warden_junit',
    parameters: { file: rest(TEXT, 1), command: afterDashes('command') },
    summary: 'Runs the command, and records each test of its JUnit reports',
    traits: ['asserts', 'tests'],
  }),
  inBash({
    name: 'warden_tap',
    parameters: { source: shownAs('[file | -- command…]', rest(TEXT, 0)) },
    summary: 'Records each test of a TAP report, from stdin by default',
    traits: RUNS_A_CHECK,
  }),
];

export const HURL_HELPERS: Declaration[] = [
  inBash({
    name: 'warden_hurl_test',
    parameters: { file: TEXT, id: optional(TEXT), options: shownAs('[hurl args…]', rest(TEXT, 0)) },
    summary: '`hurl --test` passes, and makes a request',
    label: 'needs-server',
    tools: ['hurl'],
    traits: ['asserts', 'checks'],
  }),
];
