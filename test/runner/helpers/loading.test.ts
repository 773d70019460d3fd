import { expect, test } from 'vitest';
import { plan } from '../../support/files.ts';
import { CLI, project } from '../../support/project.ts';

const LISTS_LOADS = `const fs = require('node:fs');
const { readFileSync } = fs;
fs.readFileSync = (path, ...rest) => {
  if (/vendor.*js$/.test(path)) console.log(path);
  return readFileSync(path, ...rest);
};
process.on('exit', () => console.log(process.moduleLoadList.join('\\n')));`;

async function loadedBy(code) {
  const home = project({ 'plans/a.md': plan(`source "$WARDEN_LIB/api.sh"; ${code}`), '../lists.cjs': LISTS_LOADS });
  const { stdout } = await home.warden('run', { through: [process.execPath, '-r', './lists.cjs', CLI] });
  expect(home.results(), stdout).toEqual(['pass a']);
  return stdout.match(/tough-cookie|(?<=^NativeModule )http$/gm) ?? [];
}

test('only a run that uses a session loads the libraries for requests', async () => {
  expect(await loadedBy(`warden_json_eq a 1 .n '{"n":1}'`)).toEqual([]);
  expect(await loadedBy('warden_set_header X-Team blue; warden_pass a')).toEqual(['tough-cookie', 'http']);
});
