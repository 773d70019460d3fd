import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, UserError } from '../../base/errors.ts';
import { writing } from '../../base/files.ts';
import { type ModelSource, UNFINISHED } from './files.ts';
import { ModelProcess } from './model-process.ts';
import type { Progress } from './worker.ts';

const BAR = 20;

export async function download(source: ModelSource, hub: string): Promise<void> {
  const marker = join(source.folder, UNFINISHED);
  writing(marker, () => {
    mkdirSync(source.folder, { recursive: true });
    writeFileSync(marker, '');
  });
  const worker = new ModelProcess();
  let shown = '';
  const draw = ({ file, loaded, total }: Progress): void => {
    const filled = total > 0 ? Math.min(BAR, Math.floor((BAR * loaded) / total)) : 0;
    const line = `Downloading ${source.hubName}/${file} [${'#'.repeat(filled).padEnd(BAR)}] ${Math.ceil(total / 1e6)} MB`;
    if (line !== shown) process.stderr.write(process.stderr.isTTY ? `\r${line}` : `${line}\n`);
    shown = line;
  };
  try {
    await worker.perform({ download: source, hub }, draw);
    rmSync(marker, { force: true });
  } catch (error) {
    throw new UserError(`there is no folder ${source.hubName}, and its download failed: ${messageOf(error)}`);
  } finally {
    if (shown && process.stderr.isTTY) process.stderr.write('\n');
    worker.end();
  }
}
