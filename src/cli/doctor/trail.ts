import { existsSync } from 'node:fs';
import { messageOf, UserError } from '../../base/errors.ts';
import { displayPath, isWritable } from '../../base/files.ts';
import { plural, shellQuote } from '../../base/text.ts';
import type { Home } from '../../project/home/locate.ts';
import { Damage } from '../../records/history/damage.ts';
import { scanAsserts, scanObservations } from '../../records/trail/records.ts';
import { StateFile } from '../../records/trail/state.ts';
import { type Finding, failure, ok, warning } from './finding.ts';

export function checkTrail(home: Home): Finding[] {
  const unwritable = [home.runs, home.logs].filter((folder) => !isWritable(existsSync(folder) ? folder : home.dir));
  if (unwritable.length > 0) {
    return unwritable.map((folder) =>
      failure(
        `${displayPath(folder)} is not a folder that you can write to`,
        `make it one: chmod u+w ${shellQuote(displayPath(folder))}`,
      ),
    );
  }
  const damage = new Damage();
  let records = 0;
  try {
    for (const scan of [scanAsserts, scanObservations]) scan(home.runs, () => void records++, { onDamage: damage.add });
    const state = new StateFile(home.runs);
    state.entries();
    for (const line of state.strayLines()) damage.add(`${displayPath(state.path)}:${line}`);
  } catch (error) {
    if (error instanceof UserError) return [failure(error.message)];
    return [failure(`the trail cannot be read: ${messageOf(error)}`, 'check the permissions of the files in runs/')];
  }
  const damaged = damage.describe();
  return [
    damaged
      ? warning(`trail: ${damaged}`, 'mend or delete those lines; they are often the marks of a merge conflict')
      : ok(`trail: ${plural(records, 'record')}, none damaged`),
  ];
}
