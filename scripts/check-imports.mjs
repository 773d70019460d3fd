// Holds each folder of src/ to the folders that it may import. Every folder may import base/.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const MAY_IMPORT = {
  base: '',
  secrets: '',
  events: '',
  stats: '',
  plans: '',
  database: '',
  judge: '',
  results: 'events',
  home: 'secrets plans',
  trail: 'events secrets',
  history: 'events trail',
  report: 'events trail history',
  session: 'events trail home secrets plans services',
  services: 'database plans',
  checks: 'events database',
  sandbox: 'database plans services session',
  run: 'events trail home secrets session plans history services sandbox checks database',
  citations: 'events trail judge stats database',
  doctor: 'trail home session plans run history judge database services sandbox',
  cli: '*',
};

const files = readdirSync('src', { recursive: true }).filter((file) => file.includes('/') && file.endsWith('.ts'));
for (const file of files) {
  const [folder] = file.split('/');
  const allowed = [folder, 'base', ...(MAY_IMPORT[folder] ?? '').split(' ')];
  for (const [, path] of readFileSync(join('src', file), 'utf8').matchAll(/(?:from |import\()'(\.[^']+)'/g)) {
    const [target] = join(dirname(file), path).split('/');
    if (allowed.includes('*') || allowed.includes(target)) continue;
    console.error(`src/${file}: ${folder}/ may not import ${target}/; the table is in scripts/check-imports.mjs`);
    process.exitCode = 1;
  }
}
