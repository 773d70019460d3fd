import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { eitherWay, expectCases } from '../../manual/support.ts';
import { plan } from '../../support/files.ts';
import { ROOT } from '../../support/project.ts';

const HELPERS = JSON.parse(readFileSync(join(ROOT, 'dist/helpers.json'), 'utf8'));
/** A result with no name is still the result that the plan meant. */
const RECORDERS = /^warden_(pass|fail|skip)$/;

eitherWay(({ test, make }) => {
  test('every helper that lacks an argument is a usage error, and quotes its usage', async () => {
    const needy = HELPERS.filter(({ name, usage }) => /^[^[]/.test(usage) && !RECORDERS.test(name));
    const plans = needy.map(({ name, file }) => [`plans/${name}.md`, plan(`source "$WARDEN_LIB/${file}.sh"; ${name}`)]);
    const home = make(Object.fromEntries(plans));
    await home.warden('run --jobs 2');
    const refusals = home.asserts().filter(({ name, plan, detail }) => name === '_usage' && detail.includes(plan));
    expect(refusals.map(({ plan }) => plan).sort()).toEqual(needy.map(({ name }) => name).sort());
  });

  test('the pattern checks take the JSON as their last argument', async () => {
    const first = `source "$WARDEN_LIB/api.sh"; jars='{"jars":[{"id":1,"full":true},{"id":2}],"none":[]}'\n`;
    const cases = {
      'every item fits': [`warden_json_each a '{"id":"<integer>"}' .jars "$jars"`],
      'one item does not': [`warden_json_each a '{"full":true}' .jars "$jars"`, 'fail a'],
      'an empty list': [`warden_json_each a '{}' .none "$jars"`, 'fail a'],
      'a missing list': [`warden_json_each a '{}' .absent "$jars"`, 'fail a'],
      'an object': [`warden_json_each a '"<any>"' . "$jars"`, 'fail a'],
      'a filter with a variable': [`warden_json_each a '{"id":2}' '.jars[($n | tonumber):]' "$jars" --arg n 1`],
      'some item fits': [`warden_json_has a '{"full":true}' .jars "$jars"`],
      'the whole fits': [`warden_json_like a '{"none":[]}' . "$jars"`],
      'the JSON is empty': [`warden_json_like a '{}' . ''`, 'fail a'],
    };
    await expectCases(make({}), cases, { first });
  });
});
