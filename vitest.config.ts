import { readFileSync } from 'node:fs';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  // The build writes this catalog, and tests that import the source need it too.
  define: { HELPER_CATALOG: readFileSync('dist/helpers.json', 'utf8') },
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: ['test/support/postgres-server.ts'],
    setupFiles: ['test/support/setup.ts'],
    // These limits only end a hang. They are wide, since a busy machine takes minutes to compile Go's library.
    testTimeout: 600_000,
    hookTimeout: 600_000,
    maxWorkers: 4,
  },
});
