// Fetches a model from the hub. The library would find neither weights at a repository's root nor their external data.
import { createWriteStream, existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { EnvHttpProxyAgent, fetch } from 'undici';
import { messageOf, UserError } from '../../../base/errors.ts';
import { writing } from '../../../base/files.ts';
import { entailmentLabel, externalData, type ModelSource, possibleWeights, UNFINISHED } from '../core/model-files.ts';
import type { JudgeSettings } from '../core/settings.ts';

const BAR = 20;

export async function download(source: ModelSource, { address, token }: JudgeSettings['hub']): Promise<void> {
  const { folder, hubName } = source;
  const dispatcher = new EnvHttpProxyAgent({ proxyTunnel: true });
  const headers: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {};

  /** Fetches the first of these files that the hub has. A file already on disk is complete, and is kept. */
  const fetchOneOf = async (...names: string[]): Promise<string> => {
    let status = 0;
    for (const name of names) {
      if (existsSync(join(folder, name))) return name;
      const reply = await fetch(`${address}/${hubName}/resolve/main/${name}`, { headers, dispatcher });
      if (reply.ok && reply.body) {
        const size = Number(reply.headers.get('content-length'));
        await save(withProgress(reply.body, `${hubName}/${name}`, size), join(folder, name));
        return name;
      }
      await reply.body?.cancel();
      status = reply.status;
      if (![401, 403, 404].includes(status)) throw new Error(`the hub answers HTTP ${status} for ${name}`);
    }
    const hint = names.length > 1 ? '. For a model without ONNX files, docs/judges.md has the export' : '';
    throw new Error(`the hub has no ${names.join(' or ')} (HTTP ${status})${hint}`);
  };

  const marker = join(folder, UNFINISHED);
  writing(marker, () => {
    mkdirSync(folder, { recursive: true });
    writeFileSync(marker, '');
  });
  try {
    await fetchOneOf('config.json');
    entailmentLabel(source);
    for (const name of ['tokenizer.json', 'tokenizer_config.json']) await fetchOneOf(name);
    const weights = await fetchOneOf(...possibleWeights(source).map((one) => one.weights));
    for (const name of externalData(folder, weights)) await fetchOneOf(name);
    rmSync(marker, { force: true });
  } catch (error) {
    const cause = (error as Error).cause ?? error;
    throw new UserError(`there is no folder ${hubName}, and its download failed: ${messageOf(cause)}`);
  } finally {
    await dispatcher.destroy();
  }
}

async function save(chunks: AsyncIterable<Uint8Array>, path: string): Promise<void> {
  const draft = `${path}.${process.pid}.part`;
  const discard = (): void => rmSync(draft, { force: true });
  mkdirSync(dirname(path), { recursive: true });
  process.once('exit', discard);
  await pipeline(chunks, createWriteStream(draft));
  renameSync(draft, path);
  process.off('exit', discard);
}

async function* withProgress(body: AsyncIterable<Uint8Array>, name: string, size: number): AsyncIterable<Uint8Array> {
  const { stderr } = process;
  let loaded = 0;
  let shown = '';
  for await (const chunk of body) {
    loaded += chunk.length;
    const filled = size > 0 ? Math.min(BAR, Math.floor((BAR * loaded) / size)) : 0;
    const line = `Downloading ${name} [${'#'.repeat(filled).padEnd(BAR)}] ${Math.ceil(size / 1e6)} MB`;
    if (line !== shown && !name.endsWith('.json')) stderr.write(stderr.isTTY ? `\r${line}` : `${line}\n`);
    shown = line;
    yield chunk;
  }
  if (stderr.isTTY && !name.endsWith('.json')) stderr.write('\n');
}
