// Holds each part of src/ to the parts that it may import, and refuses files that import each other in a circle.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** A file belongs to the longest part that its path starts with. Every part may import base/. */
const MAY_IMPORT = {
  base: '',
  secrets: '',
  events: '',
  stats: '',
  database: '',
  judge: '',
  'plans/tiers.ts': '',
  'helpers/catalog.ts': 'plans/tiers.ts',
  'bash/parse': 'helpers/catalog.ts',
  plans: 'bash/parse helpers/catalog.ts',
  results: 'events',
  home: 'secrets bash/parse',
  trail: 'events secrets',
  history: 'events trail',
  report: 'events trail history',
  session: 'events trail home secrets bash/parse',
  process: 'events bash/parse',
  services: 'events trail home secrets session process database plans/tiers.ts',
  schedule: 'events home session history plans bash/parse services',
  'bash/instrument': 'events home secrets session plans bash/parse helpers/catalog.ts services schedule',
  'bash/verdict': 'events secrets process bash/parse bash/instrument helpers/catalog.ts',
  sandbox: 'home trail secrets session process database services schedule',
  helpers: 'events home secrets session bash process services schedule sandbox database',
  run: 'events trail home secrets session plans history bash process services schedule sandbox helpers database',
  citations: 'events trail judge stats database home sandbox',
  doctor: 'trail home session plans bash helpers/catalog.ts history judge database services sandbox',
  intake: 'home session plans bash/parse bash/instrument/insertions.ts services sandbox',
  cli: '*',
};

const isIn = (part, file) => file === part || file.startsWith(`${part}/`);
const partOf = (file) =>
  Object.keys(MAY_IMPORT)
    .filter((part) => isIn(part, file))
    .sort((a, b) => b.length - a.length)[0];
const complain = (message) => {
  console.error(message);
  process.exitCode = 1;
};

const files = readdirSync('src', { recursive: true }).filter((file) => file.includes('/') && file.endsWith('.ts'));
const imports = new Map(
  files.map((file) => {
    const paths = readFileSync(join('src', file), 'utf8').matchAll(/(?:from |import\()'(\.[^']+\.ts)'/g);
    return [file, Array.from(paths, ([, path]) => join(dirname(file), path))];
  }),
);

for (const [file, targets] of imports) {
  const part = partOf(file);
  const allowed = [part, 'base', ...(MAY_IMPORT[part] ?? '').split(' ')];
  for (const target of targets)
    if (!allowed.includes('*') && !allowed.some((one) => isIn(one, target)))
      complain(`src/${file}: ${part} may not import ${target}; the table is in scripts/check-imports.mjs`);
}

const visited = new Set();
function visit(file, path) {
  if (path.includes(file))
    complain(`These import each other: ${[...path.slice(path.indexOf(file)), file].join(' → ')}`);
  if (visited.has(file)) return;
  visited.add(file);
  for (const target of imports.get(file) ?? []) visit(target, [...path, file]);
}
for (const file of files) visit(file, []);
