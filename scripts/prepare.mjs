// For `npm install --global` from git, npm prepares the clone without installing its build tools.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

if (!existsSync('node_modules/esbuild')) {
  execSync('npm ci --global=false --location=project --prefix=. --include=dev --ignore-scripts', {
    stdio: ['ignore', 2, 2],
  });
}
await import('./build.mjs');
