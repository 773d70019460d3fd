// Bundles the CLI as CommonJS, which starts faster than ES modules. Each heavy library gets a
// file of its own, so that a command reads and compiles only the libraries it uses.
import { chmodSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { build } from 'esbuild';
import { buildShell } from './build-shell.mjs';

const LAZY_LIBRARIES = [
  'csv-parse/sync',
  'csv-stringify/sync',
  'execa',
  'gray-matter',
  'htmlparser2',
  'js-yaml',
  'pg',
  'pg-copy-streams',
  'picomatch',
  'postal-mime',
  'saxes',
  'smtp-server',
  'tap-parser',
  'tough-cookie',
  'undici',
  'wrap-ansi',
];
const fileOf = (library) => `vendor/${library.replace('/', '-')}.js`;

const common = {
  bundle: true,
  minify: true,
  platform: 'node',
  target: 'node26',
  format: 'cjs',
  // PGlite and Playwright find files beside their own source, so they cannot be bundled.
  external: ['@electric-sql/*', 'pg-native', 'playwright-core'],
  supported: { 'dynamic-import': false },
  logLevel: 'warning',
};

/** A bundle with these options is one function, which src/cli/launch.ts calls. */
const launched = {
  ...common,
  banner: { js: '(function (module, exports, require, __dirname) {' },
  footer: { js: '})' },
};

const lazyLibraries = {
  name: 'lazy-libraries',
  setup(plugin) {
    plugin.onResolve({ filter: /^[a-z]/ }, ({ path }) =>
      LAZY_LIBRARIES.includes(path) ? { path: `./${fileOf(path)}`, external: true } : undefined,
    );
  },
};

/** gray-matter uses only the safe schema of its YAML library, and the full one would load a JavaScript parser. */
const onlySafeYaml = {
  name: 'only-safe-yaml',
  setup(plugin) {
    plugin.onResolve({ filter: /schema\/default_full$/ }, ({ path, resolveDir }) => ({
      path: join(resolveDir, path.replace(/full$/, 'safe.js')),
    }));
  },
};

rmSync('dist', { recursive: true, force: true });
const catalog = await buildShell();
await Promise.all([
  build({
    ...common,
    entryPoints: ['src/cli/launch.ts'],
    outfile: 'dist/warden.cjs',
    banner: { js: '#!/usr/bin/env node' },
    define: {
      BUILT_BY: JSON.stringify({ version: process.version, arch: process.arch, size: statSync(process.execPath).size }),
    },
  }),
  build({
    ...launched,
    entryPoints: ['src/cli/main.ts'],
    outfile: 'dist/main.js',
    define: { 'import.meta.dirname': '__dirname', HELPER_CATALOG: JSON.stringify(catalog) },
    plugins: [lazyLibraries],
  }),
  build({
    ...common,
    entryPoints: ['src/machine/box/agent.ts'],
    outfile: 'dist/agent.cjs',
    define: { 'import.meta.dirname': '__dirname' },
  }),
  build({
    ...common,
    entryPoints: ['src/citations/judge/onnx/worker.ts'],
    outfile: 'dist/onnx-worker.cjs',
    define: { 'import.meta.dirname': '__dirname' },
  }),
  // jq finds its WebAssembly beside its own source.
  build({
    ...common,
    entryPoints: ['src/runner/helpers/json/jq-worker.ts'],
    outfile: 'dist/jq-worker.cjs',
    external: ['jq-wasm'],
  }),
  ...LAZY_LIBRARIES.map((library) =>
    build({
      ...launched,
      // Names are kept because those of error classes reach users.
      keepNames: true,
      plugins: [onlySafeYaml],
      stdin: {
        contents: `const library = require('${library}'); module.exports = library.__esModule && library.default ? library.default : library;`,
        resolveDir: '.',
      },
      outfile: `dist/${fileOf(library)}`,
    }),
  ),
]);
chmodSync('dist/warden.cjs', 0o755);

// Makes the code caches for src/cli/launch.ts. Without --no-lazy, V8 would compile a function only on its first call.
for (const file of ['main.js', ...LAZY_LIBRARIES.map(fileOf)]) {
  setFlagsFromString('--no-lazy');
  const script = new Script(readFileSync(`dist/${file}`, 'utf8'), { filename: file });
  setFlagsFromString('--lazy');
  writeFileSync(`dist/${file}.cache`, script.createCachedData());
}
