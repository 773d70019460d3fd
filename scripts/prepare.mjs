// For `npm install --global` from git, npm prepares the clone without installing its build tools.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

if (!existsSync('node_modules/esbuild')) {
  const { npm_config_global, npm_config_install_links } = process.env;
  // npm would report success, and leave a link to a clone that it has deleted.
  if (npm_config_global && !npm_config_install_links && process.cwd().includes('git-clone')) {
    console.error('To install warden globally from git, add --install-links.');
    process.exit(1);
  }
  execSync('npm ci --global=false --location=project --prefix=. --include=dev --ignore-scripts', {
    stdio: ['ignore', 2, 2],
  });
}
await import('./build.mjs');
