// A value can be recorded before it turns out to be a secret. If the run is then killed, whoever publishes its
// journal has to mask it. The list stays in the run's private folder, and the journal has only a link to it.
import { appendFileSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ifPresent } from '../../base/files.ts';
import { Masker } from '../../base/secrets/masker.ts';

const LINK = 'late-secrets';

export function noteLateSecrets(journal: string, list: string, masker: Masker): void {
  let isLinked = false;
  masker.onSecret = (secret) => {
    try {
      appendFileSync(list, `${JSON.stringify(secret)}\n`, { mode: 0o600 });
      if (!isLinked) symlinkSync(list, join(journal, LINK));
      isLinked = true;
    } catch {
      // The run has ended, or its file system has no links. Neither may stop the masking itself.
    }
  };
}

export function lateSecretsOf(journal: string): Masker | undefined {
  const lines = ifPresent(() => readFileSync(join(journal, LINK), 'utf8'))?.split('\n');
  return lines && new Masker(lines.slice(0, -1).map((line) => JSON.parse(line)));
}
