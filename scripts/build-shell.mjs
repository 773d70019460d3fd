// Makes dist/shell/ of the hand-written bash and the table of helpers, and returns the catalog of the helpers.
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';

const SOURCE = 'src/runner/shell';

export async function buildShell() {
  const generator = resolve('dist/generate.mjs');
  await build({
    entryPoints: ['src/runner/helpers/generate.ts'],
    outfile: generator,
    bundle: true,
    platform: 'node',
    format: 'esm',
    packages: 'external',
    // The handlers import code that reads the catalog, and none of them runs here.
    define: { HELPER_CATALOG: '[]' },
    logLevel: 'warning',
  });
  const { CATALOG, withHelpers } = await import(pathToFileURL(generator));
  rmSync(generator);

  cpSync(SOURCE, 'dist/shell', { recursive: true });
  const paths = readdirSync(SOURCE, { recursive: true }).filter((path) => path.endsWith('.sh'));
  const handWritten = new Map(paths.map((path) => [path, readFileSync(`${SOURCE}/${path}`, 'utf8')]));
  for (const [path, text] of withHelpers(handWritten)) writeFileSync(`dist/shell/${path}`, text);
  writeFileSync('dist/helpers.json', JSON.stringify(CATALOG));
  return CATALOG;
}
