import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { plan } from '../support/files.ts';
import { ROOT } from '../support/project.ts';
import { eitherWay } from './support.ts';

const [, ...SECTIONS] = readFileSync(join(ROOT, 'docs/verdicts.md'), 'utf8').split(/^## /m);

eitherWay(({ test, make }) => {
  for (const section of SECTIONS)
    test(`each example under "${section.split('\n', 1)[0]}" has the result that its row gives`, async () => {
      const rows = Array.from(section.matchAll(/ \| `(.*)` \| (?:Passes|`(\w+)`) \|$/gm), ([, code, failure]) => ({
        code: code.replaceAll('\\|', '|'),
        failures: failure ? [failure] : [],
      }));
      expect(rows.length).toBe(section.match(/^\| /gm).length - 1);
      // Only the rows on how a plan ends are whole plans.
      const rest = section.startsWith('How a plan ends') ? '' : '\nwarden_pass last';
      const home = make(Object.fromEntries(rows.map(({ code }, at) => [`plans/${at}.md`, plan(code + rest)])));
      await home.warden('run');
      const failed = home.asserts().filter(({ status }) => status === 'fail');
      const failuresOf = (at) => [...new Set(failed.filter((one) => one.plan === `${at}`).map(({ name }) => name))];
      expect(rows.map(({ code }, at) => ({ code, failures: failuresOf(at) }))).toEqual(rows);
    });
});
