// Holds src/ to its layers. Each of the seven folders imports only those below it. Neither files nor the sub-folders of
// one folder may import each other in a circle. A folder's own files count as one more sub-folder.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** The highest layer comes first. */
const LAYERS = ['cli', 'citations', 'runner', 'machine', 'project', 'records', 'base'];

const root = process.argv[2] ?? 'src';
const files = readdirSync(root, { recursive: true }).filter((file) => file.endsWith('.ts'));
const imports = files.flatMap((from) => {
  const paths = readFileSync(join(root, from), 'utf8').matchAll(/(?:from |import ?\(?)'(\.[^']+\.ts)'/g);
  return Array.from(paths, ([, path]) => ({ from, to: join(dirname(from), path) }));
});

function complain(message) {
  console.error(message);
  process.exitCode = 1;
}

const layerOf = (file) => LAYERS.indexOf(file.split('/')[0]);
for (const file of files) if (layerOf(file) < 0) complain(`${root}/${file} is in none of ${LAYERS.join(', ')}`);
for (const { from, to } of imports)
  if (layerOf(to) < layerOf(from)) complain(`${root}/${from} imports ${to}, which is in a folder above its own`);

/** Returns the two sibling folders that an import goes between. The files directly in `a` are named `a/*`. */
function foldersBetween({ from, to }) {
  const routes = [from, to].map((file) => [...dirname(file).split('/'), '*']);
  const depth = routes[0].findIndex((name, index) => name !== routes[1][index]);
  return depth < 0 ? [] : [routes.map((route) => route.slice(0, depth + 1).join('/'))];
}

/** Each edge is a source, a target, and the import that makes it. */
function refuseCircles(edges) {
  const visited = new Set();
  function visit(node, path) {
    const start = path.findIndex(([source]) => source === node);
    if (start >= 0) {
      const steps = path
        .slice(start)
        .map(([source, target, { from, to }]) => `  ${source} → ${target}: ${from} imports ${to}`);
      complain(`These import each other in a circle:\n${steps.join('\n')}`);
    }
    if (visited.has(node)) return;
    visited.add(node);
    const byTarget = new Map(edges.filter(([source]) => source === node).map((edge) => [edge[1], edge]));
    for (const [target, edge] of byTarget) visit(target, [...path, edge]);
  }
  for (const [source] of edges) visit(source, []);
}

refuseCircles(imports.map((one) => [one.from, one.to, one]));
refuseCircles(imports.flatMap((one) => foldersBetween(one).map((folders) => [...folders, one])));
