// This is the executable. Compiling is much of what a short command costs, so it starts the bundles from the code
// caches that the build made.
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';

/** The Node that made the caches. The size of its executable tells two builds of one version apart. */
declare const BUILT_BY: { version: string; arch: string; size: number };

// V8 accepts a cache from another Node with the same V8, and then runs it wrongly.
const cachesFit =
  process.version === BUILT_BY.version &&
  process.arch === BUILT_BY.arch &&
  statSync(process.execPath).size === BUILT_BY.size;
const loaded = new Map<string, unknown>();

function load(name: string): unknown {
  if (!name.startsWith('./')) return require(name);
  if (!loaded.has(name)) {
    const filename = join(__dirname, name);
    const script = new Script(readFileSync(filename, 'utf8'), {
      filename,
      cachedData: cachesFit ? readFileSync(`${filename}.cache`) : undefined,
    });
    const bundle = { exports: {} };
    script.runInThisContext()(bundle, bundle.exports, load, __dirname);
    loaded.set(name, bundle.exports);
  }
  return loaded.get(name);
}

// npm only warns of an older Node, under which a run would break halfway.
if (Number.parseInt(process.versions.node, 10) < 26) {
  console.error(`warden: warden needs Node 26 or later, and this is Node ${process.versions.node}`);
  process.exit(2);
}
load('./main.js');
