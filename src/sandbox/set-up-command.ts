// Runs the command of one set-up, and says why it failed.

import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { UserError } from '../base/errors.ts';
import { displayPath, tailOf, writing } from '../base/files.ts';
import { indent } from '../base/text.ts';
import { maskFile } from '../secrets/mask-file.ts';
import type { Shells } from '../services/shells.ts';
import { logPath } from '../trail/run-id.ts';
import { REFUSED_NOTE } from './lease.ts';
import type { OpenSandbox } from './sandbox.ts';
import { adviceOnExtension } from './stores/postgres-programs.ts';

export async function runSetUp(setting: string, shells: Shells, { sandbox, environment }: OpenSandbox): Promise<void> {
  const { home, masker, variables, enclosure } = environment;
  const { timeoutMs, run } = shells.options;
  // The log goes straight to logs/, where it can be read while the set-up runs.
  writing(home.logs, () => mkdirSync(home.logs, { recursive: true }));
  const log = logPath(home.logs, `service-${setting.slice('WARDEN_'.length).toLowerCase().replace('_', '-')}`, run);
  writing(log, () => writeFileSync(log, ''));
  const known = masker.count;
  shells.teardown.defer(() => masker.count > known && existsSync(log) && maskFile(log, masker));

  const hints = new Set<string>();
  sandbox.onTrespass = ({ title, label }) =>
    hints.add(`It connected to ${title}, which a set-up has only if a selected plan carries ${label}.`);
  const refusals = enclosure.refusals();
  const running = shells.run(variables[setting] as string, environment, { log, timeoutMs, endsWithRun: true });
  const status = await shells.ifSlow(`${setting} is still running. Its log: ${displayPath(log)}`, running.exited);
  await running.stop();
  if (status === 0 && !running.hasRecordedFailure()) return;

  const how = status === undefined ? 'did not finish' : `failed with status ${status}`;
  const lines = [
    `${setting} ${how}, so there are no sandboxes and no plan ran. Its log: ${displayPath(log)}`,
    running.tail() && indent(running.tail(), '  '),
    adviceOnExtension(running.tail()),
    enclosure.explainFailure('', tailOf(log).join('\n')),
    ...hints,
    enclosure.refusals() > refusals && REFUSED_NOTE,
  ];
  throw new UserError(lines.filter(Boolean).join('\n'));
}
