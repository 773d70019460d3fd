// Runs the command of one set-up, and says why it failed.

import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { UserError } from '../../base/errors.ts';
import { displayPath, tailOf, writing } from '../../base/files.ts';
import { maskFile } from '../../base/secrets/mask-file.ts';
import { indent } from '../../base/text.ts';
import { logPath } from '../../records/trail/run-id.ts';
import { REFUSED_NOTE } from '../box/causes.ts';
import type { Shells } from '../services/shells.ts';
import { adviceOnExtension } from '../stores/postgres/programs.ts';
import type { OpenSandbox } from './sandbox.ts';

export async function runSetUp(setting: string, shells: Shells, { sandbox, environment }: OpenSandbox): Promise<void> {
  const { home, masker, variables, machine } = environment;
  const { timeoutMs, run } = shells.options;
  // The log goes straight to logs/, where it can be read while the set-up runs.
  writing(home.logs, () => mkdirSync(home.logs, { recursive: true }));
  const log = logPath(home.logs, `service-${setting.slice('WARDEN_'.length).toLowerCase().replace('_', '-')}`, run);
  writing(log, () => writeFileSync(log, ''));
  const known = masker.count;
  shells.teardown.defer(() => masker.count > known && existsSync(log) && maskFile(log, masker));

  const hints = new Set<string>();
  sandbox.emit = (event) => {
    if (event.type === 'trespass')
      hints.add(
        `The set-up connected to ${event.title}, which a set-up has only if a selected plan carries ${event.label}.`,
      );
  };
  const refusals = machine.refusals();
  const running = shells.run(variables[setting] as string, environment, { log, timeoutMs, endsWithRun: true });
  const status = await shells.ifSlow(`${setting} is still running. Its log: ${displayPath(log)}`, running.exited);
  await running.stop();
  if (status === 0 && !running.hasRecordedFailure()) return;

  const how = status === undefined ? 'did not finish' : `failed with status ${status}`;
  const lines = [
    `${setting} ${how}, so there are no sandboxes and no plan ran. Its log: ${displayPath(log)}`,
    running.tail() && indent(running.tail(), '  '),
    adviceOnExtension(running.tail()),
    machine.explainFailure('', tailOf(log).join('\n')),
    ...hints,
    machine.refusals() > refusals && REFUSED_NOTE,
  ];
  throw new UserError(lines.filter(Boolean).join('\n'));
}
