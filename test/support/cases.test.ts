import { expect, test } from 'vitest';
import { parseCases, runCases } from './cases.ts';
import { FENCE } from './files.ts';
import { project } from './project.ts';

const block = (kind, text) => `${FENCE}${kind}\n${text}\n${FENCE}\n`;
const CODE = block('bash', 'warden_pass a\nwarden_fail b why');
const caseWith = (results) => `## one\n${CODE}${block('results', results)}`;

test.each([
  ['no cases', '# A topic', 'has no cases'],
  ['a case with no results block', `## one\n${CODE}`, 'needs a bash block and then a results block'],
  ['an empty results block', caseWith(''), 'needs a result'],
  ['a misspelt key', caseWith('fail b\n  lien: 2'), 'needs a result in place of "  lien: 2"'],
  ['results above the first case', block('results', 'pass a') + caseWith('pass a'), 'in no case'],
])('a file with %s is an error', (_, text, message) => {
  expect(() => parseCases(text, 'topic.md')).toThrow(message);
});

test.each([
  ['result', 'pass a'],
  ['order', 'fail b\npass a'],
  ['line', 'pass a\nfail b\n  line: 1'],
  ['detail', 'pass a\nfail b\n  detail: /other/'],
  ['console', 'pass a\nfail b\n  console: /other/'],
])('a case fails if it expects another %s', async (_, results) => {
  const cases = parseCases(caseWith(results), 'topic.md');
  await expect(runCases(project(), cases)).rejects.toThrow('expected');
});
