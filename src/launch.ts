// The executable. Compiling is much of what a short command costs, so it starts the bundles from the
// code caches that the build made. V8 passes over a cache from another version of Node.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';

const loaded = new Map<string, unknown>();

function load(name: string): unknown {
  if (!name.startsWith('./')) return require(name);
  if (!loaded.has(name)) {
    const filename = join(__dirname, name);
    const script = new Script(readFileSync(filename, 'utf8'), {
      filename,
      cachedData: readFileSync(`${filename}.cache`),
    });
    const bundle = { exports: {} };
    script.runInThisContext()(bundle, bundle.exports, load, __dirname);
    loaded.set(name, bundle.exports);
  }
  return loaded.get(name);
}

load('./main.js');
